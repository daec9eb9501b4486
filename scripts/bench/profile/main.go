// Command profile does what "condp run PRESET --out RUN" does under Go's CPU
// profiler, and prints a Markdown table of where the time went. It leaves the
// profile in RUN.pprof, for go tool pprof.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"

	"github.com/google/pprof/profile"

	"condp/pipelines"
	"condp/runners"
)

// A part of the work is known by the functions that do it.
type part struct {
	name      string
	functions *regexp.Regexp
	overhead  bool
}

// A sample belongs to the part of its innermost function that has one.
var parts = []part{
	{"Simulating the data", regexp.MustCompile(`^condp/numerics/systems\.`), false},
	{"The `field` stage", regexp.MustCompile(`\(\*fieldWorker\)`), false},
	{"Gauss–Newton stages", regexp.MustCompile(`\(\*newtonWorker\)|\.newtonTask\.`), false},
	{"Simulating the encoder's lessons", regexp.MustCompile(`\.prepareLessons`), false},
	{"The encoder's gradients", regexp.MustCompile(`\(\*encoderWorker\)`), false},
	{"SOAP", regexp.MustCompile(`\(\*SOAP\)`), false},
	{"Adapting and forecasting", regexp.MustCompile(`\(\*predictor\)`), false},
	{"Background garbage collection", regexp.MustCompile(`^runtime\.(gcBgMarkWorker|bgsweep|bgscavenge)`), false},
	{"Parquet and Arrow", regexp.MustCompile(`^github.com/(parquet-go|apache/arrow)/|^condp/schemas/(table|dataset|output)\.`), true},
	{"Checkpoints", regexp.MustCompile(`^condp/schemas/run\..*Checkpoint`), true},
	{"Beam", regexp.MustCompile(`^github.com/apache/beam/`), true},
}

func main() {
	runners.Init()
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: profile PRESET RUN")
		os.Exit(2)
	}
	recorded, err := record(os.Args[1], os.Args[2])
	if err != nil {
		log.New(os.Stderr, "profile: ", 0).Fatal(err) // the default logger is silenced
	}
	shares := make([]float64, len(parts)+1)
	total, overhead := 0.0, 0.0
	for _, sample := range recorded.Sample {
		count := float64(sample.Value[0])
		shares[partOf(sample)] += count
		total += count
	}
	fmt.Printf("| Part of `run %s` | Share of CPU time |\n| --- | --- |\n", os.Args[1])
	for i, p := range append(parts, part{name: "All else"}) {
		if p.overhead {
			overhead += shares[i]
		}
		fmt.Printf("| %s | %.1f%% |\n", p.name, 100*shares[i]/total)
	}
	fmt.Printf("| **Beam, checkpoints, Parquet and Arrow together** | **%.1f%%** |\n", 100*overhead/total)
}

func record(preset, out string) (*profile.Profile, error) {
	ctx := context.Background()
	study, err := pipelines.LoadStudy(ctx, preset, nil, false)
	if err != nil {
		return nil, err
	}
	var samples bytes.Buffer
	if err := pprof.StartCPUProfile(&samples); err != nil {
		return nil, err
	}
	_, err = pipelines.Run(ctx, study, pipelines.Selection{}, pipelines.Options{Out: out, Shards: pipelines.DefaultShards})
	pprof.StopCPUProfile()
	if err := errors.Join(err, os.WriteFile(out+".pprof", samples.Bytes(), 0o644)); err != nil {
		return nil, err
	}
	return profile.Parse(&samples)
}

// partOf returns the index of a sample's part, or len(parts) if it has none.
func partOf(sample *profile.Sample) int {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			if i := slices.IndexFunc(parts, func(p part) bool { return p.functions.MatchString(line.Function.Name) }); i >= 0 {
				return i
			}
		}
	}
	return len(parts)
}
