package predict

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"condp/internal/dataset"
	"condp/internal/output"
	"condp/internal/stats"
	"condp/model"
	"condp/numerics/random"
)

const (
	// bandDraws, which are spread evenly, give the ends of a band to about a tenth of a standard deviation.
	bandDraws = 256
	// bandValues is how many values of each are held at once.
	bandValues = 1 << 13
)

// present is like [Model.Present]. Where the model's band is too far from symmetric, it gives way to that of draws through the solver.
func (m *Model) present(ctx context.Context, l dataset.Layout, q model.Query, f model.Forecast, level float64) (output.Forecast, error) {
	out := m.Present(l, q, f, level)
	l = Widened(l, q.Derived)
	var skewed []int // the numbers of those times
	for k := range len(f.Skews) / l.Width() {
		if slices.Max(f.Skews[k*l.Width():][:l.Width()]) > 0 && out.Status[k] != output.Failed {
			skewed = append(skewed, k)
		}
	}
	// Every band has the same draws, so that it follows no seed and no name.
	drawn := q
	drawn.Draws, drawn.Key, drawn.Skews, drawn.Context.Name = bandDraws, random.NewKey(0, "band"), false, ""
	for some := range slices.Chunk(skewed, max(bandValues/l.Width(), 1)) {
		drawn.Times = nil
		for _, k := range some {
			drawn.Times = append(drawn.Times, q.Times[k])
		}
		forecasts, err := m.forecastUncounted(ctx, []model.Query{drawn})
		if err != nil {
			return out, err
		}
		b := newDrawnBand(drawn.Key, forecasts[0])
		for j, k := range some {
			for c := range l.Width() {
				b.replace(out, k*l.Width()+c, f.Skews[k*l.Width()+c], j*l.Width()+c, isLogged(l, c), level)
			}
		}
	}
	return out, nil
}

// A drawnBand holds some draws, and the standard normal error with which each is measured.
type drawnBand struct {
	model.Forecast
	normals, states, measured []float64
}

func newDrawnBand(key random.Key, f model.Forecast) *drawnBand {
	b := &drawnBand{Forecast: f}
	for s := range f.Draws {
		b.normals = append(b.normals, stats.EvenNormal(key, s, 0))
	}
	return b
}

// replace moves the band of out's value i by a share towards that of the draws' value at, unless many of those have failed.
func (b *drawnBand) replace(out output.Forecast, i int, share float64, at int, logged bool, level float64) {
	b.states, b.measured = b.states[:0], b.measured[:0]
	for s := 0; s < len(b.Draws) && share > 0; s++ {
		state, measured := b.Measure(at, b.Draws[s][at], b.normals[s])
		if logged {
			state, measured = math.Exp(state), math.Exp(measured)
		}
		if !math.IsNaN(measured - measured) {
			b.states, b.measured = append(b.states, state), append(b.measured, measured)
		}
	}
	if float64(len(b.states)) < bandDraws*(1+level)/2 {
		return
	}
	slices.Sort(b.measured)
	move := func(values []float64, to float64) { values[i] += share * (to - values[i]) }
	move(out.Lower, quantile(b.measured, (1-level)/2))
	move(out.Upper, quantile(b.measured, (1+level)/2))
	move(out.SDState, stat.StdDev(b.states, nil))
	move(out.SD, max(stat.StdDev(b.measured, nil), out.SDState[i]))
}

// quantile interpolates between sorted values, each of which stands for the middle of its share.
func quantile(sorted []float64, p float64) float64 {
	last := len(sorted) - 1
	place := min(max(p*float64(len(sorted))-0.5, 0), float64(last))
	i := int(place)
	return sorted[i] + (place-float64(i))*(sorted[min(i+1, last)]-sorted[i])
}
