package pipelines

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/numerics/random"
	"condp/schemas/manifest"
	"condp/schemas/table"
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
	heritage, err := b.inheritance(ctx)
	if err != nil {
		return Outcome{}, err
	}
	return withBaseData(ctx, d, b, data, func(s *sorted) (Outcome, error) {
		recipe := manifest.Recipe{
			Command: "adapt", Seed: b.cell.Keys.Seed, Model: &b.settings, Base: baseHash(heritage.trained),
			Mapping: s.mapping, Data: s.identity(),
		}
		return d.produce(ctx, recipe, s.source.Hashes(), func(ctx context.Context, r *run) error {
			s.announce(d.Progress)
			if err := r.inherit(ctx, heritage); err != nil {
				return err
			}
			if err := s.chooseHindcasts(ctx, r.manifest.Seed); err != nil {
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

// An inheritance is a base's checkpoint, and its rows of the tables that describe its training.
type inheritance struct {
	trained    []byte
	history    []table.Round
	likelihood []table.Likelihood
}

func (b base) inheritance(ctx context.Context) (h inheritance, err error) {
	if err := b.run.check(ctx, string(b.folder.Training()), string(b.folder.Likelihood())); err != nil {
		return h, err
	}
	h.trained, err = store.Read(ctx, b.cell.Trained)
	if err == nil {
		err = cmp.Or(
			table.Each(ctx, b.folder.Training(), func(row table.Round) { h.history = append(h.history, row) }, b.training),
			table.Each(ctx, b.folder.Likelihood(), func(row table.Likelihood) { h.likelihood = append(h.likelihood, row) }, b.cell.Keys.ID),
		)
	}
	return h, b.run.unlessReplaced(ctx, err)
}

// inherit writes a base's model, and its rows under this run's keys.
func (r *run) inherit(ctx context.Context, h inheritance) error {
	c := r.measuredCell()
	if err := store.WriteBytes(ctx, c.Trained, h.trained); err != nil {
		return err
	}
	for _, row := range h.likelihood {
		row.Cell = c.Keys
		if err := table.Write(ctx, r.folder.Likelihood().PartOf(c.Keys.ID, 0), []table.Likelihood{row}); err != nil {
			return err
		}
	}
	for i := range h.history {
		h.history[i].Cell = c.Keys
	}
	return table.Write(ctx, r.folder.Training().PartOf(c.Keys.ID, 0), h.history)
}

// adapting returns the job that tunes a code for each environment of some parts.
func (d driver) adapting(a stages.Adapting, parts stages.Span) job {
	return job{build: func(s beam.Scope) { stages.Adapt(s, a, d.spread(s, parts)) }, files: partsOf(parts, a.Cell.Codes())}
}

// adaptTo tunes a code for each environment of the user's data, judges the fit, and forecasts a sample for the report to show.
func (r *run) adaptTo(ctx context.Context, s *sorted, buckets stages.Source, parts stages.Span) error {
	c := r.measuredCell()
	h := stages.NewHindcasting(c, buckets, s.first, s.shown)
	adapting := r.adapting(stages.Adapting{Cell: c, Data: buckets}, parts)
	adapting.commits = []table.Table{buckets.Table}
	err := r.do(ctx, "adapting", adapting)
	if err == nil {
		r.manifest.Codes, err = c.IndexCodes(ctx, parts.To)
	}
	if err != nil {
		return err
	}
	sampled := stages.Span{To: len(h.Parts)}
	hindcasting := job{
		build: func(s beam.Scope) { stages.Hindcast(s, h, r.spread(s, sampled)) },
		files: partsOf(sampled, h.Hindcasts),
	}
	a := stages.Assessing{Cell: c, Data: buckets, Inherited: r.manifest.Base != ""}
	return r.inTurn(ctx, step{"hindcasting", []job{hindcasting}}, step{"assessing", []job{r.assessing(a, s, parts)}})
}

// assessing returns the job that judges a fit.
func (d driver) assessing(a stages.Assessing, s *sorted, parts stages.Span) job {
	a.Rows, a.Environments = s.rows.Count(), s.count
	return job{
		build: func(scope beam.Scope) { stages.Assess(scope, a, d.claim, d.spread(scope, parts)) },
		files: []string{a.Cell.Criticised()},
	}
}

// chooseHindcasts draws the environments that are forecast again.
func (s *sorted) chooseHindcasts(ctx context.Context, seed int64) error {
	size := stages.HindcastSize(s.layout)
	if s.count <= size {
		s.shown = lo.Range(s.count)
		return nil
	}
	sample, err := s.sample(ctx, random.NewKey(uint64(seed), "hindcasts"), size)
	if err == nil {
		s.shown = positionsOf(sample.Items())
	}
	return err
}
