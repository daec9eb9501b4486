package predict

import (
	"condp/internal/dataset"
	"condp/model"
	"condp/schemas/fault"
)

const (
	// maxEnvironmentValues bounds what a question adds to one environment, as a worker holds its times and its draws whole.
	maxEnvironmentValues = 1 << 22
	// maxJointValues bounds one draw of a trajectory, for each value of which a model keeps about a kilobyte.
	maxJointValues = 1 << 19
	// maxAddedRows bounds what it adds to them all. So many fill tens of gigabytes.
	maxAddedRows = 1e9
)

// An Extent is what a question comes to on some environments.
type Extent struct {
	Adds, Shows bool    // any time, and any row, of any trajectory
	Own, Rows   float64 // of the output: for the data's own times, and in all
	Growth      int     // the values that they gain, draws included
}

// Extent works out the size of the answer for one environment, and refuses one that is past a limit.
func (q Question) Extent(env []dataset.Trajectory) (e Extent, err error) {
	added, longest := 0.0, 0.0
	for _, t := range env {
		further, err := q.extension(model.Trajectory(t))
		if err != nil {
			return e, err
		}
		own, more := float64(len(t.Values)), further.count*float64(len(t.Values)/len(t.Times))
		if q.OnlyAhead {
			own = 0
		}
		e.Own, added, longest = e.Own+own, added+more, max(longest, own+more)
		e.Shows = e.Shows || q.GivenUntil == nil || t.Times[0] <= *q.GivenUntil
	}
	drawn := (e.Own + added) * float64(q.Samples)
	switch name := env[0].Env; {
	case q.Horizon > 0 && added > maxEnvironmentValues:
		return e, fault.Inputf("--horizon asks for %.3g more values of environment %q, and the limit is %d\nAsk for fewer steps.", added, name, maxEnvironmentValues)
	case !(added <= maxEnvironmentValues):
		return e, fault.Inputf("--until and --step ask for %.3g more values of environment %q, and the limit is %d\nUse a longer --step.", added, name, maxEnvironmentValues)
	case drawn > maxEnvironmentValues:
		return e, fault.Inputf("--samples asks for %.3g values of environment %q, and the limit is %d\nAsk for fewer samples or times.", drawn, name, maxEnvironmentValues)
	case q.Samples > 0 && longest > maxJointValues:
		return e, fault.Inputf("--samples asks for joint draws of %.3g values of environment %q, and the limit is %d\nAsk for fewer times.", longest, name, maxJointValues)
	}
	e.Adds, e.Rows, e.Growth = added > 0, max(e.Own+added, drawn), int(added+drawn)+len(env)*q.Draws
	return e, nil
}

// Merge adds the extent on other environments.
func (e *Extent) Merge(other Extent) {
	*e = Extent{e.Adds || other.Adds, e.Shows || other.Shows, e.Own + other.Own, e.Rows + other.Rows, e.Growth + other.Growth}
}

// Check refuses the extent on all the environments, if it is past the limit.
func (e Extent) Check() error {
	if e.Rows-e.Own > maxAddedRows {
		return fault.Inputf("the forecast would have %.3g rows, and --horizon, --until and --samples may add at most %g\n"+
			"Use a longer --step or fewer samples, or forecast some environments at a time.", e.Rows, maxAddedRows)
	}
	return nil
}
