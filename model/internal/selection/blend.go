package selection

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/internal/goodness"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/stored"
)

// A Part is a predictor's place in a blend.
type Part struct {
	model.Predictor
	Share    float64
	CodeSize int
	// Bandless is true of a part whose mean needs no bands, so that a blend of it alone can spare them.
	Bandless bool
}

// A blend forecasts with a mixture of its parts. Its code is theirs, end to end.
type blend struct {
	data     model.Summary
	parts    []Part
	shares   []float64
	widths   []float64
	informed *stored.Informed
	reserve  *Part // nil if there is none
}

// Blend returns the mixture of some parts, of which the first has the greatest share. That one
// also judges the codes, and gives the residuals and the noise. widths multiply each channel's bands, unless informed has others.
// A last part with no share is a reserve, to which the others give way where they run away. It has no place in the code.
func Blend(data model.Summary, parts []Part, widths []float64, informed *stored.Informed) model.Predictor {
	b := &blend{data: data, parts: parts, widths: widths, informed: informed}
	if last := len(parts) - 1; last > 0 && parts[last].Share == 0 {
		b.parts, b.reserve = parts[:last], &parts[last]
	}
	for _, p := range b.parts {
		b.shares = append(b.shares, p.Share)
	}
	if _, ok := parts[0].Predictor.(model.Auditor); ok {
		return auditedBlend{b}
	}
	return b
}

type auditedBlend struct{ *blend }

func (b auditedBlend) Residuals(env []model.Trajectory, code model.Code) []model.Residual {
	return b.parts[0].Predictor.(model.Auditor).Residuals(b.allFor(0, env), *b.split(&code)[0])
}

// Simulate makes a blend a [goodness.Simulator] of its first part's population.
func (b *blend) Simulate(env []model.Trajectory, code model.Code, plan goodness.Plan) *goodness.Simulation {
	return chosen{Predictor: b.parts[0].Predictor}.Simulate(b.allFor(0, env), *b.split(&code)[0], plan)
}

// Fit has a likelihood only if there is one part.
func (b *blend) Fit() model.Fit {
	fit := chosen{Predictor: b.parts[0].Predictor}.Fit()
	if len(b.parts) > 1 {
		fit.Likelihood = nil
	}
	return fit
}

// split returns each part's share of a code. They are nil if that is.
func (b *blend) split(whole *model.Code) []*model.Code {
	codes, at := make([]*model.Code, len(b.parts)), 0
	for i := 0; i < len(codes) && whole != nil; i++ {
		size, all := b.parts[i].CodeSize, len(whole.Mean)
		codes[i] = &model.Code{Mean: whole.Mean[at:][:size]}
		if whole.Precision != nil {
			codes[i].Precision = dense.Clone(kernels.Dense(whole.Precision, all, all).Block(at, at, size, size)).Data
		}
		at += size
	}
	return codes
}

// join undoes split.
func join(codes []model.Code) (whole model.Code) {
	for _, c := range codes {
		whole.Mean = append(whole.Mean, c.Mean...)
	}
	precision, at := dense.New(len(whole.Mean), len(whole.Mean)), 0
	for _, c := range codes {
		size := len(c.Mean)
		if len(c.Precision) != size*size {
			return whole
		}
		dense.Add(precision.Block(at, at, size, size), 1, kernels.Dense(c.Precision, size, size))
		at += size
	}
	whole.Precision = precision.Data
	return whole
}

func (b *blend) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		var codes []model.Code
		for j, prior := range b.split(env.Prior) {
			own := b.parts[j].Adapt([]model.Evidence{{Trajectories: b.allFor(j, env.Trajectories), Covariates: env.Covariates, Prior: prior}})[0]
			codes = append(codes, own.Code)
			if j == 0 {
				adapted[i].Contradicts = own.Contradicts
			}
		}
		adapted[i].Code = join(codes)
	}
	return adapted
}

func (b *blend) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	for i, q := range queries {
		if q.MeanOnly {
			q.Draws = 0
		}
		if only := b.parts[0]; q.MeanOnly && only.Bandless && len(b.parts) == 1 && b.reserve == nil {
			q.Context = b.oneFor(0, q.Context)
			forecasts[i] = only.Forecast([]model.Query{q})[0]
			continue
		}
		var each []model.Forecast
		q.Widening = stat.GeometricMean(b.widthsFor(q.Context), nil) - 1
		for j, code := range b.split(q.Code) {
			own := q
			own.Context, own.Code, own.MeanOnly = b.oneFor(j, q.Context), code, false // as the bands set the shares
			each = append(each, b.parts[j].Forecast([]model.Query{own})[0])
		}
		forecasts[i] = b.mix(q, each)
	}
	return forecasts
}

