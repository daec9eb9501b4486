// Package experiment turns a spec into a dataset: it simulates the environments, masks them, and divides them into parts.
package experiment

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"condp/internal/dataset"
	"condp/internal/specfile"
	"condp/internal/work"
	"condp/numerics/random"
	"condp/numerics/systems"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// maxEnvironmentValues bounds one environment's trajectories, which a worker holds whole.
const maxEnvironmentValues = 1 << 26

// An Experiment is a spec under a seed, cut into parts: first those of the
// training environments, then those of the new ones.
type Experiment struct {
	Dataset run.Dataset
	Spec    spec.Spec
	Seed    uint64
	Layout  dataset.Layout
}

// New checks a spec's dataset, on its own and against its system.
func New(d run.Dataset, s spec.Spec, seed uint64) (Experiment, error) {
	if err := specfile.CheckDataset(s); err != nil {
		return Experiment{}, err
	}
	system, err := SystemOf(s)
	if err != nil {
		return Experiment{}, fault.Input(err)
	}
	e := Experiment{d, s, seed, dataset.Layout{Channels: system.Channels()}}
	if grid := system.Grid(); grid.NX > 0 {
		e.Layout.Grid = input.Grid{len(e.Layout.Channels), grid.NX, grid.NY}
	}
	for _, g := range e.groups() {
		if g.Environments == 0 {
			continue
		}
		given := e.parameters(g, g.name(0))
		for _, name := range slices.Sorted(maps.Keys(system.Defaults())) {
			if _, ok := given[name]; !ok && math.IsNaN(system.Defaults()[name]) {
				return Experiment{}, fault.Inputf("the equations' parameter %s has no value in the %s environments\n"+
					"Give it one under [parameters], or a range under both [training.parameters] and [new.parameters].", name, g.prefix)
			}
		}
		if _, err := systems.Resolve(system, given); err != nil {
			return Experiment{}, fault.Input(err)
		}
		if values := e.values(g); values > maxEnvironmentValues {
			return Experiment{}, fault.Inputf("an environment would hold %d values, and the limit is %d\nUse fewer trajectories or points.",
				values, maxEnvironmentValues)
		}
	}
	return e, nil
}

// SystemOf returns the system that a spec names, or writes out.
func SystemOf(s spec.Spec) (systems.System, error) {
	if s.Equations == "" {
		return systems.Lookup(s.System)
	}
	if slices.Contains(systems.Names(), s.System) {
		return nil, fmt.Errorf("system is %q, which is built in, but the spec has equations too; give yours another name, or put what the model is to know in model.equations", s.System)
	}
	system, err := systems.Written(s.Equations, s.Channels, s.Starts)
	if err != nil {
		return nil, err
	}
	for _, name := range system.Channels() {
		if slices.Contains([]string{"env", "traj", "time", "task", "t0"}, strings.ToLower(name)) {
			return nil, fmt.Errorf("a channel cannot be called %s, as the dataset has such a column; choose another name", name)
		}
	}
	return system, nil
}

// A group is the training environments, or the new ones.
type group struct {
	spec.Group
	prefix string
}

func (e Experiment) groups() [2]group {
	return [2]group{{e.Spec.Training, "train"}, {e.Spec.New, "new"}}
}

// name pads the number, so that names sort as their numbers do.
func (g group) name(i int) string {
	return fmt.Sprintf("%s-%0*d", g.prefix, max(3, len(strconv.Itoa(g.Environments-1))), i)
}

// number undoes name. It returns -1 for a name that is not the group's.
func (g group) number(env string) int {
	i, err := strconv.Atoi(strings.TrimPrefix(env, g.prefix+"-"))
	if err != nil || i < 0 || i >= g.Environments || g.name(i) != env {
		return -1
	}
	return i
}

// trajectories names those of one environment: the ones to learn from, then the tests.
func (g group) trajectories() []string {
	var names []string
	for i := range g.Trajectories {
		names = append(names, strconv.Itoa(i))
	}
	for i := range g.TestTrajectories {
		names = append(names, "test-"+strconv.Itoa(i))
	}
	return names
}

