package main

import (
	"context"
	"log"
	"os"
	"testing"

	"condp/internal/prismtest"
	"condp/pipelines"
	"condp/runners"
	"condp/schemas/input"
	"condp/schemas/spec"
)

func TestMain(m *testing.M) {
	runners.Init()
	m.Run()
}

func Example() {
	ctx := context.Background()
	out, err := os.MkdirTemp("", "pipeline")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(out)
	ponds := pipelines.Data{Paths: []string{"../ponds.csv"}, Mapping: input.Mapping{Env: "pond", Time: "day"}}
	settings := spec.Default().Model
	settings.Name, settings.Equations = "ude", "algae' = growth*algae - grazing*algae*fleas\nfleas' = gain*algae*fleas - death*fleas\nshared grazing, gain"
	run, err := pipelines.Fit(ctx, ponds, settings, pipelines.Options{Out: out + "/law", Shards: pipelines.DefaultShards})
	if err == nil {
		err = forecast(ctx, prismtest.OrDirect(), run.Folder, out)
	}
	if err != nil {
		log.Print(err)
	}
	// Output:
	// algae on day 50: 6.2 ± 1.1
	// fleas on day 50: 3.5 ± 0.1
	// willow: the run has no such channel, but algae, fleas
}
