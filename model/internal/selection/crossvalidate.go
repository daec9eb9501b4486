package selection

import (
	"errors"
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/flat"
)

// candidatesInRound is how many a round tries, each on one of the first shards. The first round also tries the other forms, which are trained.
const candidatesInRound = 4

var errUnmeasured = errors.New("no environment in the training sample has a measurement; leave out those that have none")

// An entry is how a form did.
type entry struct {
	Form     int
	Standing model.Candidate
	Weights  []float32 // nil unless it is a candidate that could be fitted
	Guesses  []guess   // of the targets; nil if it was not tried
}

// A report is a shard's part of a round.
type report struct {
	Targets []target
	Entries []entry
}

// crossValidation is the task of the sizing stage. Its memo holds how many candidates are done, and then the reports.
type crossValidation struct{ *selector }

func (c crossValidation) Begin(p *model.Params) { p.Memo = []float32{0} }

func (c crossValidation) Bind(windows []model.Window) model.Worker { return c.newValidator(windows) }

func (m *selector) newValidator(windows []model.Window) validator {
	v := validator{selector: m}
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
}

func (v validator) folds() []fold {
	return thin(newFolds(v.sample, v.judges), v.effort, IsWide(v.data))
}

func (v validator) Survey(p model.Params) (s model.Survey) {
	if v.sample.Environments == nil {
		return s
	}
	first, folds := int(p.Memo[0]), v.folds()
	r := report{Targets: v.targets(folds)}
	for form := v.replica.Number; form < len(v.forms); form += v.replica.Of {
		if turn := form - form%candidatesInRound; form < len(v.Candidates) && turn != first || form >= len(v.Candidates) && first > 0 {
			continue
		}
		e := v.try(form, folds, p.Weights)
		r.Entries = append(r.Entries, e)
		if score := v.score(r.Targets, blind, e.guess); kernels.Finite(score) {
			s.HeldOut.Add(model.Tally{Sum: score, Count: 1})
		}
	}
	s.List = flat.Converted[float64](flat.Encode(r))
	return s
}

// try fits a form, and gives it the trials.
func (v validator) try(form int, folds []fold, weights []float32) entry {
	e := entry{Form: form}
	var fitPart func([][]model.Trajectory) model.Predictor
	var described []float32
	switch {
	case form < len(v.Candidates):
		e.Weights, fitPart = v.Candidates[form].Fit(v.sample)
		described = e.Weights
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
	e.Standing = v.forms[form].Describe(described)
	return e
}

func (e entry) guess(target int) guess {
	if e.Guesses == nil {
		return noGuess
	}
	return e.Guesses[target]
}

func (c crossValidation) Revise(p *model.Params, reports []float64) (done bool, err error) {
	if len(reports) == 0 {
		return true, errUnmeasured
	}
	p.Memo = append(p.Memo, flat.Converted[float32](reports)...)
	p.Memo[0] += candidatesInRound
	untried := int(p.Memo[0]) < len(c.Candidates)
	if untried && c.Learner == nil && c.Pretrained == nil && c.Series == nil && !IsWide(c.data) { // as only those can end the trials early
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
	v, decided, err := c.decide(r.Targets, entries, p.Weights)
	if untried && !decided {
		return false, nil
	}
	p.Weights = append(p.Weights[:c.verdictAt], flat.Encode(v)...)
	return true, err
}
