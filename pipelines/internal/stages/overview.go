package stages

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/gather"
	"condp/internal/predict"
	"condp/internal/sampling"
	"condp/internal/work"
	"condp/model"
	"condp/numerics/random"
	"condp/schemas/input"
)

// An Overview is all that the driver learns of a user's rows. It grows only by a few numbers for each part.
type Overview struct {
	Sums
	First    []int    // the position of each part's first environment
	Sample   []int    // the positions of the environments that were drawn, with like ones side by side
	Censuses []Census // for each of the ways
	// NearZero reports whether most recordings begin soon after time 0. One answer serves all, so that a short one is read like the rest.
	NearZero bool
}

// Sums are the figures of an overview that simply add up.
type Sums struct {
	Totals       gather.Totals
	Environments int
	Trajectories int
	Times        gather.TimeSurvey
	Calendar     calendar.Survey
	Span         gather.Interval   // of the times of all the rows
	Inputs       []gather.Interval // of each one's values
	Extent       predict.Extent
	Ending       Ending
}

func (s *Sums) merge(next Sums) {
	s.Totals.Merge(next.Totals)
	s.Environments, s.Trajectories = s.Environments+next.Environments, s.Trajectories+next.Trajectories
	s.Times.Merge(next.Times)
	s.Calendar.Merge(next.Calendar)
	s.Span.Merge(next.Span)
	if s.Inputs == nil {
		s.Inputs = next.Inputs
	}
	for i, input := range next.Inputs {
		s.Inputs[i].Merge(input)
	}
	s.Extent.Merge(next.Extent)
	s.Ending.merge(next.Ending)
}

// A Lottery asks for a sample of so many environments, which may be none.
type Lottery struct {
	Purpose string // which keys its lots
	Size    int
}

func (g Grouping) newSample() *sampling.Sample[sampling.Member] {
	sample := sampling.ForTraining(g.Seed)
	sample.Key, sample.Size = random.NewKey(g.Seed, g.Sample.Purpose), g.Sample.Size
	return sample
}

// A partOverview describes one part.
type partOverview struct {
	Sums      Sums
	Shortlist []sampling.Member
	Censuses  []partCensus
	Starts    map[float64]int // how many trajectories have each, of those in which nothing happens before time 0
}

func (g Grouping) overviewOf(m input.Mapping, part int, envs [][]dataset.Trajectory, totals gather.Totals) (partOverview, error) {
	o := partOverview{Sums: Sums{Totals: totals, Environments: len(envs), Inputs: make([]gather.Interval, len(m.Inputs))}, Starts: map[float64]int{}}
	sums, sample := &o.Sums, g.newSample()
	for position, env := range envs {
		plain := lo.Map(env, func(t dataset.Trajectory, _ int) model.Trajectory { return model.Trajectory(t) })
		if sample.Size > 0 {
			sample.Add(sampling.Member{Unit: sampling.Environment(plain), Part: part, Position: position})
		}
		if g.Question != nil {
			extent, err := g.Question.Extent(env)
			if err != nil {
				return o, err
			}
			sums.Extent.Merge(extent)
		}
		for _, t := range env {
			sums.Trajectories++
			sums.Times.Add(model.Trajectory(t))
			measured := model.Trajectory(t).Measured().Times
			if !m.Calendar.Step.Regular() { // as it is once a run has found it
				sums.Calendar.Add(calendar.Calendar(m.Calendar), measured)
			}
			sums.Ending.add(measured)
			sums.Span.Merge(gather.Interval{From: t.Times[0], To: t.Times[len(t.Times)-1], Set: true})
			for i, value := range t.Inputs {
				sums.Inputs[i%len(m.Inputs)].Add(value)
			}
			if _, reset := dataset.LayoutOf(m).Reset(t.Name); !reset && gather.FirstEvent(t) >= 0 {
				o.Starts[t.Start]++
			}
		}
	}
	if sample.Size > 0 {
		o.Shortlist = sample.Shortlist()
	}
	for _, m.Settled = range g.Ways {
		o.Censuses = append(o.Censuses, censusOf(dataset.LayoutOf(m), part, startingAt(m, envs), g.Seed))
	}
	return o, nil
}

// startingAt returns a copy of some environments, whose trajectories start as was settled if they can.
func startingAt(m input.Mapping, envs [][]dataset.Trajectory) [][]dataset.Trajectory {
	return lo.Map(envs, func(env []dataset.Trajectory, _ int) []dataset.Trajectory {
		env = slices.Clone(env)
		for i := range env {
			gather.StartAt(dataset.LayoutOf(m), m.Settled.Start, &env[i])
		}
		return env
	})
}

// merge makes one overview of those of all the parts.
func (g Grouping) merge(next func(*[]byte) bool) (o Overview, err error) {
	sample, starts := g.newSample(), map[float64]int{}
	takers := lo.Times(len(g.Ways), func(int) *censusTaker { return newCensusTaker(g.Seed) })
	err = work.MergeResults(next, func(part *partOverview) {
		o.First = append(o.First, o.Environments)
		o.merge(part.Sums)
		sample.Add(part.Shortlist...)
		for way, taker := range takers {
			taker.add(&part.Censuses[way])
		}
		for start, count := range part.Starts {
			starts[start] += count
		}
	})
	if sample.Size > 0 {
		o.Sample = lo.Map(sample.Stratified(), func(m sampling.Member, _ int) int { return o.First[m.Part] + m.Position })
	}
	o.Censuses = lo.Map(takers, func(t *censusTaker, _ int) Census { return t.census() })

	const soon = 2 // times the longest recording
	// If each is measured once, they make one recording together.
	span, near := cmp.Or(o.Times.Longest, o.Times.Singles.Length()), 0
	for start, count := range starts {
		if start <= soon*span {
			near += count
		}
	}
	o.NearZero = 2*near > o.Trajectories
	return o, err
}
