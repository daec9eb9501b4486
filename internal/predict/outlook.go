package predict

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/calendar"
	"condp/model"
	"condp/numerics/random"
)

const (
	// The paths come in opposite pairs, whose shocks are the rows of a Hadamard matrix. So any 16 shocks in a
	// row are exactly uncorrelated over the paths, and a linear response to them has its exact variance.
	pairs, paths = 16, 2 * pairs
	// longestHistory, in steps, holds several weeks of quarter hours. Beyond mostSteps, a path stays at its mean.
	longestHistory, mostSteps = 1 << 12, 1 << 16
)

// An outlook is the forecast of a trajectory's inputs, at whole steps after its last measurement.
type outlook struct {
	calendar calendar.Calendar
	step     calendar.Step
	last     float64
	courses  []*course // of each input; nil for one that is given, or held
	key      random.Key
}

// newOutlook returns nil if all inputs are given or held.
func (m *Model) newOutlook(t model.Trajectory, last float64) *outlook {
	const finest = 32 // a step that is so many times finer than the training's gives way to that
	o := &outlook{calendar: m.calendar, last: last, courses: make([]*course, len(t.InputsUntil)), key: random.NewKey(0, "inputs").With(t.Env).With(t.Name)}
	o.step = m.calendar.StepFor(t.Measured().Times)
	if gap := m.Summary.Gaps.Mean; gap == 0 {
		return nil
	} else if o.step.Length < gap/finest {
		o.step = calendar.Step{Length: gap}
	}
	for j, until := range t.InputsUntil {
		fleet := fleetOf(m.Summary, j, o.step.Length)
		if until > last || isHeld(t, j, last, fleet) {
			continue
		}
		var history []float64
		blank := int(math.Round((last - until) / o.step.Length))
		for k := blank; len(history) == 0 || len(history) < longestHistory && o.time(-k) >= t.InputTimes[0]; k++ {
			history = append(history, inputsAt(t, o.time(-k))[j])
		}
		slices.Reverse(history)
		o.courses[j] = newCourse(history, blank, o.periods(), fleet)
	}
	if o.inputs() == nil {
		return nil
	}
	return o
}

// inputs returns the numbers of those that are forecast. o may be nil.
func (o *outlook) inputs() (all []int) {
	for j := 0; o != nil && j < len(o.courses); j++ {
		if o.courses[j] != nil {
			all = append(all, j)
		}
	}
	return all
}

// isHeld reports whether input j is a setting, which stays until someone changes it. So is one that never changed within a
// trajectory of the training, and one with two of three signs: it seldom changes, it is off, and it was left blank since its last change.
func isHeld(t model.Trajectory, j int, last float64, f fleet) bool {
	const few = 4 // changes: more than on and off again
	changes, n := 0, len(t.InputsUntil)
	for at := j + n; at < len(t.Inputs); at += n {
		if t.Inputs[at] != t.Inputs[at-n] {
			changes++
		}
	}
	seldom, off, blank := changes < few && f.changes < few, inputsAt(t, last)[j] == 0 && f.low >= 0, t.InputsUntil[j] < last
	return f.changes == 0 || f.unsure && changes == 0 || seldom && (off || blank) || off && blank
}

// time returns that of a step, as a row would have it.
func (o *outlook) time(step int) float64 {
	return o.calendar.Add(o.last, o.step, step)
}

// periods returns the cycles of the calendar that are whole numbers of steps: a day and a week, or for months a year.
func (o *outlook) periods() (all []int) {
	const tolerance = 1e-3
	day := o.calendar.Day() / o.step.Length
	lengths := []float64{day, float64(7-bits.OnesCount8(o.step.Closed)) * day}
	if o.step.Months > 0 {
		lengths = []float64{12 / float64(o.step.Months)}
	}
	for _, steps := range lengths {
		if whole := math.Round(steps); 2 <= whole && whole <= longestHistory && math.Abs(steps-whole) < tolerance {
			all = append(all, int(whole))
		}
	}
	return all
}

// following returns copies of t whose inputs go on up to a time: the first along their means, and any others along the paths.
func (o *outlook) following(t model.Trajectory, end float64, count int) []model.Trajectory {
	n, known := len(o.courses), UpTo(t.InputTimes, o.last)
	var steps []float64
	for len(steps) < mostSteps && o.time(len(steps)+1) <= end {
		steps = append(steps, o.time(len(steps)+1))
	}
	times := slices.Concat(steps, t.InputTimes[known:])
	slices.Sort(times)
	times = slices.Compact(times)
	all, allTimes := make([]model.Trajectory, count), slices.Concat(t.InputTimes[:known], times)
	for path := range all {
		all[path] = t
		all[path].InputTimes, all[path].Inputs = allTimes, slices.Grow(slices.Clone(t.Inputs[:known*n]), len(times)*n)
	}
	values, misses := make([][1 + paths]float64, n), make([][paths]float64, n)
	signs, step, shock := o.key.Rand(), 0, 0
	for _, time := range times {
		if step < len(steps) && time == steps[step] {
			step++
			for j, c := range o.courses {
				if c != nil {
					values[j] = c.next(step, &misses[j], shocks(shock, signs.IntN(2)))
					shock++
				}
			}
		}
		for j, v := range inputsAt(t, time) {
			for path := range all {
				if o.courses[j] != nil && step > 0 {
					v = values[j][path]
				}
				all[path].Inputs = append(all[path].Inputs, v)
			}
		}
	}
	return all
}

// shocks returns shock number i of each path. A random flip, of 0 or 1, keeps those that share a row from adding up.
func shocks(i, flip int) (all [paths]float64) {
	for pair := range pairs {
		all[pair] = float64(1 - 2*((bits.OnesCount(uint(i%pairs&pair))+flip)%2))
		all[pairs+pair] = -all[pair]
	}
	return all
}

// next returns an input's mean at a step, and then its paths, whose distances from the mean it moves on by some shocks.
func (c *course) next(step int, misses *[paths]float64, shocks [paths]float64) (values [1 + paths]float64) {
	floats.Scale(c.persistence, misses[:])
	floats.AddScaled(misses[:], c.shock(step), shocks[:])
	if step == mostSteps {
		clear(misses[:])
	}
	values[0] = c.mean(step)
	confine(values[1:], values[0], misses[:], c.low, c.high)
	return values
}

// confine sets values to a mean plus some misses, cut off at a range. They are moved and stretched first, so that
// their mean stays, and as far as may be their spread. That gives rain its many zeros and its few downpours.
func confine(values []float64, mean float64, misses []float64, low, high float64) {
	const stretchings, mostStretch, halvings = 4, 1.5, 20
	stretch, spread := 1.0, floats.Norm(misses, 2)
	place := func(centre float64) (sum, squares float64) {
		for i, miss := range misses {
			values[i] = min(max(centre+stretch*miss, low), high)
			sum, squares = sum+values[i]-mean, squares+square(values[i]-mean)
		}
		return sum, squares
	}
	place(mean)
	reach := slices.Max(misses)
	for i := 0; i < stretchings && (mean-reach < low || mean+reach > high); i++ {
		var sum, squares float64
		for centre, move, k := mean, stretch*reach/2, 0; k < halvings; move, k = move/2, k+1 {
			sum, squares = place(centre)
			centre -= math.Copysign(move, sum)
		}
		stretch *= min(spread/math.Sqrt(squares), mostStretch)
	}
}
