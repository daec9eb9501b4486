package model

import (
	"cmp"
	"math"
	"slices"
)

// farBeyond is how far outside a range a value lies, as a share of that range, before it is far.
const farBeyond = 0.5

// Far reports whether a channel's value lies far outside the range of those that m describes.
// The range of a constant counts as its size, or as 1 if that is zero.
func (m Moments) Far(v float64) bool {
	if m.Constant() {
		return m.beyond(v, cmp.Or(math.Abs(m.Mean), 1))
	}
	return m.beyond(v, 0)
}

// farSetting is Far for a dose, an input or a covariate. Those are chosen, often all nearly
// alike, so a narrow range counts as a tenth of their size.
func (m Moments) farSetting(v float64) bool { return m.beyond(v, math.Abs(m.Mean)/10) }

func (m Moments) beyond(v, leastRange float64) bool {
	margin := farBeyond * max(m.Max-m.Min, leastRange)
	return v < m.Min-margin || v > m.Max+margin
}

// FamiliarUntil returns the time after which a forecast from a context is unlike anything in the data: it
// reaches much further than any trajectory lasted, or follows a far dose, input or covariate.
func (s Summary) FamiliarUntil(context Trajectory) float64 {
	for j, v := range context.Covariates {
		if s.Covariates[j].farSetting(v) {
			return math.Inf(-1)
		}
	}
	until := context.Start
	if n := len(context.Times); n > 0 {
		until = context.Times[n-1]
	}
	until += (1 + farBeyond) * s.Durations.Max
	doses := s.Doses // of which any smaller one is familiar, as every trajectory has times without
	doses.Min, doses.Max = min(doses.Min, 0), max(doses.Max, 0)
	if i := slices.IndexFunc(context.Doses, doses.farSetting); i >= 0 {
		until = min(until, context.DoseTimes[i])
	}
	for i, v := range context.Inputs {
		if row := i / len(s.Inputs); s.Inputs[i%len(s.Inputs)].farSetting(v) {
			return min(until, context.InputTimes[row])
		}
	}
	return until
}
