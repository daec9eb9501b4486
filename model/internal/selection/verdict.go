package selection

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/stored"
)

var errUnsolvable = errors.New("no candidate has a solution that follows the data; look for wrong units or stray huge values")

// margin returns the factor by which a pretrained model must win, as it was trained on the trials' targets.
// Its weights remember few values better than many, and codes as long as the environments are many
// remember each of them. With one or two environments no candidate learns how they vary either.
func (m *selector) margin() float64 {
	const perValue, fewestEnvironments = 4, 3
	handicap := perValue / math.Sqrt(float64(m.data.Values()))
	if envs := m.data.Environments; envs >= fewestEnvironments {
		handicap += float64(m.pretrained.CodeSize()) / float64(envs)
	}
	return math.Exp(handicap)
}

// A verdict is the outcome of the cross-validation.
type verdict struct {
	Standings []model.Candidate // of each form
	Members   []member          // the greatest share first; none if the pretrained model stays
	Widths    []float64         // multiply each channel's bands
}

// A member is a candidate that has a share.
type member struct {
	Form    int
	Weights []float32
}

func (m *selector) decide(targets []target, entries []entry) (v verdict, err error) {
	first := blind
	if m.pretrained != nil {
		first = early // it needs a measurement to start from
	}
	for _, e := range entries {
		e.Standing.Error = m.score(targets, first, e.guess)
		v.Standings = append(v.Standings, e.Standing)
	}
	shares, theirs := m.stack(targets, entries), float64(worstError)
	if shares != nil {
		theirs = m.score(targets, first, mixture(entries, shares))
	}
	if last := &v.Standings[len(entries)-1]; m.pretrained != nil && last.Error*m.margin() < theirs {
		last.Share = 1
		return v, nil
	}
	if shares == nil {
		return v, errUnsolvable
	}
	v.Widths = m.calibrate(targets, mixture(entries, shares))
	for form, share := range shares {
		if share > 0 {
			v.Standings[form].Share, v.Members = share, append(v.Members, member{form, entries[form].Weights})
		}
	}
	slices.SortStableFunc(v.Members, func(a, b member) int { return cmp.Compare(shares[b.Form], shares[a.Form]) })
	return v, nil
}

// verdict returns the one in some weights, which is zero if they have none.
func (m *selector) verdict(weights []float32) (v verdict) {
	if len(weights) > m.first {
		v, _ = flat.Decode[verdict](weights[m.first:])
	}
	return v
}

// standings returns the verdict's in the form that is stored, with the members as they are after any refit.
func (m *selector) standings(v verdict) (all []stored.Candidate) {
	for _, member := range v.Members {
		now, then := m.forms[member.Form].Describe(member.Weights), &v.Standings[member.Form]
		then.CodeSize, then.Freedom = now.CodeSize, now.Freedom
	}
	for _, c := range v.Standings {
		all = append(all, stored.Candidate{
			Terms: c.Terms, Hidden: c.Hidden, Wiring: c.Wiring, CodeSize: c.CodeSize, Weights: c.Weights,
			Freedom: stored.Figure(c.Freedom), Error: stored.Figure(c.Error), Share: c.Share,
		})
	}
	return all
}

func (m *selector) Predictor(weights []float32) model.Predictor {
	v := m.verdict(weights)
	standings := m.standings(v)
	switch {
	case standings == nil:
		return m.pretrained.Predictor(weights)
	case v.Members == nil:
		return Chosen(m.pretrained.Predictor(weights[:m.first]), standings)
	}
	var parts []Part
	for _, member := range v.Members {
		standing := standings[member.Form]
		parts = append(parts, Part{m.forms[member.Form].Predictor(member.Weights), standing.Share, standing.CodeSize})
	}
	return Chosen(Blend(m.data, parts, v.Widths), standings)
}

// Record describes the winner: the pretrained model, or else a mixture in its place.
func (m *selector) Record(t *model.Trained, weights []float32) {
	v := m.verdict(weights)
	t.Description.Candidates = m.standings(v)
	if v.Members == nil {
		m.pretrained.Record(t, weights[:m.first])
		return
	}
	t.Description.Units, t.Description.Mixture, t.Arrays = nil, &stored.Mixture{BandFactors: v.Widths}, map[string]model.Array{}
	for i, member := range v.Members {
		m.forms[member.Form].Record(t, member.Weights)
		t.Description.Mixture.Members[i].Share = v.Standings[member.Form].Share
	}
}