// mix returns the mixture of the parts' forecasts.
func (b *blend) mix(q model.Query, each []model.Forecast) model.Forecast {
	channels := len(b.data.Channels)
	f, widths := model.FailedForecast(q, channels), b.widthsFor(q.Context)
	for _, own := range each {
		f.Control = append(f.Control, own.Control...)
	}
	for c := range channels {
		f.Support = append(f.Support, b.support(c, each))
	}
	gaveWay := false
	reserve := sync.OnceValue(func() model.Forecast {
		gaveWay = true
		return b.fallBack(q)
	})
	for k := range q.Times {
		f.Status[k] = min(each[0].Status[k], model.Extrapolated)
		for c, values := range b.data.Channels {
			i := k*channels + c
			g := mix(b.shares, guessesOf(each, i))
			if span := values.Max - values.Min; b.reserve != nil && !(g.variance() <= span*span) {
				g, f.Status[k] = giveWay(g, guessOf(reserve(), i), span), max(f.Status[k], model.Extrapolated)
			}
			f.Mean[i] = g.Mean
			if !q.MeanOnly {
				f.SD[i], f.StateSD[i] = widths[c]*math.Sqrt(g.variance()), widths[c]*math.Sqrt(g.State)
			}
			if !kernels.Finite(g.Mean) {
				f.Status[k] = model.Failed
			} else if values.Far(g.Mean) {
				f.Status[k] = max(f.Status[k], model.Extrapolated)
			}
			if f.Support[c] == model.LogNormal && g.Mean <= 0 {
				f.Support[c] = model.NonNegative
			}
		}
	}
	if q.Draws > 0 && !gaveWay {
		b.draw(q, each, &f)
	}
	return f
}

func (b *blend) widthsFor(context model.Trajectory) []float64 {
	in := b.informed
	if in == nil {
		return b.widths
	}
	share := min(max((timesOf(context)-in.From)/(in.To-in.From), 0), 1)
	return dense.Moved(b.widths, share, dense.Moved(in.BandFactors, -1, b.widths))
}

// fallBack returns the reserve's forecast, under a code that is tuned on the context alone.
func (b *blend) fallBack(q model.Query) model.Forecast {
	context, code := b.tuneReserve(q.Context)
	return b.reserve.Forecast([]model.Query{{Context: context, Times: q.Times, Code: &code, Tuned: true, Exact: q.Exact}})[0]
}

func guessesOf(each []model.Forecast, i int) func(part int) guess {
	return func(part int) guess { return guessOf(each[part], i) }
}

// support returns the narrowest one of a channel on which over half of the shares agree.
func (b *blend) support(c int, each []model.Forecast) model.Support {
	for support := model.LogNormal; support > model.Real; support-- {
		share := 0.0
		for j, own := range each {
			if own.Support != nil && own.Support[c] >= support {
				share += b.shares[j]
			}
		}
		if share > 0.5 {
			return support
		}
	}
	return model.Real
}

// draw gives f joint draws, each of which is one part's. Parts count by the least that they do at any time. It gives none if a part that counts has none.
func (b *blend) draw(q model.Query, each []model.Forecast, f *model.Forecast) {
	shares := slices.Clone(b.shares)
	for i := range f.Mean {
		weigh(b.shares, guessesOf(each, i), func(j int, share float64) { shares[j] = min(shares[j], share) })
	}
	if floats.Sum(shares) == 0 {
		shares = b.shares
	}
	for j, own := range each {
		if shares[j] > 0 && own.Draws == nil {
			return
		}
	}
	bounds := floats.CumSum(make([]float64, len(shares)), shares)
	for s := range q.Draws {
		// The key is the environment's, so its trajectories share a part.
		j, _ := slices.BinarySearch(bounds, (1-q.Key.With("part").At(q.FirstDraw+s).Rand().Float64())*bounds[len(bounds)-1])
		f.Draws = append(f.Draws, each[j].Draws[s])
		if each[j].Paths != nil {
			f.Paths = append(f.Paths, each[j].Paths[s])
		}
	}
	for c, width := range b.widthsFor(q.Context) {
		if errors := each[floats.MaxIdx(shares)].Errors; errors != nil {
			f.Errors = append(f.Errors, model.Noise{Kind: errors[c].Kind, Additive: width * errors[c].Additive, Proportional: width * errors[c].Proportional})
		}
	}
}
