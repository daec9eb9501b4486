package pipelines

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"condp/internal/calendar"
	"condp/internal/prose"
	"condp/internal/reader"
	"condp/internal/runs"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/run"
)

// withBaseData is like withIntake, but reads the files as the base read its own,
// except where flags say otherwise.
func withBaseData[T any](ctx context.Context, d driver.Driver, b runs.Base, data Data, ask brief, use func(*intake) (T, error)) (result T, err error) {
	flags, m := data.Mapping, b.Mapping
	if flags.Grid.IsField() && flags.Grid != m.Grid {
		if m.Grid.IsField() {
			return result, fault.Inputf("--grid is %s, but %s was trained on %s", flags.Grid, b.Folder, m.Grid)
		}
		return result, fault.Inputf("--grid is %s, but %s was not trained on a field", flags.Grid, b.Folder)
	}
	if err := checkGeometry(b, flags); err != nil {
		return result, err
	}
	if flags.Dose != "" && m.Dose == "" {
		return result, fault.Inputf("--dose is given, but %s was fitted without doses", b.Folder)
	}
	if reader.IsRecords(m) && reader.IsRecords(flags) {
		flags.Layout = ""
	}
	switch {
	case flags.Layout != "":
		m.Layout, m.Channel, m.Value = flags.Layout, "", ""
	case reader.IsRecords(m): // The flags of its fit may be repeated, though a covariate became an input.
		isInput := func(name string) bool {
			return slices.ContainsFunc(m.Inputs, func(own string) bool { return strings.EqualFold(own, name) })
		}
		flags.Covariates = slices.DeleteFunc(slices.Clone(flags.Covariates), isInput)
		flags.Inputs = slices.DeleteFunc(slices.Clone(flags.Inputs), isInput)
	case flags.Channel != "" || flags.Env != "":
		m.Layout = ""
	}
	if reader.IsRecords(m) && cmp.Or(m.Channel, flags.Channel) == "" && flags.Value != "" && flags.States == nil {
		flags.States, flags.Value = []string{flags.Value}, ""
	}
	if m.Layout == input.LayoutColumns {
		m.Wells, flags.States = flags.States, nil
	}
	if flags.Time != "" { // The run's name for its times may be all that says their unit.
		m.Units.Time = reader.TimeUnit(m)
	}
	err = cmp.Or(
		overrule(b, "state", "channels", &m.States, flags.States),
		overrule(b, "input", "inputs", &m.Inputs, flags.Inputs),
		overrule(b, "covariate", "covariates", &m.Covariates, flags.Covariates),
	)
	if err != nil {
		return result, err
	}
	if len(flags.States) > 0 {
		m.Log = nil
		for c, logged := range b.Mapping.Logged() {
			if logged {
				m.Log = append(m.Log, flags.States[c])
			}
		}
	}
	m.Channel, m.Value, m.Dose = cmp.Or(flags.Channel, m.Channel), cmp.Or(flags.Value, m.Value), cmp.Or(flags.Dose, m.Dose)
	if flags.Env != "" && flags.Env != m.Env || flags.Layout != "" {
		m.Keys = nil
	}
	m.Env, m.Traj, m.Time = cmp.Or(flags.Env, m.Env), cmp.Or(flags.Traj, m.Traj), cmp.Or(flags.Time, m.Time)
	m.Clock, m.Sheet, m.Encoding = cmp.Or(flags.Clock, m.Clock), flags.Sheet, flags.Encoding
	if m.Calendar.Unit != "" && flags.Calendar.Unit != "" && calendar.Calendar(flags.Calendar).Day() != calendar.Calendar(m.Calendar).Day() {
		return result, fault.Inputf("--time-unit is %s, but the times of %s count %s\nLeave it out.", flags.Calendar.Unit, b.Folder, m.Calendar.Unit)
	}
	m.Calendar.Unit, m.Calendar.Order = cmp.Or(m.Calendar.Unit, flags.Calendar.Unit), cmp.Or(flags.Calendar.Order, m.Calendar.Order)
	if zone := flags.Calendar.Zone; zone != "" && zone != m.Calendar.Zone {
		if was := calendar.Calendar(m.Calendar); !was.ZoneFound || !was.Agrees(zone) {
			return result, fault.Inputf("--time-zone is %s, but the clock of %s is that of %s\nLeave it out, or fit again with it.", zone, b.Folder, cmp.Or(was.Zone, "UTC"))
		}
		m.Calendar.Zone, m.Calendar.ZoneFound = zone, false
	}
	if flags.Start != "" {
		m.Start, m.Settled.Start = flags.Start, nil
	}
	m.Rename = map[string]string{}
	maps.Copy(m.Rename, b.Mapping.Rename)
	maps.Copy(m.Rename, flags.Rename)
	checked := func(source *reader.Source, g *stages.Grouping) error {
		keys := source.Mapping.Keys
		if keys != nil { // which the reader has found
			flags.Env = ""
		}
		return cmp.Or(checkOrder(b, "env", "keys", b.Mapping.Keys, keys), checkNamed(flags, source.Roles), ask(source, g))
	}
	return withIntake(ctx, d, Data{data.Paths, m}, checked, func(in *intake) (T, error) {
		if err := in.Times.Check(in.source, b.Model.Summary.Spans.Max); err != nil {
			return result, err
		}
		if in.Totals.Ranged() && !b.Model.Censored {
			return result, fault.Inputf("%s has censored values or a LIMIT, which the model of %s cannot use, and leaving those out would bias it\n"+
				"Fit a new run to data that include censored values, or with --equations and --model ude.", in.source.Name(), b.Folder)
		}
		return use(in)
	})
}

