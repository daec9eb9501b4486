package stages

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/experiment"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/model/discovery"
	"condp/model/train"
	"condp/numerics/sindy"
	"condp/numerics/symbolic"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func init() {
	for _, fn := range []any{&probeFn{}, &evolveFn{}, &chooseFn{}, &relateFn{}} {
		beam.RegisterDoFn(fn)
	}
}

// A Discovery describes the search for one cell's equations.
type Discovery struct {
	Fitted   runs.Fitted
	Known    model.Equations
	Settings spec.Discovery
	Seed     uint64
	Parts    work.Span
	Name     string // of its scratch folder, which other settings do not share
	Learnt   runs.Learnt
	// Grid is a user's, as the model has it, and Boundary that of its refit, which is empty if it is to be found.
	Grid     sindy.Grid
	Boundary string
	Sample   bool // as in [Scoring], for the refitted equations of an experiment
}

func (d Discovery) grid() input.Grid { return d.Learnt.Source(d.Parts.From).Layout.Grid }

// Judged reports whether the equations are to be simulated. Of a field's, only the refit is.
func (d Discovery) Judged() bool {
	return len(d.Settings.Methods) > 0 && (!d.grid().IsField() || d.Settings.Uses(spec.Refit))
}

func (d Discovery) search() (*discovery.Search, error) {
	s := d.Settings
	settings := discovery.Settings{
		Known: d.Known, Degree: s.Degree, Threshold: s.Threshold, Add: s.Add, Forbid: s.Forbid, Effort: s.Effort,
		Methods: s.Methods, Starts: s.Starts, Anchors: s.Anchors, Grid: d.Grid, Boundary: d.Boundary, Seed: d.Seed,
	}
	if e := d.Learnt.Experiment; e != nil { // whose spacing is known
		system, err := experiment.SystemOf(e.Spec)
		if err != nil {
			return nil, err
		}
		settings.Grid, settings.Boundary = system.Grid(), "periodic"
	}
	search, err := discovery.New(settings)
	return search, fault.Input(err)
}

// Stages returns those of the search, in order, or the user's mistake in its settings.
func (d Discovery) Stages() ([]Stage, error) {
	search, err := d.search()
	if err != nil {
		return nil, err
	}
	explain := pass("Explain", &explainFn{d}, d.Parts, d.explained)
	if !d.Judged() {
		return []Stage{explain}, nil
	}
	all := []Stage{
		pass("Probe", &probeFn{d}, single, d.note("sample")).ShownAs("probing"),
		pass("Evolve", &evolveFn{d}, work.Span{To: search.Islands()}, d.note("island")).ShownAs("evolving"),
		pass("Choose", &chooseFn{d}, single, d.note("choice")).ShownAs("choosing"),
		explain,
	}
	if d.Settings.Uses(spec.Refit) && len(d.Known.Columns.Covariates) > 0 {
		all = append(all, pass("Relate", &relateFn{d}, single, d.note("related")).ShownAs("relating"))
	}
	return all, nil
}

// note returns the paths of what a stage leaves for the next.
func (d Discovery) note(name string) func(int) string {
	return func(i int) string { return string(scratch(d.Fitted.Run, d.Name, fmt.Sprintf("%s-%05d.gob", name, i))) }
}

// refitted returns the path of the refitted equations, as a trained model.
func (d Discovery) refitted() string {
	return run.Folder(scratch(d.Fitted.Run, d.Name)).Checkpoint("refit")
}

func (d Discovery) choice(ctx context.Context) (discovery.Choice, error) {
	if !d.Judged() {
		return discovery.Choice{}, nil
	}
	return readNote[discovery.Choice](ctx, d.note("choice")(0))
}

// eachMissing is like that of a batch, and gives do the search.
func (d Discovery) eachMissing(ctx context.Context, b work.Batch, last func(int) string, do func(context.Context, *discovery.Search, int) error) (work.Batch, error) {
	return b, b.EachMissing(ctx, last, func(ctx context.Context, i int) error {
		search, err := d.search()
		if err != nil {
			return err
		}
		return do(ctx, search, i)
	})
}

// probeFn probes the model in a sample of the environments.
type probeFn struct{ Discovery }

func (f *probeFn) ProcessElement(ctx context.Context, one work.Batch) (work.Batch, error) {
	return f.eachMissing(ctx, one, f.note("sample"), func(ctx context.Context, search *discovery.Search, _ int) error {
		m, err := f.Fitted.Load(ctx)
		if err != nil {
			return err
		}
		each := func(visit func([]discovery.Environment)) error {
			for part := f.Parts.From; part < f.Parts.To; part++ {
				envs, _, err := f.environments(ctx, part)
				if err != nil {
					return err
				}
				visit(envs)
			}
			return nil
		}
		var sample []discovery.Environment
		m.Predictors.Lend(func(p model.Predictor) { sample, err = search.Sample(p, each) })
		if err != nil {
			return err
		}
		return writeNote(ctx, f.note("sample")(0), sample)
	})
}

