package gather

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/reader"
	"condp/schemas/input"
)

// A gatherer makes the trajectories of one environment from its sorted rows.
type gatherer struct {
	source  *reader.Source
	mapping input.Mapping
	env     []dataset.Trajectory
	doses   []dose  // the rows that have one at the latest time
	vacant  []int   // for each channel, the first row of the latest time that lacks it
	now     instant // of event records
}

func (g *gatherer) add(row reader.Row) error {
	n := len(g.env)
	if n > 0 && (g.env[n-1].Name != row.Traj || !endsAt(g.env[n-1].Times, row.Time)) {
		if err := g.settleDoses(); err != nil {
			return err
		}
	}
	if n == 0 || g.env[n-1].Name != row.Traj {
		g.env = append(g.env, dataset.Trajectory{Env: row.Env, Name: row.Traj, Start: row.Time})
	}
	t := &g.env[len(g.env)-1]
	if reader.IsRecords(g.mapping) {
		return g.addRecord(t, row)
	}
	if g.mapping.Channel == "" {
		t.Times, t.Values = append(t.Times, row.Time), append(t.Values, row.Values...)
	} else {
		g.pack(t, row)
	}
	amount, inputs, _ := reader.SplitDrivers(g.mapping, row.Drivers)
	if cancels := g.source.Cancels && g.mapping.Dose != "" && amount == 0 && !slices.ContainsFunc(row.Values, censor.Recorded); cancels || row.Dosed(g.mapping) {
		g.doses = append(g.doses, g.doseOf(row, amount))
	}
	return g.addInputs(t, row.Time, inputs)
}

func endsAt(times []float64, time float64) bool { return len(times) > 0 && times[len(times)-1] == time }

func isKnown(v float64) bool { return !math.IsNaN(v) }

func fillBlanks(dst, from []float64) {
	for i, v := range dst {
		if math.IsNaN(v) {
			dst[i] = from[i]
		}
	}
}

// pack puts the long form's measurements of one time side by side, as the wide
// form has them. Only replicates get further rows.
func (g *gatherer) pack(t *dataset.Trajectory, row reader.Row) {
	width := len(row.Values)
	grow := func() {
		t.Times, t.Values = append(t.Times, row.Time), append(t.Values, slices.Repeat([]float64{math.NaN()}, width)...)
	}
	if !endsAt(t.Times, row.Time) {
		g.vacant = slices.Repeat([]int{len(t.Times)}, width)
		grow()
	}
	for c, v := range row.Values {
		if !censor.Recorded(v) {
			continue
		}
		if g.vacant[c] == len(t.Times) {
			grow()
		}
		t.Values[g.vacant[c]*width+c] = v
		g.vacant[c]++
	}
}

// addInputs keeps the inputs of each distinct time, blanks and all.
func (g *gatherer) addInputs(t *dataset.Trajectory, time float64, inputs []float64) error {
	if len(inputs) == 0 {
		return nil
	}
	if !endsAt(t.InputTimes, time) {
		t.InputTimes, t.Inputs = append(t.InputTimes, time), append(t.Inputs, inputs...)
	}
	latest := t.Inputs[len(t.Inputs)-len(inputs):]
	fillBlanks(latest, inputs)
	for i, v := range inputs {
		if !isKnown(v) || v == latest[i] {
			continue
		}
		if !calendar.Calendar(g.mapping.Calendar).MayComeTwice(time) {
			return &reader.Error{
				Column:  g.mapping.Inputs[i],
				Problem: fmt.Sprintf("trajectory %q of environment %q has both %v and %v at time %v", t.Name, t.Env, latest[i], v, time),
				Advice:  "An input holds from its row on, so keep only the new value.",
			}
		}
		latest[i] = (latest[i] + v) / 2 // for the two hours that a clock gives one name
	}
	return nil
}

// finish returns the environment, given its covariates as a row has them.
func (g *gatherer) finish(constants []float64) ([]dataset.Trajectory, error) {
	if err := g.settleDoses(); err != nil {
		return nil, err
	}
	env, covariates := g.env, reader.Indicators(g.mapping, constants)
	for i := range env {
		env[i].Covariates = covariates
		if err := cmp.Or(g.holdInputs(&env[i]), start(g.mapping, &env[i])); err != nil {
			return nil, err
		}
	}
	return env, nil
}

// holdInputs fills the blanks, and keeps only the start, the times of change, and how far each input was given.
func (g *gatherer) holdInputs(t *dataset.Trajectory) error {
	n := len(g.mapping.Inputs)
	if n == 0 {
		return nil
	}
	if i := slices.IndexFunc(t.Inputs[:n], math.IsNaN); i >= 0 {
		problem := fmt.Sprintf("trajectory %q of environment %q has no value of this input", t.Name, t.Env)
		for row, time := range t.InputTimes {
			if isKnown(t.Inputs[row*n+i]) {
				problem += fmt.Sprintf(" from its start at time %v until %v", t.Start, time)
				break
			}
		}
		return &reader.Error{Column: g.mapping.Inputs[i], Problem: problem, Advice: "Fill it in on the trajectory's first row, with 0 if it is off, and wherever it changes."}
	}
	if reader.IsRecords(g.mapping) { // They have no blanks, and what they last say is a plan.
		return nil
	}
	t.InputsUntil = make([]float64, n)
	for at, v := range t.Inputs {
		if isKnown(v) {
			t.InputsUntil[at%n] = t.InputTimes[at/n]
		}
	}
	times, held := t.InputTimes[:1], t.Inputs[:n]
	for i, time := range t.InputTimes {
		row, last := t.Inputs[i*n:][:n], held[len(held)-n:]
		fillBlanks(row, last)
		if !slices.Equal(row, last) {
			times, held = append(times, time), append(held, row...)
		}
	}
	t.InputTimes, t.Inputs = times, held
	return nil
}
