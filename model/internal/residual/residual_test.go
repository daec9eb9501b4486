package residual_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/model/internal/residual"
)

func TestCostsAndScoresAreThoseOfTheDensities(t *testing.T) {
	const y, h = 2.6, 2.0
	for _, c := range []struct {
		residual.Model
		density func(h float64) distuv.LogProber
	}{
		{residual.Model{Additive: 0.09}, func(h float64) distuv.LogProber { return distuv.Normal{Mu: h, Sigma: 0.3} }},
		{residual.Model{Proportional: 0.04}, func(h float64) distuv.LogProber { return distuv.Normal{Mu: h, Sigma: 0.2 * h} }},
		{residual.Model{Additive: 0.09, Proportional: 0.04}, func(h float64) distuv.LogProber { return distuv.Normal{Mu: h, Sigma: math.Hypot(0.3, 0.2*h)} }},
		{residual.Model{Form: residual.Form{Log: true}, Proportional: 0.04}, func(h float64) distuv.LogProber { return distuv.LogNormal{Mu: math.Log(h), Sigma: 0.2} }},
	} {
		comparison := c.Compare(y, h, 0)
		sd := math.Sqrt(comparison.Variance)
		if got, want := comparison.Cost(sd)+math.Log(2*math.Pi)/2, -c.density(h).LogProb(y); math.Abs(got-want) > 1e-12 {
			t.Errorf("%s: the cost is %g, want %g", c.Kind(), got, want)
		}
		score, _ := comparison.Score()
		if got, want := score*comparison.Slope/sd, (c.density(h+1e-6).LogProb(y)-c.density(h-1e-6).LogProb(y))/2e-6; math.Abs(got-want) > 1e-6 {
			t.Errorf("%s: the slope is %g, want %g", c.Kind(), got, want)
		}
	}
}
