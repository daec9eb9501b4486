package pipelines

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/pool"
	"condp/internal/reader"
	"condp/internal/store"
	"condp/internal/work"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/table"
)

// An intake is a user's data, checked and cut into parts, in a scratch folder that lasts as long as the command.
type intake struct {
	stages.Overview
	data     Data // as they were asked for
	grouping stages.Grouping
	source   *reader.Source
	mapping  input.Mapping // the source's, with what has been settled since
	layout   dataset.Layout

	worker  driver.Driver // whose jobs have read the files, and can read the parts
	scratch string
}

// A brief adds to a grouping what a command must know of the data, once their columns have been resolved.
type brief func(source *reader.Source, g *stages.Grouping) error

// smallData is how many bytes a driver reads itself, rather than wait minutes for a cloud to start two jobs.
const smallData = 32 << 20

// withIntake takes in the user's data, and passes them to use. The runner's workers read the files if they
// can, and otherwise the same jobs run in this process. A command whose d.Out is empty writes nothing.
func withIntake[T any](ctx context.Context, d driver.Driver, data Data, ask brief, use func(*intake) (T, error)) (result T, err error) {
	driver.ClearAbandoned()
	source, err := readHeaders(ctx, d, data)
	if err != nil {
		return result, err
	}
	in, giveBack := &intake{data: data, source: source}, func() error { return nil }
	defer func() { err = errors.Join(err, giveBack()) }()
	remote := d.Runner.Remote && (!d.Runner.Cloud || isLargeOnGCS(source))
	if remote {
		giveBack, err = in.fill(ctx, d, ask)
		if isUnreached(err) {
			remote = false
			d.Progress.Note("The workers cannot reach " + source.Name() + " or the temp location, so this process reads the data")
			if err = giveBack(); err == nil {
				in.source, err = readHeaders(ctx, d, data)
			}
		}
	}
	if !remote && err == nil {
		giveBack, err = in.fill(ctx, d.Local(), ask)
	}
	if err != nil {
		return result, err
	}
	return use(in)
}

// readHeaders describes the files, and refuses an output that would write over one of them.
func readHeaders(ctx context.Context, d driver.Driver, data Data) (*reader.Source, error) {
	for _, path := range data.Paths {
		if err := store.Check(path); err != nil {
			return nil, err
		}
	}
	source, err := reader.Describe(ctx, data.Paths, data.Mapping, store.Opener{})
	if err != nil || d.Out == "" {
		return source, err
	}
	inputs := slices.Clone(data.Paths)
	for _, file := range source.Hashes { // a folder's too
		inputs = append(inputs, file.Path)
	}
	return source, driver.CheckApart(d.Out, inputs...)
}

func isLargeOnGCS(source *reader.Source) bool {
	elsewhere := func(p *reader.Part) bool { return !strings.HasPrefix(p.Path, "gs://") }
	return !slices.ContainsFunc(source.Parts, elsewhere) && lo.SumBy(source.Parts, func(p *reader.Part) int64 { return p.Size }) > smallData
}

// isUnreached looks at an error's text, which is all that comes back from a worker.
func isUnreached(err error) bool {
	return err != nil && (strings.Contains(err.Error(), stages.ErrUnreached.Error()) || strings.Contains(err.Error(), store.ErrUnseen.Error()))
}

// fill borrows a scratch folder, which the caller gives back whatever happens. One job surveys the files, and a second groups their rows.
func (in *intake) fill(ctx context.Context, d driver.Driver, ask brief) (giveBack func() error, err error) {
	if in.scratch, giveBack, err = d.Borrow(ctx, "data"); err != nil {
		return giveBack, err
	}
	in.worker, ctx = d, d.Claim.Guard(ctx)
	if err := in.survey(ctx); err != nil {
		return giveBack, err
	}
	in.grouping = stages.Grouping{
		Files: stages.Files(in.path("resolved")), Parts: table.Table(in.path("parts")), Overview: in.path("overview"),
		Claim: d.Claim, Limit: stages.PartLimit(in.source), Seed: uint64(d.Seed),
	}
	if err := ask(in.source, &in.grouping); err != nil {
		return giveBack, err
	}
	err = in.overSplits(ctx, "grouping", in.grouping.Files, in.grouping.Group)
	if err == nil {
		in.mapping, in.layout = in.source.Mapping, dataset.LayoutOf(in.source.Mapping)
		in.Overview, err = work.LoadResult[stages.Overview](ctx, in.grouping.Overview)
	}
	if err == nil && !in.source.Given.Resolved {
		in.mapping.Calendar = input.Calendar(in.Calendar.Describe(calendar.Calendar(in.mapping.Calendar)))
	}
	return giveBack, err
}

// survey resolves the source's columns.
func (in *intake) survey(ctx context.Context) error {
	files, surveyed := stages.Files(in.path("described")), in.path("survey")
	err := in.overSplits(ctx, "surveying", files, func(splits work.Span) stages.Stage { return files.Survey(surveyed, in.worker.Claim, splits) })
	if err != nil {
		return err
	}
	seen, err := work.LoadResult[*reader.Survey](ctx, surveyed)
	if err == nil {
		err = in.source.Resolve(seen)
	}
	switch m := &in.source.Mapping; {
	case err != nil:
	case in.source.Rows() == 0:
		err = fault.Inputf("%s has no rows", in.source.Name())
	case m.Start != "" && m.Start != input.StartFirst && m.Settled.Start == nil:
		m.Settled.Start = new(float64)
		*m.Settled.Start, err = reader.ParseTime(m.Calendar, "--start", m.Start)
	}
	return err
}

// overSplits describes the files as they are known by now, and runs a stage that reads them.
func (in *intake) overSplits(ctx context.Context, step string, files stages.Files, stage func(work.Span) stages.Stage) error {
	if err := files.Share(ctx, in.source, in.worker.Runner.Remote); err != nil {
		return err
	}
	return in.worker.Do(ctx, step, driver.Chain(stage(work.Span{To: len(in.source.Splits)})))
}

func (in *intake) path(name string) string { return store.Join(in.scratch, name) }

func (in *intake) parts() work.Span { return work.Span{To: len(in.First)} }

// staged returns the parts in the scratch folder, as they have been settled.
func (in *intake) staged() work.Source {
	return work.Source{Layout: in.layout, Buckets: true, Staged: in.grouping.Parts, Start: in.mapping.Settled.Start}
}

// reaches reports whether d's workers can read the scratch folder.
func (in *intake) reaches(d driver.Driver) bool { return in.worker.Runner.Remote == d.Runner.Remote }

// into returns the data as a table, whose parts d's workers store as they first read them. If they cannot, it stores them now.
func (in *intake) into(ctx context.Context, d driver.Driver, t table.Table) (work.Source, error) {
	data := in.staged()
	data.Table = t
	if in.reaches(d) {
		return data, nil
	}
	err := pool.Each(ctx, in.parts().To, func(part int) error {
		_, err := data.Environments(ctx, part)
		return err
	})
	data.Staged = ""
	return data, err
}
