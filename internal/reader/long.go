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
	return slices.ContainsFunc(s.Parts, func(p *Part) bool { return p.Channel >= 0 })
}

var tooManyChannels = fmt.Sprintf("it has more than %d different names", MaxColumns)

const channelAdvice = "Give --channel the column that says what was measured."

// noteChannel records the channel of a row. One that never has a value, as
// that of the dose rows may not, is no channel.
func (s *Survey) noteChannel(p *Part, cells []cell, row int) error {
	name, err := p.channelOf(cells, row)
	if err != nil || s.Channels[name] {
		return err
	}
	if n := cells[p.Value].numeral(); !n.word && math.IsNaN(n.value) || p.isUnmeasured(cells) {
		if !s.Asked[name] && len(s.Asked) < MaxColumns {
			s.Asked[strings.Clone(name)] = true
		}
		return nil
	}
	if name == "" {
		return p.Mistake(row, p.Channel, fmt.Sprintf("the value %s has no channel", Quote(cells[p.Value].String())), "Fill in the channel, or leave the value empty.")
	}
	s.Channels[strings.Clone(name)] = true
	if len(s.Channels) > MaxColumns {
		return p.Mistake(row, p.Channel, tooManyChannels, channelAdvice)
	}
	return nil
}

// longCandidates returns the channels that the long form names.
func (s *Source) longCandidates(seen *Survey) ([]*candidate, error) {
	labels := slices.SortedFunc(maps.Keys(seen.Channels), CompareNames)
	columns, matched := nameColumns(labels, s.Given)
	for _, old := range matched {
		s.renamed[old] = true
	}
	s.Labels = map[string]column{}
	all := make([]*candidate, len(columns))
	for i, c := range columns {
		s.Labels[labels[i]], all[i] = c, &candidate{column: c, certain: true}
	}
	if err := checkUnique(s.Parts[0].Origin, "channels", columns); err != nil {
		return nil, err
	}
	if len(all) == 0 && !s.Given.Resolved {
		return nil, &Error{File: s.Parts[0].Origin, Column: s.Mapping.Value, Problem: "it is empty", Advice: "Give --value the column of the measurements."}
	}
	return all, nil
}

// bindLabels finds the channel that each name in the long form stands for.
func (s *Source) bindLabels(seen *Survey) error {
	s.Labelled = map[string]int{}
	var others []string
	// A channel may be named with no value, to ask for its forecast.
	asked := slices.Collect(maps.Keys(seen.Asked))
	askedColumns, _ := nameColumns(asked, s.Given)
	for i, c := range askedColumns {
		if channel := s.channelNamed(c.Name); channel >= 0 {
			s.Labelled[asked[i]] = channel
		}
	}
	for _, label := range slices.SortedFunc(maps.Keys(s.Labels), CompareNames) {
		c := s.Labels[label]
		role := input.Role{Column: c.Header, Name: c.Name, Role: roleState}
		i := s.channelNamed(c.Name)
		if i >= 0 {
			s.Labelled[label] = i
		} else {
			role.Role, role.Reason, others = roleUnused, s.whyUnnamed(), append(others, c.Name)
		}
		s.Roles = append(s.Roles, role)
	}
	if others == nil || !s.Given.Resolved {
		return nil
	}
	return s.checkOtherLabels(others)
}

// checkOtherLabels refuses the names that are no channels of a run, if one could stand for a channel that is.
func (s *Source) checkOtherLabels(others []string) error {
	if len(s.Labelled) == 0 {
		return &Error{
			File: s.Parts[0].Origin, Column: s.Mapping.Channel,
			Problem: fmt.Sprintf("it has none of the channels %s, but %s", listNames(s.Mapping.States), listNames(others)),
			Advice:  "Use the run's names, in the file or with --rename old=new.",
		}
	}
	for _, name := range others {
		if i := slices.IndexFunc(s.Mapping.States, func(state string) bool { return isSlipOf(name, state) }); i >= 0 {
			return misspelt(s.Name(), s.Mapping.Channel, name, s.Mapping.States[i], "--rename it to something else")
		}
	}
	present := slices.Collect(maps.Values(s.Labelled))
	for i, state := range s.Mapping.States {
		if !slices.Contains(present, i) {
			return misspelt(s.Name(), s.Mapping.Channel, others[0], state, "add a row with no value for "+Quote(state))
		}
	}
	s.notice("left out the measurements of %s, which the run has no channel for", listNames(others))
	return nil
}

func (s *Source) channelNamed(name string) int {
	return slices.IndexFunc(s.Mapping.States, func(state string) bool { return fold(state) == fold(name) })
}

// readLong fills dst with a state that is missing but for the row's measurement.
func (r *rowMaker) readLong(dst []float64, cells []cell, row int) error {
	fillMissing(dst)
	name, err := r.channelOf(cells, row)
	if channel, chosen := r.source.Labelled[name]; chosen && err == nil && !r.isUnmeasured(cells) {
		dst[channel], err = r.measurement(channel, cells, row, r.Value)
	}
	return err
}
