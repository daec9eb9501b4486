package main

import (
	"cmp"
	"slices"

	"condp/schemas/table"
)

// addChosen lists the forms that a model chose for itself, the greatest share first.
func (s *sheet) addChosen(why string, chosen []table.Candidate) {
	if why != "" {
		s.add("%s\n", why)
	}
	if len(chosen) == 0 {
		return
	}
	s.add("terms chosen\thidden states\tcode size\tshare")
	for _, c := range slices.SortedStableFunc(slices.Values(chosen), func(a, b table.Candidate) int { return cmp.Compare(b.Share, a.Share) }) {
		s.add("%s\t%d\t%d\t%.0f%%", c.Terms, c.Hidden, c.CodeSize, 100*c.Share)
	}
	s.add("")
}
