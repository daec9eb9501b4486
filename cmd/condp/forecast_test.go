package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTheStretchesOfALongForecastJoin(t *testing.T) {
	const rate, step, times = 0.1, 1e-4, 140_001 // more than one stretch has
	w, data := workspace{t, t.TempDir()}, "time,x\n"
	for time := range 10 {
		data += fmt.Sprintf("%d,%.5f\n", time, 5*math.Exp(-rate*float64(time)))
	}
	w.write("seen.csv", data)
	w.write("start.csv", "time,x\n0,5\n1,4.52419\n")
	w.write("law.txt", "x' = -k*x\n")
	w.condp("fit seen.csv --equations law.txt --out run")
	w.condp("forecast run start.csv --from 0 --until 14 --step 0.0001 --out long.csv")

	rows, err := csv.NewReader(strings.NewReader(w.read("long.csv"))).ReadAll()
	w.must(err)
	if len(rows) != 1+times {
		t.Fatalf("there are %d rows", len(rows))
	}
	number := func(row []string, column string) float64 {
		x, err := strconv.ParseFloat(row[slices.Index(rows[0], column)], 64)
		w.must(err)
		return x
	}
	last := math.Inf(1)
	for i, row := range rows[1:] {
		time, mean := number(row, "time"), number(row, "mean")
		// A jump of more than one step's decay would show a seam.
		seam := time > 2 && math.Abs(mean/last-math.Exp(-rate*step)) > rate*step
		if math.Abs(time-float64(i)*step) > 1e-9 || !(math.Abs(mean-5*math.Exp(-rate*time)) < 0.01) || seam {
			t.Fatalf("row %d is %v, after a mean of %v", i, row, last)
		}
		last = mean
	}
}
