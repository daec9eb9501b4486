package predict

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/model"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/table"
)

// A Question says what to forecast.
type Question struct {
	GivenUntil *float64          // if set, later values are withheld from the model
	Calendar   calendar.Calendar // of the run
	// Each trajectory gets further times: Horizon steps after its last measurement that is shown, or else
	// those up to Until, which are counted from From if that is set, and else from its last row.
	Horizon     int
	From, Until *float64
	Step        float64 // or 0 for each trajectory's own
	OnlyAhead   bool    // leaves out a trajectory's own times, and any up to its last measurement
	Exact       bool    // the values that are shown have no noise
	Level       float64
	Codes       Policy
	Samples     int                // joint draws of each trajectory
	Seed        uint64             // of those, and of the metrics'
	Metrics     []string           // as they were written
	Draws       int                // that each is worked out on
	Held        map[string]float64 // values of parameters, by name
	Continue    string             // unless it is empty, every environment of the data is a plan for this one of the run
	// Derived adds the outputs of the model's equations to the channels, and Hidden then adds their hidden states.
	Derived, Hidden bool
}

const maxSamples, maxDraws = 10_000, 1_000_000

// Check refuses a question that makes no sense.
func (q Question) Check() error {
	switch {
	case !(0 < q.Level && q.Level < 1):
		return fault.Inputf("--level is %v, but must lie between 0 and 1, such as 0.95", q.Level)
	case !slices.Contains([]Policy{Auto, Keep, Update, New}, q.Codes):
		return fault.Inputf("--codes is %q, but must be auto, keep, update or new", q.Codes)
	case q.Samples < 0 || q.Samples > maxSamples:
		return fault.Inputf("--samples is %d, but must be from 0 to %d", q.Samples, maxSamples)
	case len(q.Metrics) > 0 && (q.Draws < 1 || q.Draws > maxDraws):
		return fault.Inputf("--draws is %d, but must be from 1 to %d", q.Draws, maxDraws)
	case q.Continue != "" && q.Codes == New:
		return fault.Inputf("--continue goes on from what the run knows of an environment, and --codes new forgets that\nLeave out one.")
	case slices.ContainsFunc(lo.Values(q.Held), func(v float64) bool { return table.Finite(v) == nil }):
		return fault.Inputf("--parameter must give a finite number")
	case q.Horizon < 0:
		return fault.Inputf("--horizon is %d, but must be a number of steps, from 1", q.Horizon)
	case q.Horizon > 0 && q.Until != nil:
		return fault.Inputf("--horizon and --until both say how far to forecast\nLeave out one.")
	case table.Finite(q.Step) == nil || q.Step < 0:
		return fault.Inputf("--step is %v, but must be above 0", q.Step)
	case q.Until != nil && table.Finite(*q.Until) == nil || q.GivenUntil != nil && table.Finite(*q.GivenUntil) == nil:
		return fault.Inputf("--until and --given-until must be finite")
	}
	return nil
}

// Adds reports whether q asks for further times.
func (q Question) Adds() bool { return q.Horizon > 0 || q.Until != nil }

// Calendar returns that of a run with this model. One from before steps were recorded gets what its gaps tell.
func (m *Model) Calendar(of input.Mapping) calendar.Calendar {
	gaps := m.Summary.Gaps
	return calendar.Calendar(of.Calendar).WithGaps(gaps.Min, gaps.Mean, gaps.Max)
}

// An extension is the further times of a trajectory: so many steps after a time, from the first.
type extension struct {
	from         float64
	step         calendar.Step
	first, count float64 // as a mistaken step can ask for any number
}

func (q Question) extension(t model.Trajectory) (e extension, err error) {
	if !q.Adds() {
		return e, nil
	}
	e.step.Length = q.Step
	if q.Step == 0 {
		e.step = q.Calendar.StepFor(t.Measured().Times)
	}
	if !e.step.Regular() {
		return e, fault.Inputf("trajectory %q of environment %q has no step of its own: its times are irregular or too few, and so were the run's\n"+
			"Give the interval between the times to forecast with --step, in %s.", t.Name, t.Env, cmp.Or(q.Calendar.Unit, "the unit of the data's times"))
	}
	e.from, e.first = t.Times[len(t.Times)-1], 1
	switch {
	case q.Horizon > 0:
		last, measured := lastMeasured(q.shown(t))
		e.from, e.count = lo.Ternary(measured, last, t.Origin()), float64(q.Horizon)
		return e, nil
	case q.From != nil:
		earliest := max(*q.From, t.Origin())
		if q.Step > 0 {
			e.from = *q.From
		} else if back := (e.from - earliest) / e.step.Length; back > 0 { // A trajectory's own step keeps to its own days.
			e.from = q.Calendar.Add(e.from, e.step, -int(min(back, maxAddedRows))-1)
		}
		e.first = q.stepsUpTo(e, earliest-2*calendar.Rounding*e.step.Length) + 1
	}
	e.count = max(q.stepsUpTo(e, *q.Until)-e.first+1, 0)
	return e, nil
}

