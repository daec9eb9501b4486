package table_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"condp/internal/partfile"
	"condp/schemas/table"
)

func ExampleEach() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "mse")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	scores := table.Table(folder)
	for model, mse := range map[string]float64{"condp": 0.01, "coda": 0.2} {
		row := table.Score{Cell: table.Cell{Model: model}, Env: "pond", Errors: table.Errors{MSE: &mse}}
		if err := table.Write(ctx, scores.PartOf(model, 0), []table.Score{row}); err != nil {
			log.Fatal(err)
		}
	}
	if err := table.Each(ctx, scores, func(row table.Score) { fmt.Println(row.Model, row.Env, *row.MSE) }, "condp"); err != nil {
		log.Fatal(err)
	}
	// Output: condp pond 0.01
}

func ExampleTable_PartOf() {
	fmt.Println(table.Table("runs/lv/mse").PartOf("condp-untuned", 3))
	fmt.Println(partfile.WriterOf("condp-untuned-00003.parquet"))
	// Output:
	// runs/lv/mse/condp-untuned-00003.parquet
	// condp-untuned true
}
