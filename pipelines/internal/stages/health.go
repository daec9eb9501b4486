package stages

import (
	"context"
	"math"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/monitor"
	"condp/internal/store"
	"condp/internal/work"
	"condp/schemas/run"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&rosterFn{})
	beam.RegisterDoFn(&healthFn{})
}

// A checkup is an environment's health, while it waits to learn how far the others have come.
type checkup struct {
	table.Health
	Advance  float64 `parquet:"advance"`
	Patience float64 `parquet:"patience"`
}

func (u Updating) checkups() table.Table { return scratch(u.Fitted.Run, "checkups") }

// An attendance sums up the checkups of a part.
type attendance struct {
	Names run.Bucket
	Clock monitor.Clock
}

func (u Updating) attendanceOf(ctx context.Context, part int) (a attendance, err error) {
	rows, err := table.Read[checkup](ctx, u.checkups().Part(part))
	if err != nil {
		return a, err
	}
	a.Names = run.Bucket{First: rows[0].Env, Last: rows[len(rows)-1].Env}
	for _, row := range rows {
		if row.Advance > 0 {
			a.Clock.Lasts = append(a.Clock.Lasts, *row.LastTime)
		}
		if row.Advance > 0 && !math.IsInf(row.Advance, 1) {
			a.Clock.Advances = append(a.Clock.Advances, row.Advance)
		}
	}
	return a, nil
}

// A Roster is what an update has found of the whole fleet.
type Roster struct {
	Index []run.Bucket
	Clock monitor.Reading
}

// Roster returns its path.
func (u Updating) Roster() string { return store.Join(u.Fitted.Run.Paths().Scratch, "roster") }

type rosterFn struct{ Updating Updating }

func (f *rosterFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) (work.Batch, error) {
	u := f.Updating
	return finish(ctx, u.Claim, func(ctx context.Context) error {
		var roster Roster
		var clock monitor.Clock
		err := work.MergeResults(next, func(part *attendance) {
			roster.Index = append(roster.Index, part.Names)
			clock.Merge(part.Clock)
		})
		if err != nil {
			return err
		}
		roster.Clock = clock.Read(u.SharedClock)
		return work.SaveResult(ctx, u.Roster(), roster)
	})
}

// Health finds the environments that have fallen silent, and writes the health of all.
func (u Updating) Health(parts work.Span) Stage {
	return pass("Health", &healthFn{u}, parts, u.Fitted.PartsIn(u.Fitted.Run.Paths().Health))
}

type healthFn struct{ Updating Updating }

func (f *healthFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	u := f.Updating
	path := u.Fitted.PartsIn(u.Fitted.Run.Paths().Health)
	load := sync.OnceValues(func() (Roster, error) { return work.LoadResult[Roster](ctx, u.Roster()) })
	return parts, parts.EachMissing(ctx, path, func(ctx context.Context, part int) error {
		roster, err := load()
		if err != nil {
			return err
		}
		checkups, err := table.Read[checkup](ctx, u.checkups().Part(part))
		if err != nil {
			return err
		}
		rows := make([]table.Health, len(checkups))
		for i, c := range checkups {
			rows[i] = c.Health
			roster.Clock.Judge(&rows[i], c.Advance > 0, c.Patience)
		}
		return table.Write(ctx, path(part), rows)
	})
}
