package v1

import (
	"cmp"
	"math"

	"condp/model"
	"condp/model/internal/stored"
)

func sd(m model.Moments) float64 { return math.Sqrt(m.Squares / float64(max(m.Count, 1))) }

// magnitude returns the root mean square, or 1 for nothing but zeros.
func magnitude(m model.Moments) float64 { return cmp.Or(math.Hypot(m.Mean, sd(m)), 1) }

// units returns those of every model but a mixture. In them a channel has unit variance, and moves by about that in a unit of time.
func units(data model.Summary) *stored.Units {
	u, travelled := new(stored.Units), 0.0
	for c, m := range data.Channels {
		s := stored.Scale{Zero: m.Mean, Size: sd(m)}
		if rounding := 1e-12 * m.Mean; m.Squares <= float64(m.Count)*rounding*rounding {
			s.Size = cmp.Or(math.Abs(m.Mean), 1)
		}
		u.Channels = append(u.Channels, s)
		travelled += data.Moves[c].Mean * float64(data.Moves[c].Count) / s.Size / float64(data.Shape.Width())
	}
	u.Time = max(min(data.Gaps.Mean*float64(data.Gaps.Count)/travelled, data.Spans.Max), data.Gaps.Mean/2)
	return u
}

// mixtureUnits returns a mixture that has no members yet.
func mixtureUnits(data model.Summary) *stored.Mixture {
	const movesInUnit, limitInReaches = 6, 3
	d := &stored.Mixture{
		CovariateLimit: 10, WeightScale: 0.5, HalfSaturationScale: 0.5,
		Dose: magnitude(data.Doses), Time: data.Durations.Mean, ClockPower: 1,
	}
	for _, m := range data.Channels {
		s := amountScale(m)
		d.Channels = append(d.Channels, s)
		d.StateLimit = max(d.StateLimit, limitInReaches*max((m.Max-s.Zero)/s.Size, (s.Zero-m.Min)/s.Size))
	}
	for _, m := range data.Inputs {
		d.Inputs = append(d.Inputs, amountScale(m))
	}
	for _, m := range data.Covariates {
		d.Covariates = append(d.Covariates, covariateScale(m))
	}
	if data.Gaps.Count > 0 {
		d.Time = min(d.Time, movesInUnit*units(data).Time)
	}
	d.ClockSpan = data.Durations.Max / d.Time
	halfway := (data.Times.Mean - data.Times.Min) / data.Durations.Max
	if 0 < halfway && halfway < 0.5 {
		d.ClockPower = math.Log(0.5) / math.Log(halfway)
	}
	return d
}

// amountScale keeps the zero of what is positive and within two ranges of zero, and centres all else.
func amountScale(m model.Moments) stored.Scale {
	switch {
	case 0 <= m.Min && m.Min <= 2*(m.Max-m.Min):
		return stored.Scale{Size: magnitude(m)}
	case m.Min == m.Max:
		return stored.Scale{Zero: m.Mean, Size: math.Abs(m.Mean)}
	}
	return stored.Scale{Zero: m.Mean, Size: sd(m)}
}

// covariateScale takes a positive covariate for log-normal.
func covariateScale(m model.Moments) stored.Scale {
	if m.Min == m.Max {
		return stored.Scale{}
	}
	if m.Min <= 0 {
		return stored.Scale{Zero: m.Mean, Size: sd(m)}
	}
	variance := math.Log1p(m.Squares / float64(m.Count) / (m.Mean * m.Mean))
	return stored.Scale{Zero: math.Log(m.Mean) - variance/2, Size: math.Sqrt(variance), Log: true}
}
