package predict

import (
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/monitor"
	"condp/internal/output"
	"condp/model"
	"condp/schemas/table"
)

// A watch sets the rows of a state against their forecasts, each from the rows before it.
type watch struct {
	*Model
	predictor model.Predictor
	layout    dataset.Layout
	code      model.Code
	state     State // as the model sees it
	// befores has what was known before each row that has a wild value.
	befores map[int]State
}

func (w *watch) query(before State, times ...float64) model.Query {
	return model.Query{Context: before.Context(), Times: times, Code: &w.code, Tuned: true}
}

// known returns what is known of a state before a row, up to a time.
func (w *watch) known(rest State, row int, until float64) State {
	return rest.before(row-len(w.state.Times)+len(rest.Times), until)
}

// follow fills in the z of each value from a row on, and passes on each time's forecast with its first row.
func (w *watch) follow(first int, pass func(row int, q model.Query, f model.Forecast)) {
	s, width := w.state, w.layout.Width()
	w.befores = map[int]State{}
	for row, rest := first, s; row < len(s.Times); row = UpTo(s.Times, s.Times[row]) {
		done := row - len(s.Times) + len(rest.Times)
		rest = w.carry(w.predictor, rest, w.code, done, done)
		q := w.query(w.known(rest, row, s.Times[row]), s.Times[row])
		f := model.FailedForecast(q, width)
		if row > 0 || s.Past != nil {
			f = w.predictor.Forecast([]model.Query{q})[0]
		}
		for i := row * width; i < UpTo(s.Times, s.Times[row])*width; i++ {
			s.Z[i] = standardised(f, i%width, s.Values[i])
			if monitor.Wild(s.Z[i]) {
				w.befores[row] = rest
			}
		}
		pass(row, q, f)
	}
}

// standardised returns how many standard deviations a value lies from value i of a forecast, on the scale on which that is
// most like a normal distribution. So the fall of a noisy count to zero is as unlikely as it should be. A censored value has the mean over its range.
func standardised(f model.Forecast, i int, value float64) float64 {
	const fewZeros = 2 // deviations, above which a mean has them seldom enough for a square root to serve
	if side, limit := censor.Split(value); side != censor.None {
		return censor.Beyond(side, standardised(f, i, limit)).Mean
	}
	mean, sd, support := f.Mean[i], f.SD[i], model.Real
	if f.Support != nil {
		support = f.Support[i*len(f.Support)/len(f.Mean)]
	}
	switch {
	case support == model.LogNormal && mean > 0 && value > 0:
		variance := math.Log1p(sd * sd / (mean * mean))
		return deviations(math.Log(value), math.Log(mean)-variance/2, math.Sqrt(variance))
	case support != model.Real && mean > fewZeros*sd && value >= 0:
		return deviations(math.Sqrt(value), math.Sqrt(mean), sd/(2*math.Sqrt(mean)))
	}
	return deviations(value, mean, sd)
}

func deviations(value, mean, sd float64) float64 {
	const farthest = 1e6 // which a series that has never moved can reach
	if side, limit := censor.Split(value); side != censor.None {
		return censor.Beyond(side, deviations(limit, mean, sd)).Mean
	}
	if value == mean {
		return 0
	}
	return min(max((value-mean)/sd, -farthest), farthest)
}

