package selection

import (
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/flat"
)

// A retrial is the task that judges a form again, after another training without the targets that judge it.
type retrial struct {
	*selector
	form int
}

func (retrial) Begin(*model.Params) {}

func (r retrial) Bind(windows []model.Window) model.Worker {
	return retrier{r.newValidator(windows), r.form}
}

type retrier struct {
	validator
	form int
}

func (r retrier) Survey(p model.Params) model.Survey {
	if r.sample.Environments == nil || r.replica.Number > 0 {
		return model.Survey{}
	}
	folds := r.folds()
	return model.Survey{List: []float64{r.unseenScore(r.targets(folds), r.try(r.form, folds, p.Weights).guess)}}
}

func (r retrial) Revise(p *model.Params, score []float64) (bool, error) {
	v := r.verdict(p.Weights)
	lead, margin := score[0]/v.Rival.Unseen, appealMargin
	if kernels.Finite(lead) {
		v.Standings[r.form].Error = lead * v.Rival.All
	}
	learner := r.Learner != nil && r.form == len(r.Candidates)
	if !learner {
		copy(p.Weights, v.Retrial) // which it learnt from all the data
		v.Retrial, margin = nil, 1
	}
	if lead < margin || learner && v.Learnt {
		v.award(r.form)
		v.Learnt, v.Rival = learner, rival{score[0], v.Standings[r.form].Error}
	}
	p.Weights = append(p.Weights[:r.verdictAt], flat.Encode(v)...)
	return true, nil
}
