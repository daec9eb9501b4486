package assess

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/internal/linear"
	"condp/model"
)

// fewestDraws is how many draws it takes to measure their spread. Any beyond those asked for are dropped.
const fewestDraws = 64

// Draws returns q.Draws joint draws of the states that p forecast as f, for a model that has none of its own.
// Each is p's forecast under a drawn code, from a context with fresh noise. They are then brought to f's own
// mean and spread: by shrinking, or by adding a random walk along the times, for the misfit that p's bands allow for.
func Draws(p model.Predictor, q model.Query, f model.Forecast) [][]float64 {
	atContext := q
	atContext.Times, atContext.Draws = q.Context.Times, 0
	fitted := p.Forecast([]model.Query{atContext})[0]
	twins, r := make([]model.Query, max(q.Draws, fewestDraws)), q.Key.With(q.Context.Name).Rand()
	for s := range twins {
		twin := model.Query{Context: q.Context, Times: q.Times, Tuned: q.Tuned, MeanOnly: true, Code: drawCode(q.Code, q.Key.At(s).Rand())}
		twin.Context.Values = slices.Clone(q.Context.Values)
		for i := range twin.Context.Values {
			if noise := fitted.Noise(i); noise > 0 {
				twin.Context.Values[i] += noise * r.NormFloat64()
			}
		}
		twins[s] = twin
	}
	draws := make([][]float64, len(twins))
	for s, twin := range p.Forecast(twins) {
		draws[s] = twin.Mean
	}
	match(draws, f, len(f.Mean)/len(q.Times), r)
	return draws[:q.Draws]
}

func drawCode(c *model.Code, r *rand.Rand) *model.Code {
	if c == nil || c.Precision == nil {
		return c
	}
	n, factor := len(c.Mean), slices.Clone(c.Precision)
	if !linear.Cholesky(factor, n) {
		return c
	}
	// With a precision L·Lᵀ, the move is its inverse times L·η.
	move := make([]float64, n)
	for j := range n {
		normal := r.NormFloat64()
		for i := j; i < n; i++ {
			move[i] += factor[i*n+j] * normal
		}
	}
	linear.SolveCholesky(factor, n, move)
	for i, v := range c.Mean {
		move[i] += v
	}
	return &model.Code{Mean: move, Precision: c.Precision}
}

// match gives each value of the draws f's mean and spread. A state has width values, and the times ascend.
func match(draws [][]float64, f model.Forecast, width int, r *rand.Rand) {
	// memory is the most that one time's added deviation keeps of the last one's.
	const memory = 0.99
	walks, added := make([]float64, len(draws)*width), make([]float64, width)
	for i, mean := range f.Mean {
		var average, squares, count float64
		for _, draw := range draws {
			if v := draw[i]; !math.IsNaN(v) {
				count++
				shift := v - average
				average += shift / count
				squares += shift * (v - average)
			}
		}
		have, want := math.Sqrt(squares/max(count, 1)), f.StateSD[i]
		gain, lacking := 1.0, 0.0
		if have > want {
			gain = want / have
		} else if want > have {
			lacking = math.Sqrt(want*want - have*have)
		}
		kept := 0.0
		if before := added[i%width]; before > 0 {
			kept = min(min(before, lacking)/max(before, lacking), memory)
		}
		added[i%width] = lacking
		for s, draw := range draws {
			walk := &walks[s*width+i%width]
			*walk = kept**walk + math.Sqrt(1-kept*kept)*r.NormFloat64()
			if math.IsNaN(draw[i]) { // it diverged, while the mean did not
				draw[i] = mean + want**walk
			} else {
				draw[i] = mean + gain*(draw[i]-average) + lacking**walk
			}
		}
	}
}
