package selection

import "slices"

// A candidate's trials cost several times its fit, so the fit's evidence first says whether it could earn a share. That is
// Occam's window (Madigan and Raftery, Journal of the American Statistical Association 89, 1994), with wider bounds.
const (
	// A candidate is ruled out by one that is no larger, and likelier by nearNats and by nearEach for each value, less the
	// [thrift] of its further weights. The former is odds of 20 to 1, and the latter is what errors gain by being 1% smaller.
	nearNats, nearEach = 3, 0.01
	// It is ruled out by any that is likelier by farNats and by farEach. A small one needs this room, as its forecasts fail less often.
	farNats, farEach = 30, 0.25
	// The evidence is of forecasts one step ahead, and speaks for longer ones only if they add little error. So
	// unless the blend's late forecasts score under trustedRoom times what their noise alone would, all candidates are tried.
	trustedRoom = 3
)

// candidatesInRound is how many a round fits, each on one of the first shards.
const candidatesInRound = 4

// progress is how far the cross-validation has come.
type progress struct {
	Targets []target
	Values  int     // of the sample
	Entries []entry // of each form
	Reach   int     // so many of the candidates have had their turn, or have it now
	Waiting bool    // the pretrained model is yet to train

	// These are the forms of the next round, which gives them their trials, or else only fits them.
	Due    []int
	Trying bool
}

// newProgress begins with the simplest candidate alone, as the others use what it finds.
func (m *selector) newProgress() *progress {
	return &progress{Entries: make([]entry, len(m.forms)), Reach: min(len(m.Candidates), 1), Waiting: m.PretrainedWaits}
}

// sizingRounds returns the most that the cross-validation takes. A turn has a round of fits, and two of trials.
func (m *selector) sizingRounds() int { return 1 + 3*(len(m.Candidates)/candidatesInRound+1) }

// extend gives the next candidates their turn.
func (m *selector) extend(p *progress) {
	p.Reach = min((p.Reach/candidatesInRound+1)*candidatesInRound, len(m.Candidates))
}

// plan sets the next round, and reports whether one is needed before a verdict.
func (m *selector) plan(p *progress) bool {
	due := func(trying bool, wanted func(form int) bool) bool {
		p.Due, p.Trying = nil, trying
		for form, e := range p.Entries {
			waits := form >= p.Reach && form < len(m.Candidates) || p.Waiting && form == len(m.forms)-1
			if !waits && !e.Tried && (trying || !e.Fitted) && wanted(form) {
				p.Due = append(p.Due, form)
			}
		}
		return p.Due != nil
	}
	for {
		if due(false, func(form int) bool { return form < len(m.Candidates) && m.isPromising(p, form) }) {
			return true
		}
		if p.Reach == len(m.Candidates) || p.Reach >= candidatesInRound && m.mayEndEarly() {
			break
		}
		m.extend(p)
	}
	if due(true, func(form int) bool { return form >= len(m.Candidates) || m.contends(p, p.Entries[form]) }) {
		return true
	}
	return due(true, func(int) bool { return true }) && m.leavesRoom(p.Targets, late, m.blendOf(p), trustedRoom)
}

// mayEndEarly reports whether some form can lead so clearly that it spares the later candidates their turn.
func (m *selector) mayEndEarly() bool {
	return m.Learner != nil || m.Pretrained != nil && !m.PretrainedWaits || m.Series != nil && m.Series.Dated() || IsWide(m.data)
}

// isPromising reports whether a candidate is worth a fit. It is not if all that it builds on have gained nothing over the simplest.
func (m *selector) isPromising(p *progress, form int) bool {
	parents := m.Candidates[form].Parents()
	return parents == nil || p.Entries[0].Weights == nil || slices.ContainsFunc(parents, func(name string) bool {
		at := slices.IndexFunc(m.Candidates, func(other Candidate) bool { return other.Name() == name })
		return at < 0 || p.Entries[at].Weights == nil || !(p.Entries[at].Cost > p.Entries[0].Cost-nearNats/m.effort)
	})
}

// contends reports whether a candidate has been fitted, and no other's evidence rules it out.
func (m *selector) contends(p *progress, e entry) bool {
	values := float64(p.Values)
	return e.Weights != nil && !slices.ContainsFunc(p.Entries, func(other entry) bool {
		bound := m.effort * max(farNats, farEach*values)
		if extra := e.Standing.Weights - other.Standing.Weights; extra >= 0 {
			bound = m.effort*max(nearNats, nearEach*values) - thrift*float64(extra)
		}
		return other.Weights != nil && e.Cost-other.Cost > bound
	})
}

// blendOf returns the guesses of the blend of the candidates that have been tried.
func (m *selector) blendOf(p *progress) func(target int) guess {
	return mixture(p.Entries, m.stack(p.Targets, p.Entries))
}

// pretrainedMayLead reports whether that model is worth its training. It is not if it could
// lead the blend by its margin only with forecasts that are nearer to the noise than any come.
func (m *selector) pretrainedMayLead(p *progress) bool {
	return m.leavesRoom(p.Targets, m.firstOutlook(), m.blendOf(p), room*m.margin())
}
