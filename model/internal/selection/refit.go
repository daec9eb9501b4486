package selection

import (
	"slices"

	"condp/model"
	"condp/model/internal/flat"
)

// refit is the task that takes each member of the blend in turn from the sample to all the environments.
// Its memo is the number of that member's form, and then the memo of the form's own task.
type refit struct{ *selector }

func (r refit) task(form int) model.Task {
	task, _ := r.Candidates[form].Refit(r.sampleSize().refitted)
	return task
}

func (r refit) Begin(p *model.Params) { r.beginMember(p, r.verdict(p.Weights).Members) }

// beginMember begins the first of some members, if there is one.
func (r refit) beginMember(p *model.Params, members []member) {
	p.Memo = nil
	if len(members) > 0 {
		own := model.Params{Weights: members[0].Weights}
		r.task(members[0].Form).Begin(&own)
		p.Memo = append([]float32{float32(members[0].Form)}, own.Memo...)
	}
}

func (r refit) Revise(p *model.Params, sums []float64) (done bool, err error) {
	form, own := int(p.Memo[0]), model.Params{Memo: p.Memo[1:]}
	if done, err = r.task(form).Revise(&own, sums); err != nil || !done {
		p.Memo = append(p.Memo[:1], own.Memo...)
		return false, err
	}
	v := r.verdict(p.Weights)
	at := slices.IndexFunc(v.Members, func(m member) bool { return m.Form == form })
	v.Members[at].Weights = own.Weights
	p.Weights = append(p.Weights[:r.verdictAt], flat.Encode(v)...)
	r.beginMember(p, v.Members[at+1:])
	return len(p.Memo) == 0, nil
}

func (r refit) Bind(windows []model.Window) model.Worker {
	size := r.sampleSize()
	return &refitter{refit: r, windows: r.trimmed(owned(windows), 0, size.refitted, size.values)}
}

type refitter struct {
	refit
	windows []model.Window
	form    int // of the worker
	worker  model.Worker
}

func (r *refitter) Survey(p model.Params) model.Survey {
	if form := int(p.Memo[0]); r.worker == nil || form != r.form {
		r.form, r.worker = form, r.task(form).Bind(r.windows)
	}
	return r.worker.Survey(model.Params{Memo: p.Memo[1:]})
}
