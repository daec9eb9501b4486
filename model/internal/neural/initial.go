package neural

import (
	"condp/internal/autodiff"
	"condp/model/internal/attention"
	"condp/model/internal/network"
)

// newInitialEncoder returns the layers of (2), whose output starts at zero. No stage trains them, but a stored model may have.
func newInitialEncoder(l *network.Layout, states int) []network.Layer {
	return []network.Layer{
		l.AddLayer("initial.0", 2*states+attention.Width, attention.Width, autodiff.SiLU, 1),
		l.AddLayer("initial.1", attention.Width, 2*states, autodiff.Linear, 0),
	}
}

// encodeInitial records (2), as a correction of the filter's belief about z₀,
// which has the given mean and standard deviation. z₀ is Gaussian, with the mean
// mean + sd·shift and the standard deviation sd·exp(widen); so a state that is
// measured exactly stays as it is. On a grid, each point is corrected alike.
func (g *graph[T]) encodeInitial(mean, sd, summary autodiff.Var) (shift, widen autodiff.Var) {
	_, columns := g.Shape(mean)
	owners := g.List(columns)
	for i := range owners {
		owners[i] = i / g.Space.Points()
	}
	out := g.Tanh(g.Apply(g.Stack(mean, g.Tanh(g.Scale(4, sd)), g.Gather(summary, owners)), g.initial...))
	return g.Rows(out, 0, g.States), g.Rows(out, g.States, g.States)
}
