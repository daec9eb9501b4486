package pipelines

import (
	"context"
	"fmt"
	"math"
	"slices"

	"condp/internal/reader"
	"condp/schemas/dataset"
)

// start moves a trajectory's start from its earliest row to the time that was settled. One in which
// something happens before that is refused if the user named the time, and otherwise stays as it is.
func (s *sorted) start(t *dataset.Trajectory) error {
	start, calendar := s.mapping.Settled.Start, s.mapping.Calendar
	if start == nil {
		return nil
	}
	switch event := firstEvent(*t); {
	case event >= *start:
		t.Start = *start
	case s.mapping.Start != "":
		return &reader.Error{
			Column: s.mapping.Time,
			Problem: fmt.Sprintf("trajectory %q of environment %q has a value or a dose at time %s, before its start at %s",
				t.Name, t.Env, reader.Calendar(calendar).Format(event), reader.Calendar(calendar).Format(*start)),
			Advice: "Give an earlier --start, or --start first.",
		}
	}
	return nil
}

// firstEvent returns the time of the first measurement or dose, or infinity if there is none.
func firstEvent(t dataset.Trajectory) float64 {
	first := math.Inf(1)
	if i := slices.IndexFunc(t.Values, isMeasured); i >= 0 {
		first = t.Times[i*len(t.Times)/len(t.Values)]
	}
	if len(t.DoseTimes) > 0 {
		first = min(first, t.DoseTimes[0])
	}
	return first
}

func isMeasured(v float64) bool { return !math.IsNaN(v) }

// defaultStart returns the time that the initial values of some equations are at, unless --start says. That is 0 if
// most recordings begin soon after it, and otherwise nil. One choice serves all, so that a short one is read like the rest.
func (s *sorted) defaultStart(ctx context.Context, equations string) (*float64, error) {
	const soon = 2 // times the longest recording
	if !hasInitialValue(equations) || s.mapping.Calendar.Origin != nil {
		return nil, nil
	}
	span := s.times.longest
	if span == 0 { // each is measured once
		span = s.times.singles.length()
	}
	lead := 0
	for env, err := range s.environments(ctx) {
		if err != nil {
			return nil, err
		}
		for _, t := range env {
			if 0 <= firstEvent(t) && t.Start <= soon*span {
				lead++
			} else {
				lead--
			}
		}
	}
	if lead <= 0 {
		return nil, nil
	}
	return new(0.0), nil
}
