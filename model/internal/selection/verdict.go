package selection

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/arrays"
	"condp/model/internal/flat"
	"condp/model/internal/stored"
)

var errUnsolvable = errors.New("no candidate has a solution that follows the data; look for wrong units or stray huge values")

// A learner must score under learnerMargin times what the candidates do. Where the two forecast about
// as well, a law is the safer beyond the data. Under clearLead times, the candidates that are still untried are dropped.
const learnerMargin, clearLead = 0.9, 0.75

// appealMargin takes the place of learnerMargin after a full training on plenty of data, where more of them is like what has been seen.
const appealMargin = 0.95

// A pretrained model drops the untried candidates if it leads by clearFactor beyond its margin.
const clearFactor = 2

// A learner that improves may appeal if it scores under nearLead times what the others
// do, and their late forecasts score over room times what the noise alone would.
const nearLead, room = 1.5, 1.5

// margin returns the factor by which a pretrained model must lead to get a retrial, as it was trained on the trials' targets.
// Its weights remember few values better than many, and codes as long as the environments are many
// remember each of them. With one or two environments no candidate learns how they vary either.
func (m *selector) margin() float64 {
	const perValue, fewestEnvironments = 4, 3
	handicap := perValue / math.Sqrt(float64(m.data.Values()))
	if envs := m.data.Environments; envs >= fewestEnvironments && m.Pretrained != nil {
		handicap += float64(m.Pretrained.CodeSize()) / float64(envs)
	}
	return math.Exp(handicap)
}

// A verdict is the outcome of the cross-validation.
type verdict struct {
	Standings []model.Candidate // of each form; zero if it was not fitted
	Members   []member          // the greatest share first; none unless the candidates have won
	Law       []float32         // the weights of a law that has won, with no standings
	Learnt    bool              // the learner has
	Lawless   bool              // the series have
	Series    []float32         // their weights, once they are fitted
	Widths    []float64         // multiply each channel's bands
	Informed  *stored.Informed
	// Appeal is set if the learner trains in full before it is judged again.
	Appeal bool
	// Retrial is nil unless the pretrained model may yet win. It holds what that learnt from all the data.
	Retrial []float32
	Rival   rival
	// Pending is nil unless the cross-validation waits for the pretrained model. Nothing else is then set.
	Pending *progress
}

// A rival is the winner so far, by its scores: on the targets of a retrial, and on all.
type rival struct{ Unseen, All float64 }

// A member is a candidate that has a share, or the reserve.
type member struct {
	Form    int
	Weights []float32
}

// firstOutlook is the first on which all the forms can be compared, as a pretrained one needs a measurement to start from.
func (m *selector) firstOutlook() outlook {
	if m.Pretrained != nil {
		return early
	}
	return blind
}

// decide also reports whether a form leads so clearly that further candidates need no trial.
func (m *selector) decide(targets []target, entries []entry, weights []float32) (v verdict, decided bool, err error) {
	for _, e := range entries {
		if e.Guesses != nil {
			e.Standing.Error = m.score(targets, m.firstOutlook(), e.guess)
		}
		v.Standings = append(v.Standings, e.Standing)
	}
	shares := m.stack(targets, entries)
	winner := mixture(entries, shares)
	score := m.score(targets, m.firstOutlook(), winner)
	lead := math.NaN()
	if m.Learner != nil {
		own, standing := entries[len(m.Candidates)].guess, &v.Standings[len(m.Candidates)]
		lead = m.unseenScore(targets, own) / m.unseenScore(targets, winner)
		standing.Error = lead * score // as if on all the targets
		if lead < learnerMargin || shares == nil {
			standing.Share, v.Learnt, v.Widths = 1, true, m.calibrate(m.unseen(targets, own))
			winner, score = own, standing.Error
		}
	}
	if !v.Learnt && shares != nil {
		v.Members = members(shares, entries)
		v.Widths, v.Informed = m.situate(targets, winner)
		for form, share := range shares {
			v.Standings[form].Share = share
		}
	}
	v.Rival = rival{m.unseenScore(targets, winner), score}
	decided = lead < clearLead || lead < 1 && m.improves() || m.screenSuffices(targets, entries)
	pretrained := math.NaN()
	if m.Pretrained != nil && entries[len(entries)-1].Tried {
		pretrained = v.Standings[len(entries)-1].Error
	}
	leads := pretrained*m.margin() < score
	switch solved := v.Learnt || shares != nil; {
	case leads && solved:
		v.Retrial, decided = weights[:m.learnerAt], decided || clearFactor*pretrained*m.margin() < score
		lead = max(lead, v.Standings[len(m.Candidates)].Error/pretrained)
	case leads:
		v.award(len(entries) - 1)
	case !solved:
		err = errUnsolvable
	}
	v.Appeal = m.improves() && lead < nearLead && (leads || !v.Learnt && m.leavesRoom(targets, late, winner, room))
	if m.Series != nil && err == nil {
		decided = m.judgeSeries(&v, targets, entries, winner, score) || decided
	}
	return v, decided, err
}

