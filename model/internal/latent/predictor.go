package latent

import (
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/model"
	"condp/model/internal/selection"
	"condp/model/internal/timeline"
)

// predictorLanes fills the vector units.
const predictorLanes = 16

type predictor struct {
	*graph[float32]
	weights []float32
}

// Predictor binds trained weights.
func (f *Field) Predictor(weights []float32) model.Predictor {
	return &predictor{newGraph[float32](f), weights}
}

// path returns that of a trajectory with all its values shown, and some questions.
func (p *predictor) path(t model.Trajectory, questions []float64) path {
	const mostSteps = 1 << 18 // beside those that events take
	line := p.convention.Forward(t, t.Origin(), questions)
	shown := lo.Map(line.Events, func(e timeline.Event, _ int) bool { return e.Kind == timeline.Measurement })
	return newPath(path{past: t.Past}, &line, 0, shown, len(shown)+mostSteps)
}

// solve follows some paths, each under its code.
func (p *predictor) solve(paths []path, codes []*model.Code, see func(lane int, t *tick, of func(channel int) belief)) {
	p.begin(p.weights, nil)
	p.open(paths, p.given(codes))
	p.resume(codes)
	p.follow(see)
}

// An audit is what reading an environment's trajectories finds.
type audit struct {
	sums      []float64 // of their opinions
	residuals []model.Residual
	cost      float64 // their negative log-likelihood
}

// audit reads an environment under a code, which may be nil.
func (p *predictor) audit(env []model.Trajectory, under *model.Code) (a audit) {
	a.sums = p.sumsOf(nil)
	for first := 0; first < len(env); first += predictorLanes {
		var paths []path
		for _, t := range env[first:min(first+predictorLanes, len(env))] {
			paths = append(paths, p.path(t, nil))
		}
		each := make([][]model.Residual, len(paths))
		p.solve(paths, slices.Repeat([]*model.Code{under}, len(paths)), func(lane int, t *tick, of func(int) belief) {
			for _, e := range t.events {
				if e.Kind != timeline.Measurement {
					continue
				}
				b, scale := of(e.Index), p.Channels[e.Index]
				sd := math.Sqrt(b.state + b.noise)
				r := model.Residual{Trajectory: first + lane, Channel: e.Index, Predicted: scale.Zero + scale.Size*b.mean, Z: (e.Value - b.mean) / sd}
				each[lane], a.cost = append(each[lane], r), a.cost+min(r.Z*r.Z, wild*wild)/2+math.Log(sd)
			}
		})
		a.residuals = append(a.residuals, slices.Concat(each...)...)
		if p.CodeSize > 0 {
			o := p.opine()
			for i, v := range p.Value(p.Stack(o.values, o.weights)) {
				a.sums[i/len(paths)] += float64(v)
			}
		}
	}
	return a
}

// Adapt reads each trajectory once, and changes only the code.
func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	const allowance = 10 // nats
	adapted := make([]model.Adapted, len(envs))
	for i := 0; i < len(envs) && p.CodeSize > 0; i++ {
		env := slices.DeleteFunc(slices.Clone(envs[i].Trajectories), func(t model.Trajectory) bool { return t.Past != nil && !p.sound(t.Past) })
		own, prior := p.audit(env, nil), envs[i].Prior
		floats.Add(own.sums, p.sumsOf(prior))
		if prior != nil {
			floats.Sub(own.sums, p.outdated(env))
		}
		adapted[i].Code = p.codeOf(own.sums)
		adapted[i].Contradicts = prior != nil && selection.Contradicts(p.audit(env, prior).cost, own.cost, allowance)
	}
	return adapted
}

// Residuals makes the predictor a [model.Auditor]. It leaves the code out, as that has seen the later values.
func (p *predictor) Residuals(env []model.Trajectory, _ model.Code) []model.Residual {
	residuals := p.audit(env, nil).residuals
	rest := residuals
	for _, t := range env {
		for at, v := range t.Values {
			if len(rest) > 0 && !math.IsNaN(v) {
				rest[0].Time, rest[0].Value, rest = t.Times[at/len(p.Channels)], v, rest[1:]
			}
		}
	}
	return residuals
}

// Fit makes the predictor a [model.Critic].
func (p *predictor) Fit() model.Fit {
	fit := model.Fit{ProcessNoise: true}
	for c, logSD := range p.noise.Of(p.weights) {
		sd := max(math.Exp(float64(logSD)), math.Sqrt(float64(p.floors.Of(p.weights)[c])))
		fit.Noise = append(fit.Noise, model.Noise{Kind: "additive", Additive: p.Channels[c].Size * sd})
	}
	return fit
}
