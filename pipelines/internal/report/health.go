package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/monitor"
	"condp/internal/predict"
	"condp/internal/prose"
	"condp/internal/store"
	"condp/pipelines/internal/chart"
	"condp/schemas/run"
	"condp/schemas/table"
)

// CensusOf sums up the health of an update.
func CensusOf(ctx context.Context, f run.Folder) (c monitor.Census, err error) {
	err = table.Each(ctx, f.Paths().Health, c.Add)
	return c, err
}

func healthVerdict(c monitor.Census) (v verdict) {
	v.Grade, v.Headline = c.Grade(), c.Headline()
	if c.Degraded() {
		v.note("%s", c.Advice())
	}
	if c.Unused > 0 {
		v.note("In %s, %s were older than the state reaches, and are not used. ‘condp update --rebuild’ takes in a whole history.",
			prose.Count(c.Late.Count, "environment"), prose.Count(int(c.Unused), "value"))
	}
	v.Numbers = []headlineNumber{{prose.Whole(c.Shifted.Count), "shifted"}, {prose.Whole(c.Stale.Count), "stale"}, {prose.Whole(c.Values), "values taken in"}}
	if c.Checked > 0 {
		v.Numbers = append(v.Numbers, headlineNumber{prose.Percent(1 - float64(c.Outside)/float64(c.Checked)), "of them within the 95% band of their forecast"})
	}
	return v
}

// mostUrgent returns the first few of the environments that have a status: those with the largest residuals, or the longest silence.
func (r Run) mostUrgent(ctx context.Context, status string) (rows []table.Health, err error) {
	keep := func() {
		slices.SortStableFunc(rows, func(a, b table.Health) int {
			return cmp.Or(cmp.Compare(orNaN(b.RMSZ), orNaN(a.RMSZ)), cmp.Compare(b.Silence, a.Silence), prose.Natural(a.Env, b.Env))
		})
		rows = rows[:min(len(rows), mostRows)]
	}
	err = table.Each(ctx, r.Folder.Paths().Health, func(h table.Health) {
		if h.Status == status {
			rows = append(rows, h)
		}
		if len(rows) > 2*mostRows {
			keep()
		}
	})
	keep()
	return rows, err
}

func (r Run) healthSection(ctx context.Context) (section, error) {
	const mostDrawn = 6
	s, m := section{Title: "Environments that need a look"}, r.Manifest.Mapping
	shifted, shiftedErr := r.mostUrgent(ctx, monitor.Shifted)
	stale, err := r.mostUrgent(ctx, monitor.Stale)
	if err := cmp.Or(shiftedErr, err); err != nil {
		return s, err
	}
	format := calendar.Calendar(m.Calendar).Format
	g := grid{Caption: "Shifted, with the largest residuals first", Names: 3, Head: []string{"environment", "channel", "since", "values", "RMS of z"}}
	for _, h := range shifted {
		g.add(h.Env, *h.Channel, format(*h.Since), prose.Whole(h.Values), number(h.RMSZ))
	}
	s.tabulate(g)
	var panels []chart.Panel
	for _, h := range shifted[:min(len(shifted), mostDrawn)] {
		if panels, err = r.appendShift(ctx, panels, h); err != nil {
			return s, err
		}
	}
	s.draw("shifts", figureOf("The largest shifts", panels), "Each value of this update stands beside its forecast from the values before it. The dotted line is where the shift began.")
	g = grid{Caption: "Stale, with the longest silent first", Names: 2, Head: []string{"environment", "last measured", "silent for"}}
	for _, h := range stale {
		g.add(h.Env, format(*h.LastTime), fmt.Sprint(prose.Number(h.Silence), " ", m.Calendar.Unit))
	}
	s.tabulate(g)
	if max(len(shifted), len(stale)) == mostRows {
		s.say("The health table has them all.")
	}
	return s, nil
}

// appendShift draws an environment's residuals, after the earlier rows that its state has.
func (r Run) appendShift(ctx context.Context, panels []chart.Panel, h table.Health) ([]chart.Panel, error) {
	m, paths := r.Manifest.Mapping, r.Folder.Paths()
	layout, part := dataset.LayoutOf(m), slices.IndexFunc(r.Manifest.Codes, func(b run.Bucket) bool { return h.Env <= b.Last })
	if layout.Grid.IsField() {
		return panels, nil
	}
	residuals, residualsErr := table.Read[table.Residual](ctx, paths.Residuals.PartOf(h.ID, part))
	states, err := predict.ReadStates(ctx, paths.States.Part(part), layout)
	residuals = where(residuals, func(row table.Residual) bool { return row.Env == h.Env && row.Channel == *h.Channel })
	if err = cmp.Or(residualsErr, err); err != nil || len(residuals) == 0 {
		return panels, store.UnlessAbsent(err)
	}
	worst := slices.MaxFunc(residuals, func(a, b table.Residual) int { return cmp.Compare(math.Abs(orNaN(a.Z)), math.Abs(orNaN(b.Z))) })
	var points []point
	for _, row := range where(residuals, func(row table.Residual) bool { return row.Traj == worst.Traj }) {
		const band = 1.96
		p := blankPoint()
		p.Channel, p.time, p.Truth, p.Mean = row.Channel, row.Time, row.Value, orNaN(row.Mean)
		p.Lower, p.Upper = p.Mean-band*orNaN(row.SD), p.Mean+band*orNaN(row.SD)
		points = append(points, p)
	}
	for _, s := range where(states, func(s predict.State) bool { return s.Env == h.Env && s.Name == worst.Traj }) {
		earlier, _ := slices.BinarySearch(s.Times, points[0].time)
		points = withMeasured(points, layout, dataset.Trajectory(s.Slice(0, earlier)), math.Inf(1))
	}
	p := sketch{layout: layout, mapping: m, level: predict.DefaultLevel}.panel(points, *h.Channel)
	p.Title, p.Divider = prose.Clipped(h.Env), h.Since
	return append(panels, p), nil
}
