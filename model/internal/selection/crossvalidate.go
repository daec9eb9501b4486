package selection

import (
	"errors"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/internal/pool"
	"condp/model"
	"condp/model/internal/flat"
)

var errUnmeasured = errors.New("no environment in the training sample has a measurement; leave out those that have none")

// An entry is how a form did.
type entry struct {
	Form          int
	Fitted, Tried bool
	Standing      model.Candidate
	Weights       []float32 // nil unless it is a candidate that could be fitted
	Cost          float64   // as in [Fit]
	Guesses       []guess   // of the targets
}

// A report is a shard's part of a round.
type report struct {
	Targets []target
	Values  int // of the sample
	Entries []entry
}

// crossValidation is the task of the sizing stage. Its memo is its [progress].
type crossValidation struct{ *selector }

// Begin takes up the cross-validation that waited for the pretrained model, if there is one.
func (c crossValidation) Begin(p *model.Params) {
	now := c.verdict(p.Weights).Pending
	if now == nil {
		now = c.newProgress()
	}
	c.plan(now)
	p.Memo = flat.Encode(now)
}

func (c crossValidation) Bind(windows []model.Window) model.Worker { return c.newValidator(windows) }

func (m *selector) newValidator(windows []model.Window) validator {
	v := validator{selector: m, fits: make([]*Fit, len(m.Candidates))}
	v.sample, v.judges = m.sample(windows)
	if v.sample.Environments != nil {
		v.replica = windows[0].Replica
	}
	return v
}

// A validator is a shard that holds the sample.
type validator struct {
	*selector
	sample, judges *Sample
	replica        model.Replica
	fits           []*Fit // of each candidate that it has fitted, as a later round may try that
}

func (v validator) folds() []fold {
	return thin(newFolds(v.sample, v.judges), v.effort, IsWide(v.data))
}

func (v validator) Survey(p model.Params) (s model.Survey) {
	if v.sample.Environments == nil {
		return s
	}
	now, _ := flat.Decode[progress](p.Memo)
	v.sample.Simplest = now.Entries[0].Weights
	folds := v.folds()
	r := report{Targets: v.targets(folds)}
	for _, t := range slices.Concat(v.sample.Environments...) {
		r.Values += measured(t.Values)
	}
	own := lo.Filter(now.Due, func(form, _ int) bool { return form%v.replica.Of == v.replica.Number })
	r.Entries = make([]entry, len(own))
	pool.Spread(len(own), func(i int) {
		if now.Trying {
			r.Entries[i] = v.try(own[i], folds, p.Weights)
		} else {
			r.Entries[i] = v.fit(own[i])
		}
	})
	for i := 0; i < len(own) && now.Trying; i++ {
		if score := v.score(r.Targets, blind, r.Entries[i].guess); kernels.Finite(score) {
			s.HeldOut.Add(model.Tally{Sum: score, Count: 1})
		}
	}
	s.List = flat.Converted[float64](flat.Encode(r))
	return s
}

// fit returns the entry of a candidate that has yet to be tried.
func (v validator) fit(form int) entry {
	if v.fits[form] == nil {
		v.fits[form] = new(v.Candidates[form].Fit(v.sample))
	}
	fit := v.fits[form]
	e := entry{Form: form, Fitted: true, Standing: v.forms[form].Describe(fit.Weights), Weights: fit.Weights, Cost: fit.Cost}
	e.Standing.Error = math.NaN()
	return e
}

// try gives a form the trials.
func (v validator) try(form int, folds []fold, weights []float32) entry {
	e := entry{Form: form}
	var fitPart func([][]model.Trajectory) model.Predictor
	var described []float32
	switch {
	case form < len(v.Candidates):
		e = v.fit(form)
		fitPart = v.fits[form].Part
	case form == len(v.Candidates) && v.Learner != nil:
		fitPart = func([][]model.Trajectory) model.Predictor {
			return v.Learner.Predictor(weights[v.learnerAt:v.verdictAt])
		}
	case form == v.seriesForm():
		fitPart = func(envs [][]model.Trajectory) model.Predictor {
			described = v.Series.Fit(slices.Concat(envs...), true)
			return v.Series.Predictor(described)
		}
	case !math.IsNaN(float64(weights[0])):
		fitPart = func([][]model.Trajectory) model.Predictor { return v.Pretrained.Predictor(weights[:v.learnerAt]) }
	}
	for _, f := range folds {
		var p model.Predictor
		if fitPart != nil {
			p = fitPart(f.training)
		}
		e.Guesses = append(e.Guesses, attempt(p, f.trials)...)
	}
	if !e.Fitted {
		e.Standing = v.forms[form].Describe(described)
	}
	e.Tried = true
	return e
}

func (e entry) guess(target int) guess {
	if !e.Tried {
		return noGuess
	}
	return e.Guesses[target]
}

func (c crossValidation) Revise(p *model.Params, reports []float64) (done bool, err error) {
	if len(reports) == 0 {
		return true, errUnmeasured
	}
	now, _ := flat.Decode[*progress](p.Memo)
	for rest := flat.Converted[float32](reports); len(rest) > 0; {
		var r report
		r, rest = flat.Decode[report](rest)
		now.Targets, now.Values = r.Targets, r.Values
		for _, e := range r.Entries {
			now.Entries[e.Form] = e
		}
	}
	for !c.plan(now) {
		v, decided, err := c.decide(now.Targets, now.Entries, p.Weights)
		if !decided && now.Reach < len(c.Candidates) {
			c.extend(now)
			continue
		}
		if now.Waiting && c.pretrainedMayLead(now) {
			now.Waiting = false
			v, err = verdict{Pending: now}, nil
		}
		p.Weights, p.Memo = append(p.Weights[:c.verdictAt], flat.Encode(v)...), nil
		return true, err
	}
	p.Memo = flat.Encode(now)
	return false, nil
}
