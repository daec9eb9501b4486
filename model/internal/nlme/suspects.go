package nlme

import (
	"cmp"
	"math"
	"slices"

	"condp/model/internal/sde"
	"condp/model/internal/timeline"
)

// A Suspect is a value that may be an outlier in hiding: one that has drawn the fit and the noise to itself.
type Suspect struct {
	trace *sde.Trace
	at    int // among its innovations
}

// Z returns its standardised residual in the last filtering, or 0 if that did not reach it.
func (s Suspect) Z() float64 {
	if s.at >= len(s.trace.Innovations) {
		return 0
	}
	return math.Abs(s.trace.Innovations[s.at].Z)
}

// Suspects returns those of the subjects' last filtering: the two worst values that counted, if they lie beyond
// a limit, and the first of the worst one's channel, which its trajectory's start can follow at the others' expense.
func Suspects(subjects []*Subject, limit float64) []Suspect {
	const most = 2
	var all []Suspect
	for _, s := range subjects {
		for i := range s.Traces {
			for at, in := range s.Traces[i].Innovations {
				if in.Counts() && math.Abs(in.Z) > limit {
					all = append(all, Suspect{&s.Traces[i], at})
				}
			}
		}
	}
	if all == nil {
		return nil
	}
	slices.SortStableFunc(all, func(a, b Suspect) int { return cmp.Compare(b.Z(), a.Z()) })
	all = all[:min(len(all), most)]
	innovations := all[0].trace.Innovations
	first := Suspect{all[0].trace, slices.IndexFunc(innovations, func(in sde.Innovation) bool { return in.Counts() && in.Index == innovations[all[0].at].Index })}
	if slices.Contains(all, first) {
		return all
	}
	return append(all, first)
}

// Tame reports whether the subject's last filtering had no spike and no value beyond a limit, so that no rule on outliers would change it.
func (s *Subject) Tame(limit float64) bool {
	return !slices.ContainsFunc(s.Traces, func(t sde.Trace) bool {
		return slices.ContainsFunc(t.Innovations, func(in sde.Innovation) bool { return in.Spike || math.Abs(in.Z) > limit })
	})
}

// Without calls do while some suspects count as spikes, so that a noise which skips those leaves them out.
func Without(suspects []Suspect, do func()) {
	for _, s := range suspects {
		seen := 0
		for i := range s.trace.Events {
			if e := &s.trace.Events[i]; e.Kind == timeline.Measurement {
				seen++
				if seen == s.at+1 && !e.Spike {
					e.Spike = true
					defer func() { e.Spike = false }()
				}
			}
		}
	}
	do()
}
