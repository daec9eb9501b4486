package v1

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/stored"
)

// A member is a form that has a share, with its arrays.
type member struct {
	described stored.Member
	arrays    map[string]model.Array
}

// migrateVerdict adds the candidates to t, which has the arrays of any neural field. If forms won, their mixture replaces it.
//
// A verdict is a band factor for each channel, and then each form and last any neural field as: the size
// of its code, its freedom, its score, its share, and 0, or else 1 and a member.
func migrateVerdict(t *model.Trained, verdict []float32) error {
	s, data := t.Settings, t.Summary
	if s.Hidden < 0 || s.Hidden > maxHiddenStates || s.Effort < 0 || len(data.Channels) > maxMixedChannels {
		return errors.New("version 1 had no mixture with its settings")
	}
	r, mixture := &reader{left: flat.Converted[float64](verdict)}, mixtureUnits(data)
	mixture.BandFactors = r.next(len(data.Channels))
	var members []member
	for _, form := range forms(s, data) {
		c := readStanding(r)
		c.Terms, c.Hidden, c.Weights = form.Terms, form.Hidden, len(form.Coordinates)
		if form.Hidden > 0 {
			c.Wiring = form.Wiring
		}
		t.Description.Candidates = append(t.Description.Candidates, c)
		if r.number() != 0 {
			form.Share = c.Share
			members = append(members, readMember(r, form, data))
		}
	}
	if len(t.Arrays) > 0 {
		t.Description.Candidates = append(t.Description.Candidates, readNeural(r, t))
	}
	if err := r.end(); err != nil || len(members) == 0 {
		return err
	}

	// A stored code holds the members' codes in this order.
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(b.described.Share, a.described.Share) })
	t.Description.Units, t.Description.Mixture, t.Arrays = nil, mixture, map[string]model.Array{}
	for i, m := range members {
		mixture.Members = append(mixture.Members, m.described)
		for name, array := range m.arrays {
			t.Arrays[stored.OfMember(i, name)] = array
		}
	}
	return nil
}

func readStanding(r *reader) (c stored.Candidate) {
	c.CodeSize = int(r.number())
	c.Freedom = stored.Figure(r.number())
	c.Error = stored.Figure(r.number())
	c.Share = r.number()
	return c
}

func readNeural(r *reader, t *model.Trained) stored.Candidate {
	c := readStanding(r)
	r.number() // it has no member
	c.Terms, c.Hidden, c.CodeSize, c.Freedom = "neural", t.Settings.Hidden, t.Arrays["encoder.head.1.weight"].Rows/2, nil
	for name, array := range t.Arrays {
		if strings.HasPrefix(name, "field.") {
			c.Weights += len(array.Float32)
		}
	}
	return c
}

func readMember(r *reader, form stored.Member, data model.Summary) member {
	form.CodeSize = int(r.number())
	r.number() // its freedom again
	size, effects, states := len(form.Coordinates), 1+len(data.Covariates), len(data.Channels)+form.Hidden
	arrays := map[string]model.Array{}
	arrays[stored.FixedEffects] = r.matrix(effects, size)
	arrays[stored.Basis] = r.matrix(size, size)
	arrays[stored.RandomEffectsCovariance] = r.matrix(size, size)
	arrays[stored.FixedEffectsCovariance] = r.matrix(effects*size, effects*size)
	arrays[stored.StartVariances] = r.matrix(states, 1)
	arrays[stored.AdditiveProcessVariances] = r.matrix(states, 1)
	arrays[stored.ProportionalProcessVariances] = r.matrix(states, 1)
	arrays[stored.AdditiveResidualVariances] = r.matrix(states, 1)
	arrays[stored.ProportionalResidualVariances] = r.matrix(states, 1)
	return member{form, arrays}
}
