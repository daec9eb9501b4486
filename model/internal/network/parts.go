package network

import (
	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/internal/pool"
	"condp/model"
	"condp/model/internal/flat"
)

// Parts sums a gradient over the parts of a batch, which idle cores share. G is what records a part.
type Parts[G any] struct {
	graphs   *pool.Team[G]
	from, to int // of the weights that have a gradient
	losses   []float64
	grads    []model.Params // of each part but the first
}

// NewParts returns those of a loss whose gradient is zero but for the codes, and the weights from one up to another.
func NewParts[G any](from, to int, newGraph func() G) *Parts[G] {
	return &Parts[G]{graphs: pool.NewTeam(newGraph), from: from, to: to}
}

// Sum returns the sum of the losses of n parts, and adds their gradients to grad, both in order.
// loss returns that of part i, and adds its gradient to what it is given. If grad is empty, so is that.
func (p *Parts[G]) Sum(grad model.Params, n int, loss func(g G, i int, grad model.Params) float64) float64 {
	p.losses = flat.Resized(p.losses, n)
	for grad.Weights != nil && len(p.grads) < n-1 {
		p.grads = append(p.grads, model.Params{Weights: make([]float32, len(grad.Weights)), Codes: make([]float32, len(grad.Codes))})
	}
	p.graphs.Spread(n, func(g G, i int) {
		own := grad
		if i > 0 && grad.Weights != nil {
			own = p.grads[i-1]
			clear(own.Weights[p.from:p.to])
			clear(own.Codes)
		}
		p.losses[i] = loss(g, i, own)
	})
	for i := 1; i < n && grad.Weights != nil; i++ {
		kernels.AddScaled(grad.Weights[p.from:p.to], 1, p.grads[i-1].Weights[p.from:])
		kernels.AddScaled(grad.Codes, 1, p.grads[i-1].Codes)
	}
	return lo.Sum(p.losses)
}
