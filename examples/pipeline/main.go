// Pipeline forecasts inside a Beam pipeline of its own, with the run that examples/program has fitted.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/runners"
	"condp/schemas/table"
	"condp/transforms"
)

// feed stands for any source that Beam can read. One of its lines has a slip.
var feed = []string{
	"willow 0 algae 3.02", "willow 0 fleas 1.82", "willow 3.08 algae 4.76", "willow 3.08 fleas 0.93",
	"willow 7.44 algae 9.65", "willow 7.44 flaes 1.09", "willow 11.66 algae 10.07", "willow 11.66 fleas 3.02",
	"willow 15.33 algae 3.12", "willow 20 algae 3.29", "willow 20 fleas 1.24",
}

func init() { register.Function1x2(parse) }

func parse(line string) (table.Measurement, error) {
	words := strings.Fields(line)
	if len(words) != 4 {
		return table.Measurement{}, fmt.Errorf("%q is not a pond, a day, a channel and a value", line)
	}
	day, dayErr := strconv.ParseFloat(words[1], 64)
	value, valueErr := strconv.ParseFloat(words[3], 64)
	return table.Measurement{Env: words[0], Time: day, Channel: words[2], Value: &value}, errors.Join(dayErr, valueErr)
}

func build(s beam.Scope, run, out string) {
	measurements := beam.ParDo(s, parse, beam.CreateList(s, feed))

	var rejects beam.PCollection
	ponds := transforms.Group(s, measurements, transforms.Rejects(&rejects))
	forecasts := transforms.Forecast(s, run, ponds, transforms.Until(50, 5), transforms.Rejects(&rejects))

	transforms.Write(s, table.Table(out+"/forecasts"), forecasts)
	transforms.Write(s, table.Table(out+"/rejects"), rejects)
}

func main() {
	runners.Init()
	if err := forecast(context.Background(), runners.Config{}, "runs/program/law", "runs/pipeline"); err != nil {
		log.Fatal(err)
	}
}

func forecast(ctx context.Context, config runners.Config, run, out string) error {
	runner, err := runners.New(config)
	if err != nil {
		return err
	}
	if err := runner.Run(ctx, func(s beam.Scope) { build(s, run, out) }); err != nil {
		return err
	}
	err = table.Each(ctx, table.Table(out+"/forecasts"), func(row table.Forecast) {
		if row.Time == 50 && row.Mean != nil {
			fmt.Printf("%s on day 50: %.1f ± %.1f\n", row.Channel, *row.Mean, *row.SD)
		}
	})
	return errors.Join(err, table.Each(ctx, table.Table(out+"/rejects"), func(r transforms.Reject) { fmt.Println(r.Env+":", r.Cause) }))
}
