package pipelines

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/manifest"
	"condp/schemas/spec"
	"condp/schemas/store"
	"condp/transforms"
)

// A base is the cell of a finished run that a command reads.
type base struct {
	folder   transforms.Folder
	cell     transforms.Cell
	training string // the writer of its part of the training table
	settings spec.Model
	mapping  input.Mapping
	index    []manifest.Bucket // of its codes
}

// openFinished returns a run that a command has finished.
func (d driver) openFinished(ctx context.Context, folder string) (*run, error) {
	path, err := d.reach(folder)
	if err != nil {
		return nil, err
	}
	m, err := manifest.Read(ctx, folder)
	switch {
	case errors.Is(err, manifest.ErrNone):
		return nil, fault.Inputf("%s is not a condp run\nGive the folder that 'condp fit', 'adapt' or 'run' wrote, and then the data.", folder)
	case err != nil:
		return nil, err
	case m.State != manifest.Finished:
		return nil, fault.Inputf("%s is not finished\nRepeat its 'condp %s' command to finish it.", folder, m.Command)
	}
	return &run{d, path, m}, nil
}

func (d driver) openBase(ctx context.Context, folder, id string) (base, error) {
	r, err := d.openFinished(ctx, folder)
	if err != nil {
		return base{}, err
	}
	return r.trainedBase(ctx, id)
}

// trainedBase is like base, and makes sure that the cell's model can be loaded.
func (r *run) trainedBase(ctx context.Context, id string) (base, error) {
	b, err := r.base(id)
	if err != nil {
		return base{}, err
	}
	err = transforms.CheckTrained(ctx, b.cell.Trained)
	if errors.Is(err, fs.ErrNotExist) {
		err = store.Damaged(string(r.folder), err)
	}
	return b, err
}

// base finds a cell by its ID. With none, it is the only cell, or that of the spec's own model.
func (r *run) base(id string) (base, error) {
	m := r.manifest
	if m.Validation != nil {
		return base{}, fault.Inputf("%s is a validation, whose models each lack some of the data\nTrain on all of them with 'condp fit'.", r.folder)
	}
	if m.Model != nil {
		if id != "" && id != m.Model.Name {
			return base{}, fault.Inputf("%s has no cell %q, but only %s\nLeave out --cell.", r.folder, id, m.Model.Name)
		}
		return base{r.folder, r.measuredCell(), m.Model.Name, *m.Model, m.Mapping, m.Codes}, nil
	}
	trained := r.trainedCells()
	if len(trained) == 0 {
		return base{}, fault.Inputf("%s holds a dataset, but no model\nTrain one with 'condp fit' or 'condp run'.", r.folder)
	}
	var ids []string
	for _, c := range trained {
		if ids = append(ids, c.ID); c.ID == id || id == "" && (len(trained) == 1 || !m.Study && c.ID == m.Spec.Model.Name) {
			s, err := r.simulatedCell(c)
			return base{r.folder, s.files, c.Checkpoint, c.Spec.Model, mappingOf(s.experiment), s.experiment.Index()}, err
		}
	}
	return base{}, fault.Inputf("--cell must name one of the cells of %s: %s\nIts summary table says what each is.", r.folder, abridge(ids, len(ids)))
}

func (r *run) trainedCells() []manifest.Cell {
	return slices.DeleteFunc(slices.Clone(r.manifest.Cells), func(c manifest.Cell) bool { return !c.Done || c.Checkpoint == "" })
}

