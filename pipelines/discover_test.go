package pipelines_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"condp/numerics/random"
	"condp/pipelines"
	"condp/schemas/spec"
)

// Each stock grows at its own rate r towards 20, and 0.15 of it is fished: n' = (r − 0.15)·n − r·n²/20.
func TestAFewCountsOfManyStocksShowTheirSharedCapacityAndLoss(t *testing.T) {
	file, r := bytes.NewBufferString("env,time,n\n"), random.NewKey(0, "stocks").Rand()
	for stock := range 12 {
		rate, start := 0.7*math.Exp(0.25*r.NormFloat64()), 0.5+3*r.Float64()
		level := 20 * (rate - 0.15) / rate
		for i := range 9 {
			time := 2 * float64(i)
			fmt.Fprintf(file, "s%d,%.3f,%.4f\n", stock, time, level/(1+(level/start-1)*math.Exp(-(rate-0.15)*time))+0.3*r.NormFloat64())
		}
	}
	data, o := pipelines.Data{Paths: []string{filepath.Join(t.TempDir(), "stocks.csv")}}, options(t, "direct")
	check(t, os.WriteFile(data.Paths[0], file.Bytes(), 0o644))
	check(t, errorOf(pipelines.Fit(t.Context(), data, spec.Default().Model, o)))
	check(t, errorOf(pipelines.Discover(t.Context(), func(*spec.Discovery) {}, o)))
	law, err := os.ReadFile(filepath.Join(o.Out, "equations.txt"))
	check(t, err)
	match := regexp.MustCompile(`(?m)^n' = k1\*n - \((\S+)\*k1 \+ (\S+)\)\*n\^2$`).FindStringSubmatch(string(law))
	if match == nil {
		t.Fatal(string(law))
	}
	crowding, _ := strconv.ParseFloat(match[1], 64)
	offset, _ := strconv.ParseFloat(match[2], 64)
	if capacity, loss := 1/crowding, offset/crowding; math.Abs(capacity-20) > 2 || math.Abs(loss-0.15) > 0.06 {
		t.Errorf("the capacity is %.3g, and the loss %.3g", capacity, loss)
	}
}
