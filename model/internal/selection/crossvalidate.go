package selection

import (
	"errors"
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/flat"
)

// formsInRound is how many forms a round tries, each on one of the first shards.
const formsInRound = 4

var errUnmeasured = errors.New("no environment in the training sample has a measurement; leave out those that have none")

// An entry is how a form did.
type entry struct {
	Form     int
	Standing model.Candidate
	Weights  []float32 // nil for a pretrained model, and for a candidate that could not be fitted
	Guesses  []guess   // of the targets
}

// A report is a shard's part of a round.
type report struct {
	Targets []target
	Entries []entry
}

// crossValidation is the task of the sizing stage. Its memo holds how many forms are done, and then the reports.
type crossValidation struct{ *selector }

func (c crossValidation) Begin(p *model.Params) { p.Memo = []float32{0} }

func (c crossValidation) unrivalled(weights []float32) bool {
	return c.pretrained != nil && c.pretrained.Unrivalled(weights)
}

func (c crossValidation) Bind(windows []model.Window) model.Worker {
	size := c.sampleSize()
	windows = slices.DeleteFunc(slices.Clone(windows), func(w model.Window) bool { return w.Index >= size.environments })
	v := validator{crossValidation: c, sample: &Sample{Notes: map[string]string{}}}
	if len(windows) > 0 {
		v.replica = windows[0].Replica
		v.sample.Environments, v.sample.Numbers = sampling.Environments(windows)
	}
	return v
}

// A validator is a shard that holds the sample.
type validator struct {
	crossValidation
	sample  *Sample
	replica model.Replica
}

func (v validator) Survey(p model.Params) (s model.Survey) {
	if v.sample.Environments == nil || v.unrivalled(p.Weights) {
		return s
	}
	first, folds := int(p.Memo[0]), newFolds(v.sample.Environments, v.effort)
	r := report{Targets: v.targets(folds)}
	for form := first + v.replica.Number; form < min(first+formsInRound, len(v.forms)); form += v.replica.Of {
		e := v.try(form, folds, p.Weights)
		r.Entries = append(r.Entries, e)
		if score := v.score(r.Targets, blind, e.guess); kernels.Finite(score) {
			s.HeldOut.Add(model.Tally{Sum: score, Count: 1})
		}
	}
	s.List = flat.Converted[float64](flat.Encode(r))
	return s
}

// try fits a form, and gives it the trials. A pretrained model has seen their targets.
func (v validator) try(form int, folds []fold, pretrained []float32) entry {
	e := entry{Form: form}
	var fitPart func([][]model.Trajectory) model.Predictor
	switch {
	case form < len(v.candidates):
		e.Weights, fitPart = v.candidates[form].Fit(v.sample)
	case !math.IsNaN(float64(pretrained[0])):
		fitPart = func([][]model.Trajectory) model.Predictor { return v.pretrained.Predictor(pretrained) }
	}
	e.Standing = v.forms[form].Describe(e.Weights)
	for _, f := range folds {
		var p model.Predictor
		if fitPart != nil {
			p = fitPart(f.training)
		}
		e.Guesses = append(e.Guesses, attempt(p, f.trials)...)
	}
	return e
}

func (e entry) guess(target int) guess { return e.Guesses[target] }

func (c crossValidation) Revise(p *model.Params, reports []float64) (done bool, err error) {
	if c.unrivalled(p.Weights) {
		return true, nil
	}
	if len(reports) == 0 {
		return true, errUnmeasured
	}
	p.Memo = append(p.Memo, flat.Converted[float32](reports)...)
	p.Memo[0] += formsInRound
	if int(p.Memo[0]) < len(c.forms) {
		return false, nil
	}
	var r report
	entries := make([]entry, len(c.forms))
	for rest := p.Memo[1:]; len(rest) > 0; {
		r, rest = flat.Decode[report](rest)
		for _, e := range r.Entries {
			entries[e.Form] = e
		}
	}
	v, err := c.decide(r.Targets, entries)
	p.Weights = append(p.Weights, flat.Encode(v)...)
	return true, err
}
