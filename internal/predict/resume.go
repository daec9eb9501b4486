package predict

import (
	"context"
	"math"
	"slices"

	"condp/internal/monitor"
	"condp/model"
)

// A resumption is a query whose recording the run has a state of.
type resumption struct {
	merger                  // of the state and the rows that are shown
	own    model.Query      // the query without the state
	joins  bool             // the query has the state in its context
	news   model.Trajectory // what they add to the code
}

// end returns the time of the last thing that a state knows of, which may be a planned dose.
func (s State) end() float64 {
	return slices.Max(slices.Concat([]float64{s.Last()}, s.DoseTimes, s.InputTimes))
}

// resume returns the query for t, and its resumption if t goes on from its stored state. That is so if all its rows come
// later. It is also so if they repeat the state's latest, or if the run has nothing else by which to tell what its code has seen.
func (m *memory) resume(q Question, t model.Trajectory) (model.Query, *resumption) {
	own := q.query(t)
	s, known := m.states[t.Name]
	if !known || len(s.Times) == 0 || q.GivenUntil != nil && *q.GivenUntil < s.Last() {
		return own, nil
	}
	first, reach := t.Times[0], s.Times[0]
	if s.Cut {
		reach = s.PastTime
	}
	common, agreed := m.compare(s.Trajectory, t)
	same := 2*agreed > common
	joins := first > s.end() || same && first > reach && t.Times[len(t.Times)-1] >= s.Last() && len(s.DoseTimes) == 0
	if seen := m.byName == nil && (same || common == 0 && m.shared); !joins && !seen {
		return own, nil
	}
	shown := t
	if q.GivenUntil != nil {
		shown.Values = slices.Clone(t.Values)
		for i := len(t.Slice(0, UpTo(t.Times, *q.GivenUntil)).Values); i < len(t.Values); i++ {
			shown.Values[i] = math.NaN()
		}
	}
	r := &resumption{merger: s.merge(shown), own: own, joins: joins}
	if !joins {
		return own, r
	}
	// The state's rows show the step and the last measurement, but are not asked for.
	earlier, whole := s.Slice(0, UpTo(s.Times, math.Nextafter(first, math.Inf(-1)))), r.Trajectory
	whole.Times, whole.Values = slices.Concat(earlier.Times, t.Times), slices.Concat(earlier.Values, t.Values)
	joined := q.query(whole)
	joined.Context = r.Context()
	joined.Times = slices.DeleteFunc(joined.Times, func(time float64) bool { return time < first && time <= s.Last() })
	return joined, r
}

// gatherNews finds what each resumption adds to its code.
func (m *Model) gatherNews(ctx context.Context, inquiries []*inquiry) error {
	resumed := slices.DeleteFunc(slices.Clone(inquiries), func(in *inquiry) bool { return len(in.resumed) == 0 })
	_, err := InBatches(ctx, m, resumed, func(*inquiry) int { return 1 }, func(p model.Predictor, some []*inquiry) []struct{} {
		for _, in := range some {
			for _, r := range in.resumed {
				if r.later < len(r.Times) {
					r.news = m.news(p, r.State, r.later, *in.memory.code)
				}
			}
		}
		return nil
	})
	return err
}

// disown has an environment whose data contradict its code do without its states too. It reports
// false, and does nothing, if they are so few that they may be slips.
func (in *inquiry) disown() bool {
	times := 0
	for _, t := range in.novelty().Trajectories {
		times += len(t.Times)
	}
	if len(in.resumed) > 0 && times < monitor.Lasting {
		return false
	}
	for i, r := range in.resumed {
		in.queries[i] = r.own
	}
	in.resumed = nil
	return true
}
