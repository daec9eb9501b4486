package selection

import (
	"slices"

	"condp/model"
	"condp/numerics/random"
)

// A confined task is one form's, and sees only its part of the selector's weights.
type confined struct {
	task     model.Task
	from, to int
	prepare  func(p *model.Params) // unless nil, it comes before the task's Begin, and sees all the weights
}

func (c confined) own(p model.Params) model.Params {
	p.Weights = p.Weights[c.from:c.to:c.to]
	return p
}

// change lets a function change the task's part of p.
func (c confined) change(p *model.Params, do func(own *model.Params)) {
	own := c.own(*p)
	do(&own)
	copy(p.Weights[c.from:c.to], own.Weights)
	p.Codes, p.Memo = own.Codes, own.Memo
}

func (c confined) Begin(p *model.Params) {
	p.Weights = slices.Concat(p.Weights, make([]float32, max(c.to-len(p.Weights), 0)))
	if c.prepare != nil {
		c.prepare(p)
	}
	c.change(p, c.task.Begin)
}

func (c confined) Revise(p *model.Params, sums []float64) (done bool, err error) {
	c.change(p, func(own *model.Params) { done, err = c.task.Revise(own, sums) })
	return done, err
}

func (c confined) Bind(windows []model.Window) model.Worker {
	return confinedWorker{c, c.task.Bind(windows)}
}

type confinedWorker struct {
	confined
	worker model.Worker
}

func (w confinedWorker) Survey(p model.Params) model.Survey { return w.worker.Survey(w.own(p)) }

func (w confinedWorker) Prepare(p, rates, decays model.Params, key random.Key) {
	w.worker.(model.Descender).Prepare(w.own(p), w.own(rates), w.own(decays), key)
}

func (w confinedWorker) Gradient(grad, p model.Params, key random.Key, progress float64) float64 {
	return w.worker.(model.Descender).Gradient(w.own(grad), w.own(p), key, progress)
}
