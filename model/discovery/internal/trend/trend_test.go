package trend_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"condp/model/discovery/internal/trend"
	"condp/numerics/random"
)

// population returns the covariates of 30 environments, and a law of them with 2% noise.
func population(seed int, law func(weight, age, male float64) float64) (values []float64, covariates []trend.Covariate) {
	rng := random.NewKey(0, "subjects").At(seed).Rand()
	covariates = []trend.Covariate{{Name: "weight"}, {Name: "age"}, {Name: "sex=m"}, {Name: "sex=f"}, {Name: "site=a"}}
	for range 30 {
		weight, age, male := 10+90*rng.Float64(), 20+60*rng.Float64(), float64(rng.IntN(2))
		for i, v := range []float64{weight, age, male, 1 - male, 0} {
			covariates[i].Values = append(covariates[i].Values, v)
		}
		values = append(values, law(weight, age, male)*(1+0.02*rng.NormFloat64()))
	}
	return values, covariates
}

func TestPlantedLaws(t *testing.T) {
	for i, c := range []struct {
		follows int
		law     func(weight, age, male float64) float64
	}{
		{1, func(weight, _, _ float64) float64 { return -0.1 * math.Pow(weight, 0.3) }},
		{1, func(_, age, _ float64) float64 { return age - 45 }},
		{2, func(_, age, male float64) float64 { return math.Exp(0.5*male - 0.03*age) }},
	} {
		found, ok := trend.Find(population(i, c.law))
		if !ok || len(found.Covariates) != c.follows {
			t.Fatalf("law %d follows %v", i, found.Covariates)
		}
		got := found.Law.Eval(map[string]float64{"weight": 50, "age": 60, "sex=m": 1, "sex=f": 0})
		if want := c.law(50, 60, 1); math.Abs(got/want-1) > 0.02 {
			t.Errorf("%s gives %g, want %g", found.Law, got, want)
		}
	}
}

func TestNoiseFollowsNothing(t *testing.T) {
	found := 0
	for seed := range 100 {
		if _, ok := trend.Find(population(seed, func(_, _, _ float64) float64 { return 1 })); ok {
			found++
		}
	}
	if found > 3 {
		t.Errorf("%d of 100 constants follow a covariate", found)
	}
}

func TestTooFewEnvironments(t *testing.T) {
	for n := range 4 {
		values := []float64{1, 2, 3}[:n]
		if found, ok := trend.Find(values, []trend.Covariate{{Name: "a", Values: slices.Clone(values)}}); ok {
			t.Errorf("%d environments gave %s", n, found.Law)
		}
	}
}

func ExampleFind() {
	weight := trend.Covariate{Name: "weight", Values: []float64{1, 16, 81, 256, 625}}
	found, _ := trend.Find([]float64{2, 16, 54, 128, 250}, []trend.Covariate{weight})
	fmt.Println(found.Law.Rounded(3))
	// Output: 2*weight^0.75
}