func (e Experiment) values(g group) int {
	return (g.Trajectories + g.TestTrajectories) * e.Spec.Sampling.Times() * e.Layout.Width()
}

// Values returns how many values are simulated in all.
func (e Experiment) Values() (values int) {
	for _, g := range e.groups() {
		values += g.Environments * e.values(g)
	}
	return values
}

func (e Experiment) perPart(g group) int { return max(1, work.PartValues/max(e.values(g), 1)) }

func (e Experiment) parts(g group) int { return (g.Environments + e.perPart(g) - 1) / e.perPart(g) }

// Training returns the parts of the training environments.
func (e Experiment) Training() work.Span { return work.Span{From: 0, To: e.parts(e.groups()[0])} }

// New returns the parts of the new environments.
func (e Experiment) New() work.Span {
	from := e.Training().To
	return work.Span{From: from, To: from + e.parts(e.groups()[1])}
}

// All returns every part.
func (e Experiment) All() work.Span { return work.Span{From: 0, To: e.New().To} }

// part returns a part's group and the names of its environments.
func (e Experiment) part(i int) (group, []string) {
	g := e.groups()[0]
	if from := e.New().From; i >= from {
		g, i = e.groups()[1], i-from
	}
	var names []string
	for env := i * e.perPart(g); env < min((i+1)*e.perPart(g), g.Environments); env++ {
		names = append(names, g.name(env))
	}
	return g, names
}

// PartOf returns the part that holds an environment, or -1 if there is no such environment.
func (e Experiment) PartOf(env string) int {
	first := 0
	for _, g := range e.groups() {
		if i := g.number(env); i >= 0 {
			return first + i/e.perPart(g)
		}
		first += e.parts(g)
	}
	return -1
}

// Index returns the range of names in each part.
func (e Experiment) Index() []run.Bucket {
	index := make([]run.Bucket, e.All().Len())
	for part := range index {
		_, names := e.part(part)
		index[part] = run.Bucket{First: names[0], Last: names[len(names)-1]}
	}
	return index
}

// Source returns a split that models may read.
func (e Experiment) Source(s run.Split) work.Source {
	return work.Source{Table: s.Parquet, Layout: e.Layout}
}

// key returns the random stream of one purpose and one trajectory.
func (e Experiment) key(purpose string, t dataset.Trajectory) random.Key {
	return random.NewKey(e.Seed, purpose).With(t.Env).With(t.Name)
}

// parameters returns those that the spec sets for an environment.
func (e Experiment) parameters(g group, env string) systems.Params {
	p := systems.Params{}
	maps.Copy(p, e.Spec.Parameters)
	for name, bounds := range g.Parameters {
		draw := random.NewKey(e.Seed, "parameters").With(env).With(name).Rand().Float64()
		if g.Levels > 0 {
			draw = float64(g.number(env)%g.Levels) / float64(max(g.Levels-1, 1))
		}
		p[name] = bounds[0] + draw*(bounds[1]-bounds[0])
	}
	return p
}

// dropped returns the training environments that the mask hides. A larger share
// hides the same ones and more, and one always remains.
func (e Experiment) dropped() map[string]bool {
	g, key := e.groups()[0], random.NewKey(e.Seed, "drop environments")
	count := min(int(e.Spec.Mask.DropEnvironments*float64(g.Environments)+0.5), g.Environments-1)
	if count == 0 {
		return nil
	}
	order := key.Rand().Perm(g.Environments)
	dropped := make(map[string]bool, count)
	for _, i := range order[:count] {
		dropped[g.name(i)] = true
	}
	return dropped
}

// Task returns that of a part's tests.
func (e Experiment) Task(part int) string {
	if part < e.Training().To {
		return table.Transductive
	}
	return table.Inductive
}

// Learning returns the split that holds a part's trajectories to learn from.
func (e Experiment) Learning(part int) run.Split {
	if part < e.Training().To {
		return e.Dataset.Train
	}
	return e.Dataset.Tune
}

// Mapping returns the one that reads the experiment's own tables.
func (e Experiment) Mapping() input.Mapping {
	return input.Mapping{Time: "time", States: e.Layout.Channels, Grid: e.Layout.Grid, Resolved: true}
}