// stepsUpTo returns the number of e's last step that is no later than a time, or -1.
func (q Question) stepsUpTo(e extension, last float64) float64 {
	last += calendar.Rounding * e.step.Length
	even := math.Floor((last - e.from) / e.step.Length)
	if !(even < maxAddedRows) || even < 0 {
		return max(even, -1)
	}
	// Months and local days are not all of one length, so it may be one more.
	return float64(sort.Search(int(even)+2, func(i int) bool { return q.Calendar.Add(e.from, e.step, i) > last }) - 1)
}

// query asks for t at its own times and the further ones, given what it may show. [Question.Extent] has refused a t that has no step.
func (q Question) query(t model.Trajectory) model.Query {
	shown, own := q.shown(t), t.Times
	if q.OnlyAhead {
		own = nil
	}
	times := slices.Clone(own)
	e, _ := q.extension(t)
	for i := range int(e.count) {
		time, near := q.Calendar.Add(e.from, e.step, int(e.first)+i), calendar.Rounding*e.step.Length
		if q.Until != nil {
			time = min(time, *q.Until)
		}
		if next := sort.SearchFloat64s(own, time-near); next == len(own) || own[next] > time+near {
			times = append(times, time)
		}
	}
	slices.Sort(times)
	times = slices.Compact(times)
	if last, measured := lastMeasured(shown); measured && q.OnlyAhead {
		times = times[UpTo(times, last):]
	}
	return model.Query{Context: shown, Times: times, Exact: q.Exact, Draws: q.Samples}
}

// lastMeasured returns the time of a context's last measurement, which may be in the past that it carries.
func lastMeasured(context model.Trajectory) (last float64, measured bool) {
	if n := len(context.Times); n > 0 {
		return context.Times[n-1], true
	}
	return context.PastTime, context.Past != nil
}

// shown returns the measurements of t that q does not withhold.
func (q Question) shown(t model.Trajectory) model.Trajectory {
	if q.GivenUntil != nil {
		t = t.Slice(0, UpTo(t.Times, *q.GivenUntil))
	}
	return t.Measured()
}

// UpTo counts the ascending times that are no later than last.
func UpTo(times []float64, last float64) int {
	return sort.Search(len(times), func(i int) bool { return times[i] > last })
}

// forPlot returns q with no draws or constant outputs, and with no more times than a picture can show.
// A curve gains even times among its own. A field is shown at its middle time and its last.
func (m *Model) forPlot(q model.Query, layout dataset.Layout) model.Query {
	const intervals, mostTimes = 240, 4096
	first, middle, last := q.Times[0], q.Times[(len(q.Times)-1)/2], q.Times[len(q.Times)-1]
	switch {
	case layout.Grid.IsField():
		q.Times = slices.Compact([]float64{middle, last})
	case m.Lawless: // Its harmonics would ring between the steps.
		q.Times = Evenly(q.Times, mostTimes)
	default:
		q.Times = WithEvenTimes(Evenly(q.Times, mostTimes), first, last, intervals)
		var doses mesh // whose peaks even times would miss
		if len(q.Context.Doses) > 0 && first < last {
			doses.follow(q, first, last, last-first)
		}
		if len(doses.asked) <= mostTimes {
			q.Times = union(q.Times, doses.asked)
		}
	}
	q.Draws, q.Derived = 0, m.Changing(q.Derived)
	return q
}

// WithEvenTimes returns, sorted and distinct, the times and the starts of so many equal intervals from first to last.
func WithEvenTimes(times []float64, first, last float64, intervals int) []float64 {
	times = slices.Clone(times)
	for i := range intervals {
		times = append(times, first+(last-first)*float64(i)/float64(intervals))
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// Evenly returns a copy of at most so many of the times, which ends with the last.
func Evenly(times []float64, most int) []float64 {
	kept := make([]float64, min(len(times), most))
	for i := range kept {
		kept[i] = times[(i+1)*len(times)/len(kept)-1]
	}
	return kept
}
