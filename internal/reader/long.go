package reader

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"condp/schemas/input"
)

// In the long form a row holds one measurement, and a cell names its channel.
// Those names are matched, renamed and chosen as the wide form's headers are.

// isLong reports whether any file is in the long form.
func (s *Source) isLong() bool {
	return slices.ContainsFunc(s.parts, func(p *part) bool { return p.channel >= 0 })
}

// noteChannel records the channel of a row. One that never has a value, as
// that of the dose rows may not, is no channel.
func (s *survey) noteChannel(p *part, cells []cell, row int) error {
	name, err := p.label(cells, row, p.channel)
	if err != nil || s.channels[name] {
		return err
	}
	if n := cells[p.value].numeral(); !n.word && math.IsNaN(n.value) || p.isUnmeasured(cells) {
		if !s.asked[name] && len(s.asked) < MaxColumns {
			s.asked[strings.Clone(name)] = true
		}
		return nil
	}
	if name == "" {
		return p.mistake(row, p.channel, fmt.Sprintf("the value %s has no channel", quote(cells[p.value].String())), "Fill in the channel, or leave the value empty.")
	}
	if s.channels[strings.Clone(name)] = true; len(s.channels) > MaxColumns {
		return p.mistake(row, p.channel, fmt.Sprintf("it has more than %d different names", MaxColumns), "Give --channel the column that says what was measured.")
	}
	return nil
}

// longCandidates returns the channels that the long form names.
func (s *Source) longCandidates(seen *survey) ([]*candidate, error) {
	labels := slices.SortedFunc(maps.Keys(seen.channels), CompareNames)
	columns, matched := nameColumns(labels, s.given)
	for _, old := range matched {
		s.renamed[old] = true
	}
	s.labels = map[string]column{}
	all := make([]*candidate, len(columns))
	for i, c := range columns {
		s.labels[labels[i]], all[i] = c, &candidate{column: c, certain: true}
	}
	if err := checkUnique(s.parts[0].origin, "channels", columns); err != nil {
		return nil, err
	}
	if len(all) == 0 && !s.given.Resolved {
		return nil, &Error{File: s.parts[0].origin, Column: s.mapping.Value, Problem: "it is empty", Advice: "Give --value the column of the measurements."}
	}
	return all, nil
}

// bindLabels finds the channel that each name in the long form stands for.
func (s *Source) bindLabels(seen *survey) error {
	s.labelled = map[string]int{}
	var others []string
	// A channel may be named with no value, to ask for its forecast.
	asked := slices.Collect(maps.Keys(seen.asked))
	askedColumns, _ := nameColumns(asked, s.given)
	for i, c := range askedColumns {
		if channel := s.channelNamed(c.name); channel >= 0 {
			s.labelled[asked[i]] = channel
		}
	}
	for _, label := range slices.SortedFunc(maps.Keys(s.labels), CompareNames) {
		c := s.labels[label]
		role := input.Role{Column: c.header, Name: c.name, Role: roleState}
		i := s.channelNamed(c.name)
		if i >= 0 {
			s.labelled[label] = i
		} else {
			role.Role, role.Reason, others = roleUnused, s.whyUnnamed(), append(others, c.name)
		}
		s.roles = append(s.roles, role)
	}
	if others == nil || !s.given.Resolved {
		return nil
	}
	return s.checkOtherLabels(others)
}

// checkOtherLabels refuses the names that are no channels of a run, if one could stand for a channel that is.
func (s *Source) checkOtherLabels(others []string) error {
	if len(s.labelled) == 0 {
		return &Error{
			File: s.parts[0].origin, Column: s.mapping.Channel,
			Problem: fmt.Sprintf("it has none of the channels %s, but %s", listNames(s.mapping.States), listNames(others)),
			Advice:  "Use the run's names, in the file or with --rename old=new.",
		}
	}
	for _, name := range others {
		if i := slices.IndexFunc(s.mapping.States, func(state string) bool { return isSlipOf(name, state) }); i >= 0 {
			return misspelt(s.Name(), s.mapping.Channel, name, s.mapping.States[i], "--rename it to something else")
		}
	}
	present := slices.Collect(maps.Values(s.labelled))
	for i, state := range s.mapping.States {
		if !slices.Contains(present, i) {
			return misspelt(s.Name(), s.mapping.Channel, others[0], state, "add a row with no value for "+quote(state))
		}
	}
	s.notice("left out the measurements of %s, which the run has no channel for", listNames(others))
	return nil
}

func (s *Source) channelNamed(name string) int {
	return slices.IndexFunc(s.mapping.States, func(state string) bool { return fold(state) == fold(name) })
}

// readLong fills dst with a state that is missing but for the row's measurement.
func (r *rowMaker) readLong(dst []float64, cells []cell, row int) error {
	fillMissing(dst)
	name, err := r.label(cells, row, r.channel)
	if channel, chosen := r.labelled[name]; chosen && err == nil && !r.isUnmeasured(cells) {
		dst[channel], err = r.measurement(channel, cells, row, r.value)
	}
	return err
}
