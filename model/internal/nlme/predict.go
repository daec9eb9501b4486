package nlme

import (
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

// A View is what a subject's data say of its coordinates, with those that its pasts stand for.
type View struct {
	Curvature dense.Matrix
	Totals    ChannelTotals
	Solved    bool
	survey    *survey
}

// View filters a subject at some coordinates and starts, with sensitivities to the first so many coordinates.
func (s *Subject) View(f *sde.Filter, x, starts []float64, columns int) View {
	v := s.survey(f, x, starts, columns)
	if s.earlier.Rows > 0 {
		dense.Add(v.curvature, 1, s.earlier.Block(0, 0, columns, columns))
	}
	return View{v.curvature, s.Before.Plus(v.All()), kernels.Finite(v.Cost), v}
}

// A Prediction holds some outputs at each of some times. Its means are NaN where there is no solution.
type Prediction struct {
	Means, Variances []float64

	inflation float64
	filter    *sde.Filter
	survey    *survey
	outputs   []int
	traces    []*sde.Trace
	answers   []sde.Answer // of the values, if the prediction is joint
}

// A Request asks for a prediction of a subject that has one trajectory.
type Request struct {
	Lines   []timeline.Timeline // which ask the questions; the first runs forwards
	Times   int
	Outputs []int // the channels, and then any others
	// Moves are independent ones of the coordinates, by a standard deviation each. The starts follow them.
	Moves dense.Matrix
	// Inflation multiplies the variance that comes from the trajectory's own noise.
	Inflation float64
	Joint     bool // it is to be drawn from
}

// Predict carries all that is uncertain through the linearised flow: the coordinates, the starts, the state and the process noise.
func (v View) Predict(f *sde.Filter, r Request) *Prediction {
	p := &Prediction{filter: f, survey: v.survey, outputs: r.Outputs, inflation: r.Inflation, Means: slices.Repeat([]float64{math.NaN()}, r.Times*len(r.Outputs))}
	p.Variances = slices.Clone(p.Means)
	if !v.Solved {
		return p
	}
	moves := v.survey.allMoves(0, r.Moves)
	for _, line := range r.Lines {
		t := v.survey.Traces[0].Asking(line)
		f.Answer(t, v.survey.starts, r.Moves.Cols, r.Outputs, func(a sde.Answer) {
			effects := dense.MulVec(moves, a.Slopes)
			kernels.Scale(effects[:f.Starts()], math.Sqrt(r.Inflation), effects[:f.Starts()])
			if variance := r.Inflation*a.Variance + dense.Dot(effects, effects); kernels.Finite(a.Mean + variance) {
				p.Means[a.At], p.Variances[a.At] = a.Mean, variance
			}
			if r.Joint {
				p.answers = append(p.answers, a)
			}
		})
		p.traces = append(p.traces, t)
	}
	return p
}

// Forecast returns the prediction of a query, without draws. data describes the channels' training values. present takes an output,
// by its place, to the user's units, and also returns its slope there and the variance that a measurement adds.
func (p *Prediction) Forecast(q model.Query, data []model.Moments, present func(output int, v float64) (mean, slope, noise float64)) model.Forecast {
	width := len(p.outputs)
	out := model.FailedForecast(q, width)
	for slot := range q.Times {
		if slices.ContainsFunc(p.Means[slot*width:][:len(data)], math.IsNaN) {
			continue
		}
		out.Status[slot] = model.OK
		for c := range width {
			i := slot*width + c
			mean, slope, noise := present(c, p.Means[i])
			sd := slope * math.Sqrt(p.Variances[i])
			out.Mean[i] = mean
			if c < len(data) && data[c].Far(mean) {
				out.Status[slot] = model.Extrapolated
			}
			if !q.MeanOnly {
				out.StateSD[i], out.SD[i] = sd, math.Sqrt(sd*sd+noise)
			}
		}
	}
	return out
}

// Residuals returns those of the subject's last filtering, which was of env's trajectories in turn. It reports values that the filter
// did not reach too. restore takes a channel's prediction to the scale of the data.
func (s *Subject) Residuals(env []model.Trajectory, restore func(channel int, v float64) float64) (all []model.Residual) {
	traces := s.Traces
	for number, t := range env {
		t = t.Measured()
		if len(t.Times) == 0 {
			continue
		}
		innovations, width := traces[0].Innovations, len(t.At(0))
		for t.Past != nil && len(innovations) > 0 && innovations[0].Time == 0 { // a value that was pending
			innovations = innovations[1:]
		}
		traces = traces[1:]
		for at, v := range t.Values {
			if !censor.Recorded(v) {
				continue
			}
			r := model.Residual{Trajectory: number, Channel: at % width, Time: t.Times[at/width], Value: v, Predicted: math.NaN(), Z: math.NaN()}
			if len(innovations) > 0 {
				in := innovations[0]
				z := in.Residual(func() float64 {
					return 1 - random.NewKey(0, "censored").With(t.Env).With(t.Name).At(at).Rand().Float64()
				})
				r.Predicted, r.Z, r.Outlier, innovations = restore(r.Channel, in.Predicted), z, in.Outlier, innovations[1:]
			}
			all = append(all, r)
		}
	}
	return all
}