// screenSuffices reports whether a screened candidate is about the best so far, and either leads the simplest clearly or leaves
// no room. It goes by the trials that show much, as a law gains little on the others.
func (m *selector) screenSuffices(targets []target, entries []entry) bool {
	at := slices.IndexFunc(entries, func(e entry) bool { return e.Standing.Terms == Screened })
	if at < 0 {
		return false
	}
	score := func(e entry) float64 { return m.score(targets, late, e.guess) }
	own := score(entries[at])
	beaten := slices.ContainsFunc(entries[:len(m.Candidates)], func(e entry) bool { return score(e) < learnerMargin*own })
	return !beaten && (own < clearLead*score(entries[0]) || !m.leavesRoom(targets, late, entries[at].guess, room))
}

// leavesRoom reports whether some guesses score over a multiple of the best that their own noise allows, from an outlook on.
func (m *selector) leavesRoom(targets []target, first outlook, of func(target int) guess, multiple float64) bool {
	floors := make([]float64, len(targets))
	for i, t := range targets {
		floors[i] = math.Sqrt(of(i).Noise/math.Pi) / m.unit(t.Channel)
	}
	return !(m.score(targets, first, of) < multiple*m.summary(targets, first, floors, nil))
}

// members returns the entries that have a share. If the simplest candidate has none, it comes last, as the reserve.
func members(shares []float64, entries []entry) (all []member) {
	for form, share := range shares {
		if share > 0 || form == 0 && entries[form].Weights != nil {
			all = append(all, member{form, entries[form].Weights})
		}
	}
	slices.SortStableFunc(all, func(a, b member) int { return cmp.Compare(shares[b.Form], shares[a.Form]) })
	return all
}

// award gives all the share to a form that is no candidate.
func (v *verdict) award(form int) {
	for i := range v.Standings {
		v.Standings[i].Share = 0
	}
	v.Standings[form].Share, v.Members = 1, nil
}

// verdict returns the one in some weights, which is zero if they have none.
func (m *selector) verdict(weights []float32) (v verdict) {
	if len(weights) > m.verdictAt {
		v, _ = flat.Decode[verdict](weights[m.verdictAt:])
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
		if c.Terms == "" {
			continue
		}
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
	case v.Law != nil:
		return Chosen(m.Law.Predictor(v.Law), m.Law.Candidates(v.Law))
	case standings == nil:
		return m.Pretrained.Predictor(weights[:m.learnerAt])
	case v.Lawless:
		return Chosen(m.Series.Predictor(v.Series), standings)
	case v.Learnt:
		return Chosen(m.Learner.Predictor(weights[m.learnerAt:m.verdictAt]), standings)
	case v.Members == nil:
		return Chosen(m.Pretrained.Predictor(weights[:m.learnerAt]), standings)
	}
	var parts []Part
	for _, member := range v.Members {
		standing := v.Standings[member.Form]
		parts = append(parts, Part{Predictor: m.forms[member.Form].Predictor(member.Weights), Share: standing.Share, CodeSize: standing.CodeSize})
	}
	return Chosen(Blend(m.data, parts, v.Widths, v.Informed), standings)
}

// Record describes the winner: the pretrained model, the learner, the series, or a mixture.
func (m *selector) Record(t *model.Trained, weights []float32) {
	v := m.verdict(weights)
	t.Description.Candidates = m.standings(v)
	switch {
	case v.Law != nil:
		t.Description.Candidates = m.Law.Candidates(v.Law)
		m.Law.Record(t, v.Law)
	case v.Lawless:
		m.Series.Record(t, v.Series)
	case v.Learnt:
		m.Learner.Record(t, weights[m.learnerAt:m.verdictAt])
	case v.Members == nil:
		t.Arrays = arrays.Split(m.Pretrained.Blocks(), weights)
		m.Pretrained.Record(t, weights[:m.learnerAt])
	default:
		t.Description.Units, t.Description.Mixture, t.Arrays = nil, &stored.Mixture{BandFactors: v.Widths, Informed: v.Informed}, map[string]model.Array{}
		for i, member := range v.Members {
			m.forms[member.Form].Record(t, member.Weights)
			t.Description.Mixture.Members[i].Share = v.Standings[member.Form].Share
		}
	}
}