// checkGeometry refuses a spacing or edges that are not the base's.
func checkGeometry(b runs.Base, flags input.Mapping) error {
	spacing, edges := cmp.Or(b.Mapping.Spacing, [2]float64{1, 1}), cmp.Or(b.Model.Boundary, "periodic")
	switch {
	case flags.Spacing == [2]float64{} && flags.Boundary == "":
	case !b.Mapping.Grid.IsField():
		return fault.Inputf("--spacing and --boundary describe a field, but %s was not trained on one", b.Folder)
	case flags.Spacing != [2]float64{} && flags.Spacing != spacing:
		return fault.Inputf("--spacing is %g,%g, but %s was trained on %g,%g\nLeave it out, or fit a new run.", flags.Spacing[0], flags.Spacing[1], b.Folder, spacing[0], spacing[1])
	case !slices.Contains([]string{"", "auto", edges}, flags.Boundary):
		return fault.Inputf("--boundary is %s, but the edges of %s are %s\nLeave it out, or fit again with it.", flags.Boundary, b.Folder, edges)
	}
	return nil
}

// orderToContinue keeps times such as 201812 numbers, if they were that to a run that is to be continued.
func orderToContinue(ctx context.Context, d driver.Driver) string {
	if m, err := run.ReadManifest(ctx, d.Out); err == nil && !d.Overwrite && m.Mapping.Resolved && m.Mapping.Calendar.Origin == nil {
		return input.NoDates
	}
	return ""
}

// overrule replaces the base's names of some columns with a flag's, if it has any.
func overrule(b runs.Base, flag, what string, own *[]string, given []string) error {
	switch listed := prose.Abridge(*own, len(*own)); {
	case len(given) == 0:
		return nil
	case len(*own) == 0:
		return fault.Inputf("--%s is given, but %s was fitted without %s", flag, b.Folder, what)
	case len(given) != len(*own):
		return fault.Inputf("--%s names %d columns, but %s has %d %s: %s\nName a column for each, in that order.", flag, len(given), b.Folder, len(*own), what, listed)
	}
	err := checkOrder(b, flag, what, *own, given)
	*own = given
	return err
}

// checkOrder refuses a flag that shuffles the base's own names.
func checkOrder(b runs.Base, flag, what string, own, given []string) error {
	if !slices.Equal(given, own) && slices.Equal(slices.Sorted(slices.Values(given)), slices.Sorted(slices.Values(own))) {
		return fault.Inputf("--%s lists the %s of %s in another order than its own: %s", flag, what, b.Folder, prose.Abridge(own, len(own)))
	}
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