// evolveFn runs a genetic search on each island.
type evolveFn struct{ Discovery }

func (f *evolveFn) ProcessElement(ctx context.Context, islands work.Batch) (work.Batch, error) {
	return f.eachMissing(ctx, islands, f.note("island"), func(ctx context.Context, search *discovery.Search, i int) error {
		sample, err := readNote[[]discovery.Environment](ctx, f.note("sample")(0))
		if err != nil {
			return err
		}
		return writeNote(ctx, f.note("island")(i), search.Evolve(i, sample))
	})
}

// chooseFn settles the structure that all environments will share, and writes the front table.
type chooseFn struct{ Discovery }

func (f *chooseFn) ProcessElement(ctx context.Context, one work.Batch) (work.Batch, error) {
	return f.eachMissing(ctx, one, f.note("choice"), f.choose)
}

func (d Discovery) choose(ctx context.Context, search *discovery.Search, _ int) error {
	sample, err := readNote[[]discovery.Environment](ctx, d.note("sample")(0))
	if err != nil {
		return err
	}
	var fronts []symbolic.Front
	for i := range search.Islands() {
		front, err := readNote[symbolic.Front](ctx, d.note("island")(i))
		if err != nil {
			return err
		}
		fronts = append(fronts, front)
	}
	choice, err := search.Choose(ctx, sample, fronts)
	if err != nil {
		return err
	}
	rows := lo.Map(choice.Front, func(p discovery.Point, _ int) table.Formula {
		return table.Formula{Cell: d.Fitted.Keys, Part: int64(p.Part), Channel: p.Line, Formula: p.Formula, Size: int64(p.Size), Error: p.Error, Chosen: p.Chosen}
	})
	if err := work.WriteAny(ctx, d.Fitted.Run.Paths().Front.PartOf(d.Fitted.Keys.ID, 0), rows); err != nil {
		return err
	}
	if r := choice.Refit; r != nil {
		if err := (blueprint{settings: r.Settings, summary: r.Data}).writeTrained(ctx, d.refitted(), train.Progress{}, r.Weights); err != nil {
			return err
		}
	}
	return writeNote(ctx, d.note("choice")(0), choice)
}

// relateFn writes which covariates each parameter of the refitted equations follows.
type relateFn struct{ Discovery }

func (f *relateFn) ProcessElement(ctx context.Context, one work.Batch) (work.Batch, error) {
	return f.eachMissing(ctx, one, f.note("related"), func(ctx context.Context, search *discovery.Search, _ int) error {
		choice, err := f.choice(ctx)
		if err == nil && choice.Refit != nil {
			err = f.relate(ctx, search, choice.Refit)
		}
		if err != nil {
			return err
		}
		return store.WriteBytes(ctx, f.note("related")(0), nil)
	})
}

func (d Discovery) relate(ctx context.Context, search *discovery.Search, refit *discovery.Refit) error {
	trends, err := search.Relate(refit, func(visit func(...discovery.Constants)) error {
		for part := d.Parts.From; part < d.Parts.To; part++ {
			some, err := readNote[[]discovery.Constants](ctx, d.explained(part))
			if err != nil {
				return err
			}
			visit(some...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	fits, err := d.refitFits(ctx)
	if err != nil {
		return err
	}
	return table.Write(ctx, d.Fitted.Run.Paths().Trends.PartOf(d.Fitted.Keys.ID, 0), lo.Map(trends, func(t discovery.Trend, _ int) table.Trend {
		return table.Trend{
			Cell: d.Fitted.Keys, Name: t.Name, Channel: t.Channel, Term: t.Term, Covariate: t.Covariate,
			P: t.P, Law: t.Law, R2: t.R2, Environments: t.Environments, Fits: fits,
		}
	}))
}

// writeNote stores what one stage leaves for the next. Unlike JSON, gob can hold NaN.
func writeNote(ctx context.Context, path string, value any) error {
	return store.Write(ctx, path, func(w io.Writer) error { return gob.NewEncoder(w).Encode(value) })
}

func readNote[T any](ctx context.Context, path string) (value T, err error) {
	content, err := store.Read(ctx, path)
	if err == nil {
		if err = gob.NewDecoder(bytes.NewReader(content)).Decode(&value); err != nil {
			err = store.Damaged(path, err)
		}
	}
	return value, err
}
