// Command stiff is condp's side of the race of that name. It reads a law, a start and a recording as JSON,
// fits from that start alone, and prints the result as races.py reads it.
package main

import (
	"encoding/json"
	"log"
	"math"
	"os"
	"slices"
	"syscall"

	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
)

// quick is an effort at which a fit does what the peers do, and no more: it looks for no outliers, and has no profiles.
const quick = 0.5

// repeats is the same for the peers, in peer_stiff.py.
const repeats = 5

type workload struct {
	Law                  string
	Channels, Parameters []string
	Start, Times, Values []float64
}

func main() {
	var w workload
	check(json.NewDecoder(os.Stdin).Decode(&w))
	answers := w.fit()
	cold, seconds := spent(), make([]float64, repeats)
	for i := range seconds {
		began := spent()
		w.fit()
		seconds[i] = spent() - began
	}
	slices.Sort(seconds)
	check(json.NewEncoder(os.Stdout).Encode([]map[string]any{{"side": "condp", "seconds": seconds[repeats/2], "cold": cold, "answers": answers}}))
}

// fit returns the parameters' logarithms and their standard errors.
func (w workload) fit() map[string][]float64 {
	law, err := model.Equations{Text: w.Law, Columns: equation.Columns{Channels: w.Channels}}.Law()
	check(err)
	var start []float64
	for _, p := range law.Parameters {
		start = append(start, w.Start[slices.Index(w.Parameters, p.Name)])
	}
	recording := model.Trajectory{Times: w.Times, Values: w.Values}
	fitted, err := ude.Fit(law, [][]model.Trajectory{{recording}}, ude.Options{Starts: [][]float64{start}, Objective: "simulation", Effort: quick})
	check(err)
	logs, errors := make([]float64, len(start)), make([]float64, len(start))
	for _, e := range fitted.Means {
		i := slices.Index(w.Parameters, e.Name)
		logs[i], errors[i] = math.Log(e.Value), e.SD/e.Value
	}
	return map[string][]float64{"logs": logs, "errors": errors}
}

// spent returns the CPU seconds so far.
func spent() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
