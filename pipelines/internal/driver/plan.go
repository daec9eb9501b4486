package driver

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"condp/internal/experiment"
	"condp/internal/runs"
	"condp/internal/specfile"
	"condp/model"
	"condp/model/catalog"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// maxCells is far above the paper's study, and catches a slip before it fills a disk.
const maxCells = 10_000

// A Plan is a list of cells, none of them twice.
type Plan struct {
	Study bool
	Cells []run.Cell
}

// Expand adds a sweep's cells, and checks each.
func (p *Plan) Expand(w spec.Sweep, firstSeed int64) error {
	variants, err := specfile.Variants(w)
	if err != nil {
		return err
	}
	for name := range w.Efforts {
		if err := catalog.Check(model.Settings{Name: name}); err != nil {
			return fault.Inputf("efforts: %w", err)
		}
	}
	seeds := max(w.Seeds, 1)
	if count := len(p.Cells) + len(variants)*seeds*len(w.Models); count > maxCells {
		return fault.Inputf("the study has at least %d cells, and the limit is %d\nUse fewer seeds, ratios or values.", count, maxCells)
	}
	for _, v := range variants {
		e, err := experiment.New(run.Dataset{}, v.Spec, 0)
		if err != nil {
			return err
		}
		for seed := range int64(seeds) {
			for _, name := range w.Models {
				s := v.Spec
				s.Model = specfile.ModelOf(w, name, s.Model)
				if _, err := checkedSettings(s); err != nil {
					return err
				}
				c := p.Name(s, firstSeed+seed)
				if _, err := SimulatedSearch(runs.Simulated{Cell: c, Experiment: e}, s.Discovery, 0); err != nil && w.Discover {
					return err
				}
				c.Places, c.Discover, c.Project = []run.Place{{Sweep: w.Name, Vary: w.Vary, Value: v.Value}}, w.Discover, w.Project
				p.add(c)
			}
		}
	}
	return nil
}

// add joins c to its twin, if the plan has one. That is done again only if c asks more of it.
func (p *Plan) add(c run.Cell) {
	i := slices.IndexFunc(p.Cells, func(other run.Cell) bool { return other.ID == c.ID })
	if i < 0 {
		p.Cells = append(p.Cells, c)
		return
	}
	twin := &p.Cells[i]
	twin.Done = twin.Done && (twin.Discover || !c.Discover) && (twin.Project || !c.Project)
	twin.Discover, twin.Project = twin.Discover || c.Discover, twin.Project || c.Project
	for _, place := range c.Places {
		if !slices.ContainsFunc(twin.Places, func(other run.Place) bool { return reflect.DeepEqual(place, other) }) {
			twin.Places = append(twin.Places, place)
		}
	}
}

// Name returns a cell with its names. In a study each name ends in a digest of
// all that decides its content, so that whatever can be shared is.
func (p *Plan) Name(s spec.Spec, seed int64) run.Cell {
	c := run.Cell{ID: s.Model.Name, Checkpoint: s.Model.Name, Seed: seed, Spec: s}
	if !p.Study {
		return c
	}
	c.ID = fmt.Sprintf("%s-%s-%s", s.Model.Name, s.System, runs.Digest(s, seed))
	settings := simulatedSettings(s)
	s.Model, s.Discovery = spec.Model{}, spec.Discovery{}
	c.Dataset = fmt.Sprintf("%s-%v-%v-seed%d-%s", s.System, s.Mask.TrainRatio, s.Mask.TestRatio, seed, runs.Digest(s))
	s.New, s.Mask.TestRatio, s.Mask.Context = spec.Group{}, 0, 0
	c.Checkpoint = fmt.Sprintf("%s-%s-%s", settings.Name, s.System, runs.Digest(s, seed, settings))
	return c
}

// A Renaming takes the names that this build gives to those that a run has for the same things.
type Renaming struct{ cells, datasets, checkpoints map[string]string }

// StoredNames lets a run's cells be known by their settings. A digest changes with each setting that is added to condp.
func StoredNames(m run.Manifest) Renaming {
	n := Renaming{map[string]string{}, map[string]string{}, map[string]string{}}
	for _, stored := range m.Cells {
		now := (&Plan{Study: m.Study}).Name(stored.Spec, stored.Seed)
		n.cells[now.ID], n.datasets[now.Dataset], n.checkpoints[now.Checkpoint] = stored.ID, stored.Dataset, stored.Checkpoint
	}
	return n
}

// Apply returns a cell under those names.
func (n Renaming) Apply(c run.Cell) run.Cell {
	c.ID, c.Dataset = cmp.Or(n.cells[c.ID], c.ID), cmp.Or(n.datasets[c.Dataset], c.Dataset)
	c.Checkpoint = cmp.Or(n.checkpoints[c.Checkpoint], c.Checkpoint)
	return c
}
