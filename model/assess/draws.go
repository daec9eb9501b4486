package assess

import (
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"

	"condp/internal/linear"
	"condp/model"
	"condp/model/internal/spread"
)

// Draws returns q.Draws joint draws of the states that p forecast as f, for a model that has none of its own.
// Each is p's forecast under a drawn code, from a context with fresh noise, which is then brought to f's mean and spread.
func Draws(p model.Predictor, q model.Query, f model.Forecast) [][]float64 {
	atContext := q
	atContext.Times, atContext.Draws = q.Context.Times, 0
	fitted := p.Forecast([]model.Query{atContext})[0]
	twins, r := make([]model.Query, max(q.Draws, spread.FewestDraws)), q.Key.With(q.Context.Name).At(q.FirstDraw).Rand()
	for s := range twins {
		twin := model.Query{Context: q.Context, Times: q.Times, Tuned: q.Tuned, MeanOnly: true, Exact: q.Exact, Code: drawCode(q.Code, q.Key.At(q.FirstDraw+s).Rand())}
		twin.Context.Values = slices.Clone(q.Context.Values)
		for i := range twin.Context.Values {
			if noise := fitted.Noise(i); noise > 0 && !q.Exact {
				twin.Context.Values[i] += noise * r.NormFloat64()
			}
		}
		twins[s] = twin
	}
	draws := lo.Map(p.Forecast(twins), func(twin model.Forecast, _ int) []float64 { return twin.Mean })
	spread.Match(draws, f, len(q.Times), r)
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
