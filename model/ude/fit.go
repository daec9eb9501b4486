package ude

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/equation"
	"condp/numerics/kernels"
	"condp/numerics/random"
)

// Options are those of [Fit]. The zero value searches from the law's own starting values.
type Options struct {
	// Starts holds, for each environment, a value for each of the law's parameters;
	// a shared one takes their mean. The fit then descends from these alone.
	Starts [][]float64
	Logged []bool  // as in model.Equations
	Effort float64 // multiplies the budgets; 0 means 1
	Seed   uint64
}

// A Fitted is a law fitted to some environments. It serves one goroutine.
type Fitted struct {
	Inspector
	Codes     []model.Code       // of each environment, for queries
	Estimates [][]model.Estimate // of each environment, in the order of the law's parameters
	// Means holds the shared parameters, and the mean of each other one over the environments.
	Means []model.Estimate

	Lost int // the environments that could not be solved, which the rest leaves out
	// Misfit is the negative log-likelihood at the estimates, and Evidence the same with
	// all unknowns integrated out, under a prior on each parameter that is about as wide
	// as its size. Both are in nats, over all the values.
	Misfit, Evidence float64
	// Noise and Drifts are as in model.Misfit.
	Noise  []float64
	Drifts bool

	predictor *predictor
}

// Trained returns what a checkpoint needs: the model of the same law and these data, with these
// weights, predicts as f does.
func (f *Fitted) Trained() (data model.Summary, weights []float32) {
	return f.predictor.data, flat.Pack(f.predictor.parts()...)
}

// Work returns about the nanoseconds that f has spent in the solver, counted so as to be repeatable.
func (f *Fitted) Work() float64 { return f.predictor.work }

// Fit fits a law to all of each environment's trajectories, on the calling goroutine.
func Fit(law *equation.Law, envs [][]model.Trajectory, o Options) (*Fitted, error) {
	if o.Starts != nil && (len(o.Starts) != len(envs) || slices.ContainsFunc(o.Starts, func(start []float64) bool { return len(start) != len(law.Parameters) })) {
		return nil, fmt.Errorf("the starts must give %d parameters for each of %d environments", len(law.Parameters), len(envs))
	}
	var data model.Summary
	for _, env := range envs {
		summary := model.Summarise(model.Shape{Channels: len(law.Channels)}, env)
		if summary.Spans.Count == 0 {
			return nil, errors.New("an environment has no measurement")
		}
		data.Merge(summary)
	}
	if data.Gaps.Count == 0 {
		return nil, errors.New("no trajectory has measurements at two different times")
	}
	m, err := build(law, o.Logged, model.Settings{Effort: o.Effort}, data)
	if err != nil {
		return nil, err
	}
	f, sites, key := m.newFilter(), make([]site, len(envs)), random.NewKey(o.Seed, "weights")
	for i, env := range envs {
		sites[i] = m.newSite(env)
	}
	var best point
	if o.Starts != nil {
		best.belief = m.beliefFrom(sites, o.Starts, key)
	} else if best = f.search(m.searchSites(envs), key); !kernels.Finite(best.Loss) {
		return nil, errUnsolvable
	}
	if locals := m.place(sites); o.Starts != nil || !m.small() {
		d := m.newDescent(best.belief, 0, false, len(sites), locals)
		for !d.Done {
			m.advance(d, f.survey(sites, d))
		}
		if best = d.point; !kernels.Finite(best.Loss) {
			return nil, errUnsolvable
		}
	}
	return (&predictor{f, m.finish(best)}).report(sites, best), nil
}

// beliefFrom gives each site its starting values, and returns a belief at their mean.
func (m *ude) beliefFrom(sites []site, starts [][]float64, key random.Key) belief {
	b := m.newBelief(m.draw(key, 0))
	clear(b.global[:len(m.order)])
	for env, values := range starts {
		for i, k := range m.order {
			u := m.Axes[k].Coordinate(values[k])
			if b.global[i] += u / float64(len(starts)); i < m.own {
				sites[env].guess = append(sites[env].guess, u)
			}
		}
	}
	return b
}

func (p *predictor) report(sites []site, best point) *Fitted {
	var noise []float64
	for _, v := range p.variances {
		noise = append(noise, math.Sqrt(v))
	}
	out := &Fitted{Inspector: p, predictor: p, Noise: noise, Drifts: p.drift > 0, Evidence: best.Loss, Means: make([]model.Estimate, len(p.order))}
	for i, k := range p.order {
		value, slope := p.Axes[k].Value(p.global[i])
		out.Means[k] = model.Estimate{Name: p.Parameters[k].Name, Value: value, SD: math.Abs(slope) * math.Sqrt(p.factor.variance(p.globals, i)), Shared: i >= p.own}
		out.Evidence -= p.vagueness(i)
	}
	prior := p.population()
	for i := range sites {
		s := &sites[i]
		l := p.approach(s, best.locals[s.at:][:p.localSize(len(s.shots))], prior, nil)
		out.Codes, out.Estimates = append(out.Codes, p.posterior(l, prior)), append(out.Estimates, p.estimates(s, l))
		if !kernels.Finite(l.cost) {
			out.Lost++
			continue
		}
		out.Misfit += l.volume
		for c, squares := range l.squares {
			out.Misfit += (squares + l.counts[c]*math.Log(2*math.Pi)) / 2
		}
	}
	return out
}

// vagueness returns how many nats more global unknown i costs under the fit's vague prior than
// under one as wide as its size.
func (p *predictor) vagueness(i int) float64 {
	_, vague := p.prior(p.belief, i)
	told, size := max(1/p.factor.variance(p.globals, i)-vague, 0), max(p.parameterUnit(p.belief, i), 1)
	return (math.Log1p(told/vague) - math.Log1p(told*size*size)) / 2
}