// withBaseData is like withData, but reads the files as the base read its own,
// except where flags say otherwise.
func withBaseData[T any](ctx context.Context, d driver, b base, data Data, use func(*sorted) (T, error)) (result T, err error) {
	flags, m := data.Mapping, b.mapping
	if flags.Grid.IsField() && flags.Grid != m.Grid {
		if m.Grid.IsField() {
			return result, fault.Inputf("--grid is %s, but %s was trained on %s", flags.Grid, b.folder, m.Grid)
		}
		return result, fault.Inputf("--grid is %s, but %s was not trained on a field", flags.Grid, b.folder)
	}
	if flags.Dose != "" && m.Dose == "" {
		return result, fault.Inputf("--dose is given, but %s was fitted without doses", b.folder)
	}
	err = cmp.Or(
		b.overrule("state", "channels", &m.States, flags.States),
		b.overrule("input", "inputs", &m.Inputs, flags.Inputs),
		b.overrule("covariate", "covariates", &m.Covariates, flags.Covariates),
	)
	if err != nil {
		return result, err
	}
	if len(flags.States) > 0 {
		m.Log = nil
		for c, logged := range b.mapping.Logged() {
			if logged {
				m.Log = append(m.Log, flags.States[c])
			}
		}
	}
	m.Channel, m.Value, m.Dose = cmp.Or(flags.Channel, m.Channel), cmp.Or(flags.Value, m.Value), cmp.Or(flags.Dose, m.Dose)
	m.Env, m.Traj, m.Time = cmp.Or(flags.Env, m.Env), cmp.Or(flags.Traj, m.Traj), cmp.Or(flags.Time, m.Time)
	m.Clock, m.Sheet, m.Encoding = cmp.Or(flags.Clock, m.Clock), flags.Sheet, flags.Encoding
	if m.Calendar.Unit != "" && flags.Calendar.Unit != "" && flags.Calendar.Day() != m.Calendar.Day() {
		return result, fault.Inputf("--time-unit is %s, but the times of %s count %s\nLeave it out.", flags.Calendar.Unit, b.folder, m.Calendar.Unit)
	}
	m.Calendar.Unit, m.Calendar.Order = cmp.Or(m.Calendar.Unit, flags.Calendar.Unit), cmp.Or(flags.Calendar.Order, m.Calendar.Order)
	m.Rename = map[string]string{}
	maps.Copy(m.Rename, b.mapping.Rename)
	maps.Copy(m.Rename, flags.Rename)
	return withData(ctx, d, Data{data.Paths, m}, func(s *sorted) (T, error) {
		if err := checkNamed(flags, s.source.Roles()); err != nil {
			return result, err
		}
		return use(s)
	})
}

// overrule replaces the base's names of some columns with a flag's, if it has any.
func (b base) overrule(flag, what string, own *[]string, given []string) error {
	switch listed := abridge(*own, len(*own)); {
	case len(given) == 0:
		return nil
	case len(*own) == 0:
		return fault.Inputf("--%s is given, but %s was fitted without %s", flag, b.folder, what)
	case len(given) != len(*own):
		return fault.Inputf("--%s names %d columns, but %s has %d %s: %s\nName a column for each, in that order.", flag, len(given), b.folder, len(*own), what, listed)
	case !slices.Equal(given, *own) && slices.Equal(slices.Sorted(slices.Values(given)), slices.Sorted(slices.Values(*own))):
		return fault.Inputf("--%s lists the %s of %s in another order than its own: %s", flag, what, b.folder, listed)
	}
	*own = given
	return nil
}

// checkNamed refuses a flag that names no column. A run's own mapping may name
// columns that new files lack, so the reader lets these pass.
func checkNamed(flags input.Mapping, roles []input.Role) error {
	named := [][2]string{{"env", flags.Env}, {"traj", flags.Traj}, {"time", flags.Time}, {"clock", flags.Clock}, {"channel", flags.Channel}, {"value", flags.Value}}
	for _, state := range flags.States {
		named = append(named, [2]string{"state", state})
	}
	for _, old := range slices.Sorted(maps.Keys(flags.Rename)) {
		named = append(named, [2]string{"rename", old})
	}
	for _, n := range named {
		flag, name := n[0], strings.TrimSpace(n[1])
		matches := func(r input.Role) bool { return strings.EqualFold(r.Name, name) || strings.EqualFold(r.Column, name) }
		if name != "" && !slices.ContainsFunc(roles, matches) {
			return fault.Inputf("--%s names the column %q, which the data do not have", flag, name)
		}
	}
	return nil
}