// residuals follows a merger, which is in the user's units, and returns a row for each of its fresh values. It counts those that lie outside their bands.
func (w *watch) residuals(m merger) (rows []table.Residual, outside int64) {
	first, width := slices.Index(m.fresh, true), w.layout.Width()
	first, _ = rowsAt(m.Times, m.Times[first/width])
	w.follow(first, func(row int, q model.Query, f model.Forecast) {
		forecasts := slices.Collect(output.Rows(w.Present(w.layout, q, f, DefaultLevel), w.layout.Channels, w.layout.Grid))
		for i := row * width; i < UpTo(m.Times, m.Times[row])*width; i++ {
			if !m.fresh[i] {
				continue
			}
			r, value := forecasts[i%width], m.Values[i]
			residual := table.Residual{Env: m.Env, Traj: m.Name, Time: r.Time, Channel: r.Channel, Value: censor.Plain(value), Mean: r.Mean, SD: r.SD, IX: r.IX, IY: r.IY}
			residual.Below, residual.Above = censor.Cells(value)
			if r.SD != nil && r.Lower != nil && r.Upper != nil {
				residual.Z = new(deviations(value, *r.Mean, *r.SD))
				if nearest := censor.Nearest(value, *r.Lower); nearest < *r.Lower || nearest > *r.Upper {
					outside++
				}
			}
			rows = append(rows, residual)
		}
	})
	return rows, outside
}

// A shift is a lasting departure of a channel from its forecasts.
type shift struct{ channel, row int }

// shift returns the earliest that the rows from a later one on have shown, or nil.
func (w *watch) shift(later int) (found *shift) {
	for c := range w.layout.Channels {
		rows, zs := w.course(c)
		if len(rows) < monitor.Lasting || rows[len(rows)-1] < later {
			continue
		}
		from := []int{monitor.Strays(zs)}
		if !w.layout.Grid.IsField() { // whose residuals have no one sign
			from = []int{w.step(c, rows, zs, later), from[0], monitor.Creeps(zs)} // The first tell the time best.
		}
		if i, ok := lo.Find(from, func(i int) bool { return i >= 0 }); ok && (found == nil || rows[i] < found.row) {
			found = &shift{c, rows[i]}
		}
	}
	return found
}

// course returns the first row of each time at which a channel has a z, and that z. A field's is the root mean square of its points'.
func (w *watch) course(channel int) (rows []int, zs []float64) {
	s, width, points := w.state, w.layout.Width(), w.layout.Grid.Points()
	for row, time := range s.Times {
		own := present(s.Z[row*width+channel*points:][:points], 0, 1)
		if len(own) == 0 || len(rows) > 0 && s.Times[rows[len(rows)-1]] == time {
			continue
		}
		if points > 1 {
			own[0] = floats.Norm(own, 2) / math.Sqrt(float64(len(own)))
		}
		rows, zs = append(rows, row), append(zs, own[0])
	}
	return rows, zs
}

// step returns the index of the wild value at which a channel's course has stepped, or -1. A model
// that follows a step at once has small residuals after it, so the test is a forecast from before.
func (w *watch) step(channel int, rows []int, zs []float64, later int) int {
	const mostTried = 16 // the latest, as each costs a forecast to the end
	s, tried := w.state, []int{}
	for i, z := range zs[:len(zs)-monitor.Lasting+1] {
		if begins := i == 0 || !monitor.Wild(zs[i-1]) || z*zs[i-1] < 0; monitor.Wild(z) && begins && rows[i+monitor.Lasting-1] >= later {
			tried = append(tried, i)
		}
	}
	for _, i := range tried[max(len(tried)-mostTried, 0):] {
		asked := slices.Concat(rows[i:i+monitor.Lasting], rows[len(rows)-monitor.Lasting:])
		var times, errors, missed []float64
		for _, row := range asked {
			times = append(times, s.Times[row])
		}
		row, _ := rowsAt(s.Times, times[0])
		rest, ok := w.befores[row]
		if !ok {
			rest = s
		}
		f := w.predictor.Forecast([]model.Query{w.query(w.known(rest, row, s.Last()), times...)})[0]
		for k, row := range asked {
			at := k*w.layout.Width() + channel
			errors, missed = append(errors, censor.Nearest(s.At(row)[channel], f.Mean[at])-f.Mean[at]), append(missed, standardised(f, at, s.At(row)[channel]))
		}
		if monitor.Steps(errors, missed) {
			return i
		}
	}
	return -1
}
