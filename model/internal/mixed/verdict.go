package mixed

import (
	"cmp"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/selection"
	"condp/model/internal/stored"
)

// margin returns the factor by which the incumbent must win, as it was trained on the trials' targets.
// Its weights remember few values better than many, and codes as long as the environments are many
// remember each of them. With one or two environments no form learns how they vary either.
func (m *sizer) margin() float64 {
	const perValue, fewestEnvironments = 4, 3
	handicap := perValue / math.Sqrt(float64(m.data.Values()))
	if envs := m.data.Environments; envs >= fewestEnvironments {
		handicap += float64(m.incumbent.CodeSize()) / float64(envs)
	}
	return math.Exp(handicap)
}

// A standing is what is kept of each contestant.
type standing struct{ codeSize, freedom, score, share float64 }

// A verdict is the outcome of the contest.
type verdict struct {
	standings []standing
	widths    []float64
	members   []*member // of each contestant; nil unless it is a form with a share
}

func (m *sizer) decide(targets []target, entries []entry) (verdict, error) {
	v := verdict{standings: make([]standing, len(entries)), members: make([]*member, len(entries)), widths: make([]float64, len(m.channels))}
	first := blind
	if m.incumbent != nil {
		first = early // it needs a measurement to start from
	}
	for i, e := range entries {
		if v.standings[i].score = m.score(targets, first, func(target int) guess { return e.guesses[target] }); e.member != nil {
			v.standings[i].codeSize, v.standings[i].freedom = float64(e.member.codeSize), e.member.freedom
		}
	}
	shares, theirs := m.stack(targets, entries), float64(worstError)
	if shares != nil {
		theirs = m.score(targets, first, mixture(entries, shares))
	}
	if last := &v.standings[len(entries)-1]; m.incumbent != nil && last.score*m.margin() < theirs {
		last.share = 1
		return v, nil
	}
	if shares == nil {
		return v, errUnsolvable
	}
	v.widths = m.calibrate(targets, mixture(entries, shares))
	for i, share := range shares {
		if v.standings[i].share = share; share > 0 {
			v.members[i] = entries[i].member
		}
	}
	return v, nil
}

// candidates returns the standings in the form that is stored.
func (m *sizer) candidates(v verdict) (all []stored.Candidate) {
	for i, s := range v.standings {
		var c model.Candidate
		if i < len(m.forms) {
			f := m.forms[i]
			c = model.Candidate{Terms: f.family.String(), Hidden: f.hidden, CodeSize: int(s.codeSize), Weights: f.weights, Freedom: s.freedom}
			if f.hidden > 0 {
				c.Wiring = f.wiring.String()
			}
		} else {
			c = m.incumbent.Describe()
		}
		all = append(all, stored.Candidate{
			Terms: c.Terms, Hidden: c.Hidden, Wiring: c.Wiring, CodeSize: c.CodeSize, Weights: c.Weights,
			Freedom: stored.Figure(c.Freedom), Error: stored.Figure(s.score), Share: s.share,
		})
	}
	return all
}

// winner returns the mixture of the forms that have a share, or nil if the incumbent stayed.
func (m *sizer) winner(v verdict) *ensemble {
	var chosen []int
	for i, member := range v.members {
		if member != nil {
			chosen = append(chosen, i)
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	slices.SortStableFunc(chosen, func(i, j int) int { return cmp.Compare(v.standings[j].share, v.standings[i].share) })
	var members []*member
	var shares []float64
	for _, i := range chosen {
		members, shares = append(members, v.members[i]), append(shares, v.standings[i].share)
	}
	return m.newEnsemble(members, shares, v.widths)
}

func (m *sizer) Predictor(weights []float32) model.Predictor {
	if len(weights) == m.first {
		return m.incumbent.Predictor(weights)
	}
	v := m.unpackVerdict(newReader(weights[m.first:]))
	if winner := m.winner(v); winner != nil {
		return selection.Chosen(winner, m.candidates(v))
	}
	return selection.Chosen(m.incumbent.Predictor(weights[:m.first]), m.candidates(v))
}
