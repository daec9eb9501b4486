// Program fits a law to the tutorial's ponds, and forecasts a new one.
// Run it from the repository's root: go run ./examples/program
package main

import (
	"context"
	"fmt"
	"log"

	"condp/pipelines"
	"condp/runners"
	"condp/schemas/input"
	"condp/schemas/spec"
	"condp/schemas/table"
)

const law = `
algae' = growth*algae - grazing*algae*fleas
fleas' = gain*algae*fleas - death*fleas
shared grazing, gain
`

func main() {
	runners.Init()
	if err := fitAndForecast(context.Background(), "examples", "runs/program"); err != nil {
		log.Fatal(err)
	}
}

func fitAndForecast(ctx context.Context, in, out string) error {
	ponds := pipelines.Data{Paths: []string{in + "/ponds.csv"}, Mapping: input.Mapping{Env: "pond", Time: "day"}}
	settings := spec.Default().Model
	settings.Name, settings.Equations = "ude", law
	options := pipelines.Options{Out: out + "/law", Shards: pipelines.DefaultShards}
	run, err := pipelines.Fit(ctx, ponds, settings, options)
	if err != nil {
		return err
	}

	willow := pipelines.Data{Paths: []string{in + "/new-pond.csv"}}
	question := pipelines.DefaultQuestion()
	question.Until, question.Step = "50", 1
	options.Out = out + "/willow/" // the slash asks for a table
	if _, err := pipelines.Forecast(ctx, run.Folder, willow, question, options); err != nil {
		return err
	}
	return table.Each(ctx, table.Table(options.Out), func(row table.Forecast) {
		if row.Time == 50 && row.Mean != nil {
			fmt.Printf("%s on day 50: %.1f ± %.1f\n", row.Channel, *row.Mean, *row.SD)
		}
	})
}
