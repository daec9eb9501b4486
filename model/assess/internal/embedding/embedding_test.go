package embedding_test

import (
	"fmt"
	"math"
	"testing"

	"condp/model/assess/internal/embedding"
	"condp/numerics/random"
)

func TestTSNEKeepsClustersApartInAnyUnits(t *testing.T) {
	for _, unit := range []float64{1e-6, 1, 1e6} {
		rng, points := random.NewKey(1, "clusters").Rand(), make([][]float64, 90)
		for i := range points {
			for k := range 5 {
				v := rng.NormFloat64()
				if k == i%3 {
					v += 10
				}
				points[i] = append(points[i], unit*v)
			}
		}
		at, within, between := embedding.TSNE(points, random.NewKey(1, "map")), 0.0, math.Inf(1)
		for i := range at {
			for j := range i {
				if d := math.Hypot(at[i][0]-at[j][0], at[i][1]-at[j][1]); i%3 == j%3 {
					within = max(within, d)
				} else {
					between = min(between, d)
				}
			}
		}
		if !(within < between) {
			t.Errorf("in units of %g, a cluster is %g wide, and two are %g apart", unit, within, between)
		}
	}
}

func TestTSNEOfFewOrEqualPointsIsFinite(t *testing.T) {
	for n := range 5 {
		points := make([][]float64, n)
		for i := range points {
			points[i] = []float64{1, 2}
		}
		for _, at := range embedding.TSNE(points, random.NewKey(1, "map")) {
			if math.IsNaN(at[0]+at[1]) || math.IsInf(at[0]+at[1], 0) {
				t.Errorf("one of %d points is at %v", n, at)
			}
		}
	}
}

func TestPredictabilityIsNotFooledByRepeats(t *testing.T) {
	// 20 coordinates can memorise 20 groups, if a group's twin is left in.
	rng := random.NewKey(1, "noise").Rand()
	var points [][]float64
	var values []float64
	var groups []int
	for group := range 20 {
		point, value := make([]float64, 20), rng.NormFloat64()
		for k := range point {
			point[k] = rng.NormFloat64()
		}
		points, values, groups = append(points, point, point), append(values, value, value), append(groups, group, group)
	}
	if r2 := embedding.Predictability(points, values, groups); !(r2 < 0.2) {
		t.Errorf("noise has an R² of %v", r2)
	}
}

func ExamplePredictability() {
	points := [][]float64{{0, 1}, {1, 0}, {2, 5}, {3, 1}, {4, 4}, {5, 2}}
	groups := []int{0, 1, 2, 3, 4, 5}
	fmt.Printf("%.3f\n", embedding.Predictability(points, []float64{-1, 2, -1, 5, 4, 8}, groups)) // 2x - y
	fmt.Println(embedding.Predictability(points, []float64{7, 7, 7, 7, 7, 7}, groups))
	// Output:
	// 1.000
	// NaN
}
