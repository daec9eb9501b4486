package series

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"condp/model"
	"condp/model/internal/stored"
)

// A filter is a Gaussian process, so its forecasts and its smoother must be that process's conditional moments.
func TestAFilterIsItsGaussianProcess(t *testing.T) {
	const period, own = 5.0, 0.3
	f := stored.Filter{
		Share: 1, Noise: 0.5, Level: 0.1, Slope: 0.02, Transient: 0.3, Wander: []float64{0.04}, SlopeTime: 6, TransientTime: 3,
		DriftVariance: 1, EffectVariance: 1, Memory: 1e12,
	}
	p := newPredictor(&stored.Series{Channels: []stored.Bank{{
		Step: 1, BandFactor: 1, Filters: []stored.Filter{f}, Effects: []stored.Effect{{Kind: stored.Period, Period: period, Terms: 2}},
		Priors: []stored.Prior{{
			Power: 1, Mean: make([]float64, 3), Covariance: []float64{0.01, 0, 0, 0, 2, 0, 0, 0, 2}, Wander: []float64{0.5, 0.5},
			Variance: own, Least: 1, Weight: 1e12,
		}},
	}}}, nil)
	kernel := func(s, t float64) float64 {
		first, gap, tau := min(s, t), math.Abs(s-t), f.SlopeTime
		integral := f.Slope * tau * tau / 2 * (2*first + tau*(math.Exp(-s/tau)+math.Exp(-t/tau)-math.Exp(-gap/tau)-1))
		cycle := (2 + f.Wander[0]/2*first) * math.Cos(2*math.Pi*gap/period)
		return diffuse + f.Level*first + 0.01*s*t + integral + cycle + f.Transient*f.TransientTime/2*math.Exp(-gap/f.TransientTime)
	}
	seen := model.Trajectory{Times: []float64{0, 0.7, 2, 2, 3.1, 6, 6.5, 9}, Values: []float64{1, 1.5, 0.2, 0.6, 0.1, 2, 1.6, 1.2}}
	asked := []float64{20, 2, 4.4, 9, 0.3, 10.5}
	got := p.Forecast([]model.Query{{Context: seen, Times: asked}})[0]

	n := len(seen.Times)
	among, centred := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i, s := range seen.Times {
		for j, u := range seen.Times {
			among.Set(i, j, kernel(s, u))
		}
		among.Set(i, i, among.At(i, i)+f.Noise)
		centred.SetVec(i, seen.Values[i]-seen.Values[0])
	}
	for k, at := range asked {
		cross, weights := mat.NewVecDense(n, nil), new(mat.VecDense)
		for i, s := range seen.Times {
			cross.SetVec(i, kernel(s, at))
		}
		if err := weights.SolveVec(among, cross); err != nil {
			t.Fatal(err)
		}
		mean, sd := seen.Values[0]+mat.Dot(weights, centred), math.Sqrt(own*(kernel(at, at)-mat.Dot(weights, cross)))
		if math.Abs(got.Mean[k]-mean) > 1e-6 || math.Abs(got.StateSD[k]-sd) > 1e-6 {
			t.Errorf("at %g the state is %g ± %g, and the process has %g ± %g", at, got.Mean[k], got.StateSD[k], mean, sd)
		}
	}
}

func TestAMonthHasItsTradingDaysAndItsShareOfEaster(t *testing.T) {
	for month := time.Date(2023, time.January, 15, 0, 0, 0, 0, time.UTC); month.Year() < 2025; month = month.AddDate(0, 1, 0) {
		got, want := make([]float64, 7), make([]float64, 7)
		for day := month.AddDate(0, 0, -14); day.Month() == month.Month(); day = day.AddDate(0, 0, 1) {
			want[day.Weekday()]++
			if day.Month() != time.February || day.Day() != 29 {
				floats.AddConst(-1.0/7, want)
			}
		}
		countDays(got, month)
		if !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("%v has %v, and not %v", month, got, want)
		}
		// Easter was on 9 April 2023, and on 31 March 2024.
		if share := map[string]float64{"2024-03": 8.0 / 14, "2024-04": -8.0 / 14}[month.Format("2006-01")]; easterShare(month) != share {
			t.Errorf("%v has %g of Easter, and not %g", month, easterShare(month), share)
		}
	}
}

func TestHolidaysAreNamedByTheirRules(t *testing.T) {
	for date, rule := range map[string]stored.Holiday{
		"2024-03-29": {Day: -2}, "2019-04-22": {Day: 1}, "2000-04-23": {}, "2038-04-25": {},
		"2023-11-23": {Month: 11, Week: 4, Day: 4}, "2021-05-31": {Month: 5, Week: -1, Day: 1}, "2020-12-25": {Month: 12, Day: 25},
	} {
		day, _ := time.Parse(time.DateOnly, date)
		for _, later := range []int{-7, -1, 0, 1, 7} {
			if rules := holidaysOn(day.AddDate(0, 0, later)); slices.Contains(rules[:], rule) != (later == 0) {
				t.Errorf("%d days after %s has the rules %v, and the date's is %v", later, date, rules, rule)
			}
		}
	}
}
