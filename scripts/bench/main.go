// Command bench is condp's side of scripts/bench-peers. It draws the workload
// that it is given the name of, and times it. It prints the workload and the
// result as JSON, for the peers to repeat.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"

	"condp/internal/kernels"
)

type report struct {
	Workload any    `json:"workload"`
	Result   result `json:"result"`
	// Flops counts the operations in the matrix products that one timing cannot do without.
	Flops int `json:"flops"`
}

// A result has the fields of protocol.py's.
type result struct {
	Side    string  `json:"side"`
	Seconds float64 `json:"seconds"`
	// Answers are what the peers must agree on.
	Answers map[string][]float32 `json:"answers,omitempty"`
	Note    string               `json:"note"`
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	seconds := flag.Float64("seconds", 2, "how long to repeat the workload")
	effort := flag.Float64("effort", 1, "model.effort, for fit")
	flag.Parse()

	var r report
	switch flag.Arg(0) {
	case "small":
		r = newNetwork("small", 32, 32).measure(*seconds)
	case "large":
		r = newNetwork("large", 256, 64).measure(*seconds)
	case "field":
		r = measureField(*seconds)
	case "latent":
		r = measureLatent(*seconds)
	case "matmul":
		r = measureProduct(*seconds)
	case "fit":
		r = measureFit(*effort)
	default:
		log.Fatal("usage: bench [FLAG...] small|large|field|latent|matmul|fit")
	}
	r.Result.Side = kernels.Name()
	if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
