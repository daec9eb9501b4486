package staged

import (
	"cmp"
	"fmt"
	"slices"

	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/prose"
	"condp/numerics/random"
)

// A Story sums up some answers for the driver, which reads none of them.
type Story struct {
	Kept, Updated, Adapted prose.Tally // environments, by what was done with their codes
	Contradicted, Leaked   prose.Tally // environments, by the doubts about their stored codes
	Trajectories           int
	Continued              prose.Tally       // trajectories that go on from their stored states
	Extrapolated, Failed   prose.Tally       // trajectories, by their worst status
	Cause                  string            // of the first failure that has one
	Unplanned              prose.Tally       // trajectories whose inputs were forecast too
	Inputs                 []int             // which those were
	Curves                 []output.Forecast // of the first answer, and of its kin
	Kin                    random.Key
	Metrics                []output.Metric // all of one part's, or the first few of several parts'
	Flawed                 int             // metrics that have failed draws
	WorstMetric            output.Metric   // of those
}

// Merge adds the story of the next answers.
func (s *Story) Merge(next Story) {
	const shownMetrics = 100
	s.addCurves(next.Kin, next.Curves...)
	s.Metrics = append(s.Metrics, next.Metrics[:min(len(next.Metrics), max(shownMetrics-len(s.Metrics), 0))]...)
	s.addFlawed(next.Flawed, next.WorstMetric)
	s.Trajectories += next.Trajectories
	s.Kept.Merge(next.Kept)
	s.Updated.Merge(next.Updated)
	s.Adapted.Merge(next.Adapted)
	s.Contradicted.Merge(next.Contradicted)
	s.Leaked.Merge(next.Leaked)
	s.Continued.Merge(next.Continued)
	s.Extrapolated.Merge(next.Extrapolated)
	s.Failed.Merge(next.Failed)
	s.Cause = cmp.Or(s.Cause, next.Cause)
	s.Unplanned.Merge(next.Unplanned)
	s.addInputs(next.Inputs)
}

func (s *Story) addCurves(kin random.Key, curves ...output.Forecast) {
	if len(s.Curves) == 0 {
		s.Kin = kin
	}
	if kin == s.Kin {
		s.Curves = append(s.Curves, curves[:min(len(curves), predict.MostCurves-len(s.Curves))]...)
	}
}

func (s *Story) addFlawed(count int, worst output.Metric) {
	s.Flawed += count
	if worst.Failed > s.WorstMetric.Failed {
		s.WorstMetric = worst
	}
}

func (s *Story) addInputs(inputs []int) {
	s.Inputs = slices.Compact(slices.Sorted(slices.Values(append(s.Inputs, inputs...))))
}

// A storyteller follows a part's answers, of which a trajectory may have several.
type storyteller struct {
	story     Story
	env, traj string       // of the latest
	worst     *prose.Tally // for that trajectory, so far
}

func (t *storyteller) add(a predict.Answer) {
	s := &t.story
	if len(a.Curve.Times) > 0 {
		s.addCurves(a.Kin, a.Curve)
	}
	for _, m := range a.Metrics {
		s.Metrics = append(s.Metrics, m)
		s.addFlawed(min(m.Failed, 1), m)
	}
	newEnv := s.Trajectories == 0 || a.Env != t.env
	if newEnv || a.Traj != t.traj {
		t.endTrajectory()
		t.env, t.traj = a.Env, a.Traj
		s.Trajectories++
		if len(a.Unplanned) > 0 {
			s.Unplanned.Add(a.Env + "/" + a.Traj)
			s.addInputs(a.Unplanned)
		}
		if a.Continues {
			s.Continued.Add(a.Env + "/" + a.Traj)
		}
	}
	if newEnv {
		map[predict.Policy]*prose.Tally{predict.Keep: &s.Kept, predict.Update: &s.Updated, predict.New: &s.Adapted}[a.Code].Add(a.Env)
	}
	if newEnv && a.Contradicts {
		s.Contradicted.Add(a.Env)
	}
	if newEnv && a.Leaks {
		s.Leaked.Add(a.Env)
	}
	if slices.Contains(a.Status, output.Failed) {
		t.worst = &s.Failed
		if s.Cause == "" && a.Cause != "" {
			s.Cause = fmt.Sprintf("In %s/%s, %s.", a.Env, a.Traj, a.Cause)
		}
	} else if slices.Contains(a.Status, output.Extrapolated) {
		t.worst = cmp.Or(t.worst, &s.Extrapolated)
	}
}

func (t *storyteller) endTrajectory() {
	if t.worst != nil {
		t.worst.Add(t.env + "/" + t.traj)
	}
	t.worst = nil
}

func (t *storyteller) end() Story {
	t.endTrajectory()
	return t.story
}
