// Command bench is condp's side of scripts/bench-peers. It draws the workloads,
// times a gradient of each, and prints the workloads and its results as JSON for
// the peers to repeat.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"slices"
	"time"

	"condp/numerics/kernels"
)

// warmUps and minRepeats are the same for the peers, in protocol.py.
const warmUps, minRepeats = 3, 5

type report struct {
	Name      string     `json:"name"`
	Workloads []workload `json:"workloads"`
	Results   []result   `json:"results"`
}

type result struct {
	Seconds  float64   `json:"seconds"`
	Loss     float64   `json:"loss"`
	Gradient []float32 `json:"gradient"`
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	seconds := flag.Float64("seconds", 3, "how long to time each workload")
	flag.Parse()

	r := report{
		Name:      "condp (" + kernels.Name() + ")",
		Workloads: []workload{newWorkload("small", 32, 32), newWorkload("large", 256, 64)},
	}
	for _, w := range r.Workloads {
		r.Results = append(r.Results, measure(newGraph(w), *seconds))
	}
	if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		log.Fatal(err)
	}
}

// measure returns the median time of a gradient, and the last one's outcome.
func measure(g *graph, seconds float64) result {
	var loss float64
	for range warmUps {
		loss = g.gradient()
	}
	var times []float64
	for spent := 0.0; spent < seconds || len(times) < minRepeats; spent += times[len(times)-1] {
		start := time.Now()
		loss = g.gradient()
		times = append(times, time.Since(start).Seconds())
	}
	slices.Sort(times)
	return result{Seconds: times[len(times)/2], Loss: loss, Gradient: g.grad}
}
