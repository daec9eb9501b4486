package pipelines

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/schemas/manifest"
	"condp/schemas/store"
	"condp/schemas/table"
	"condp/transforms"
)

// Adapt writes a run that has the model of the run in from, and a freshly tuned
// code for each environment of data. It does not depend on from afterwards.
func Adapt(ctx context.Context, from string, data Data, o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	b, err := d.openBase(ctx, from, o.Cell)
	if err != nil {
		return Outcome{}, err
	}
	if err := checkApart(o.Out, from); err != nil {
		return Outcome{}, err
	}
	trained, history, err := b.inheritance(ctx)
	if err != nil {
		return Outcome{}, err
	}
	return withBaseData(ctx, d, b, data, func(s *sorted) (Outcome, error) {
		recipe := manifest.Recipe{
			Command: "adapt", Seed: b.cell.Keys.Seed, Model: &b.settings, Base: baseHash(trained),
			Mapping: s.source.Mapping(), Data: s.identity(),
		}
		return d.produce(ctx, recipe, s.source.Hashes(), func(ctx context.Context, r *run) error {
			s.announce(d.Progress)
			if err := store.WriteBytes(ctx, r.measuredCell().Trained, trained); err != nil {
				return err
			}
			if err := r.inheritHistory(ctx, history); err != nil {
				return err
			}
			buckets, parts, err := s.spill(ctx, r.folder.Measurements(), noExtra)
			if err != nil {
				return err
			}
			return r.adaptTo(ctx, s, buckets, parts)
		})
	})
}

// baseHash is how an adapted run's manifest names its checkpoint.
func baseHash(checkpoint []byte) string { return fmt.Sprintf("%x", sha256.Sum256(checkpoint)) }

// inheritance returns the base's checkpoint, and its rows of the training table.
func (b base) inheritance(ctx context.Context) (trained []byte, history []table.Round, err error) {
	if err := b.run.check(ctx, string(b.folder.Training())); err != nil {
		return nil, nil, err
	}
	trained, err = store.Read(ctx, b.cell.Trained)
	if err == nil {
		err = table.Each(ctx, b.folder.Training(), func(row table.Round) { history = append(history, row) }, b.training)
	}
	return trained, history, b.run.unlessReplaced(ctx, err)
}

// inheritHistory writes a base's rows of the training table under this run's keys.
func (r *run) inheritHistory(ctx context.Context, rows []table.Round) error {
	cell := r.measuredCell().Keys
	for i := range rows {
		rows[i].Cell = cell
	}
	return table.Write(ctx, r.folder.Training().PartOf(cell.ID, 0), rows)
}

// adapting returns the job that tunes a code for each environment of some parts.
func (d driver) adapting(a transforms.Adapting, parts transforms.Span) job {
	return job{build: func(s beam.Scope) { transforms.Adapt(s, a, d.spread(s, parts)) }, files: partsOf(parts, a.Cell.Codes())}
}

// adaptTo tunes a code for each environment of the user's data, and tries a sample of them.
func (r *run) adaptTo(ctx context.Context, s *sorted, buckets transforms.Source, parts transforms.Span) error {
	c := r.measuredCell()
	adapting := r.adapting(transforms.Adapting{Cell: c, Data: buckets}, parts)
	adapting.commits = []table.Table{buckets.Table}
	err := r.do(ctx, "adapting", adapting)
	if err == nil {
		r.manifest.Codes, err = c.IndexCodes(ctx, parts.To)
	}
	if err != nil {
		return err
	}
	return r.hindcast(ctx, s, buckets)
}

// hindcast forecasts a sample of the user's data, for the report to show.
func (r *run) hindcast(ctx context.Context, s *sorted, buckets transforms.Source) error {
	h := transforms.NewHindcasting(r.measuredCell(), buckets, s.first, s.environments)
	parts := transforms.Span{To: len(h.Parts)}
	return r.do(ctx, "hindcasting", job{
		build: func(s beam.Scope) { transforms.Hindcast(s, h, r.spread(s, parts)) },
		files: partsOf(parts, h.Hindcasts),
	})
}
