package predict

import (
	"math"
	"slices"
	"sort"
	"strconv"

	"condp/internal/dataset"
	"condp/model"
	"condp/numerics/random"
	"condp/schemas/fault"
	"condp/schemas/table"
)

// A Question says what to forecast.
type Question struct {
	GivenUntil *float64 // if set, later values are withheld from the model
	Dated      bool     // the times are dates
	// If Step is positive, each trajectory gets further times, Step apart and up to Until.
	// They are counted from From if that is set, and else from its last row.
	From        *float64
	Until, Step float64
	Level       float64
	Codes       Policy
	Samples     int    // joint draws of each trajectory
	Seed        uint64 // of those
}

const maxSamples = 10_000

// Check refuses a question that makes no sense.
func (q Question) Check() error {
	switch {
	case !(0 < q.Level && q.Level < 1):
		return fault.Inputf("--level is %v, but must lie between 0 and 1, such as 0.95", q.Level)
	case !slices.Contains([]Policy{Auto, Keep, Update, New}, q.Codes):
		return fault.Inputf("--codes is %q, but must be auto, keep, update or new", q.Codes)
	case q.Samples < 0 || q.Samples > maxSamples:
		return fault.Inputf("--samples is %d, but must be from 0 to %d", q.Samples, maxSamples)
	case table.Finite(q.Step) == nil || q.Step < 0:
		return fault.Inputf("--step is %v, but must be above 0", q.Step)
	case table.Finite(q.Until) == nil || q.GivenUntil != nil && table.Finite(*q.GivenUntil) == nil:
		return fault.Inputf("--until and --given-until must be finite")
	}
	return nil
}

// slack is the share of a step within which two times are one. It lets 0.1 step to 0.3, for all its rounding.
const slack = 1e-9

// steps returns the time that t's further times are counted from, the number of the first, and how many there are.
func (q Question) steps(t model.Trajectory) (origin, first, count float64) {
	if q.Step <= 0 {
		return 0, 0, 0
	}
	origin, first = t.Times[len(t.Times)-1], 1
	if q.From != nil {
		origin, first = *q.From, max(math.Ceil((min(t.Start, t.Times[0])-*q.From)/q.Step-slack), 0)
	}
	last := math.Floor((q.Until-origin)/q.Step + slack)
	return origin, first, max(last-first+1, 0)
}

// query asks for t at its own times and the further ones, given what it may show.
func (q Question) query(t model.Trajectory) model.Query {
	times := slices.Clone(t.Times)
	origin, first, count := q.steps(t)
	for i := range int(count) {
		time := min(Tidied(origin+(first+float64(i))*q.Step, slack*q.Step), q.Until)
		if next := sort.SearchFloat64s(t.Times, time-slack*q.Step); next == len(t.Times) || t.Times[next] > time+slack*q.Step {
			times = append(times, time)
		}
	}
	slices.Sort(times)
	times = slices.Compact(times)
	return model.Query{Context: q.shown(t), Times: times, Draws: q.Samples, Key: random.NewKey(q.Seed, "samples").With(t.Env)}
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

// Tidied returns the decimal that a computed time stands for, if one lies within the tolerance: 0.3 for 3 × 0.1.
func Tidied(time, tolerance float64) float64 {
	const digits = 14
	if short, err := strconv.ParseFloat(strconv.FormatFloat(time, 'g', digits, 64), 64); err == nil && math.Abs(short-time) <= tolerance {
		return short
	}
	return time
}

// forPlot returns q with no draws, and with no more times than a picture can show.
// A curve gains even times among its own. A field is shown at its middle time and its last.
func forPlot(q model.Query, layout dataset.Layout) model.Query {
	const intervals, mostTimes = 240, 4096
	first, middle, last := q.Times[0], q.Times[(len(q.Times)-1)/2], q.Times[len(q.Times)-1]
	if layout.Grid.IsField() {
		q.Times = slices.Compact([]float64{middle, last})
	} else {
		q.Times = WithEvenTimes(Evenly(q.Times, mostTimes), first, last, intervals)
	}
	q.Draws = 0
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
