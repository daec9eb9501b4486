package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/experiment"
	"condp/internal/partfile"
	"condp/internal/pool"
	"condp/internal/predict"
	"condp/internal/recovery"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/model/discovery"
	"condp/numerics/sindy"
	"condp/numerics/systems"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&explainFn{}) }

// explainFn writes each method's equations for each environment, beside the true ones if the run knows them (the paper's
// section 4.4). If they are judged, it writes the verdicts and the constants too, and scores an experiment's refitted equations.
type explainFn struct{ Discovery }

// explained returns the path of the last file that is written for a part.
func (d Discovery) explained(part int) string {
	if !d.Judged() {
		return d.Fitted.Run.Paths().Coefficients.PartOf(d.Fitted.Keys.ID, part)
	}
	return d.note("constants")(part)
}

func (f *explainFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	return parts, f.Fitted.EachMissing(ctx, parts, f.explained, f.explain)
}

func (d Discovery) explain(ctx context.Context, m *predict.Model, part int) error {
	search, err := d.search()
	if err != nil {
		return err
	}
	choice, err := d.choice(ctx)
	if err != nil {
		return err
	}
	refit, lendRefit := (*predict.Model)(nil), func(use func(model.Predictor)) { use(nil) }
	if choice.Refit != nil {
		if refit, err = predict.Load(ctx, d.refitted()); err != nil {
			return err
		}
		lendRefit = refit.Predictors.Lend
	}
	envs, tests, err := d.environments(ctx, part)
	if err != nil {
		return err
	}
	// Each core gets a share, as simulating is slow.
	batches := slices.Collect(slices.Chunk(envs, max(min(len(envs)/runtime.GOMAXPROCS(0), m.Batch), 1)))
	found := make([][]discovery.Explanation, len(batches))
	err = pool.Each(ctx, len(batches), func(i int) (err error) {
		m.Predictors.Lend(func(p model.Predictor) {
			lendRefit(func(r model.Predictor) { found[i], err = search.Explain(p, r, choice, batches[i], m.Spreads) })
		})
		return err
	})
	if err != nil {
		return err
	}
	explanations := slices.Concat(found...)
	if err := d.writeRows(ctx, part, envs, explanations); err != nil || !d.Judged() {
		return err
	}
	var constants []discovery.Constants
	codes := map[string]*model.Code{}
	for i, e := range explanations {
		codes[envs[i].Name] = &e.Refitted.Code
		if e.Constants != nil {
			constants = append(constants, *e.Constants)
		}
	}
	if e := d.Learnt.Experiment; e != nil && refit != nil {
		for i, q := range tests {
			tests[i].Code, tests[i].Tuned = codes[q.Context.Env], false
		}
		if err := (Scoring{d.Fitted, *e, d.Sample}).score(ctx, refit, part, tests, partfile.Refitted); err != nil {
			return err
		}
	}
	return writeNote(ctx, d.explained(part), constants)
}

// environments returns those of a part, and an experiment's queries for their test trajectories.
func (d Discovery) environments(ctx context.Context, part int) (envs []discovery.Environment, tests []model.Query, err error) {
	measured, err := d.Learnt.Source(part).Modelled(ctx, part)
	if err != nil {
		return nil, nil, err
	}
	codes, err := d.Fitted.ReadCodes(ctx, part)
	if err != nil {
		return nil, nil, err
	}
	probes := map[string][]model.Query{}
	if e := d.Learnt.Experiment; e != nil {
		if tests, err = testQueries(ctx, d.Fitted, *e, part, codes); err != nil {
			return nil, nil, err
		}
		// The first few are continued through the target half, unless the model was shown nothing of that half.
		s := e.Spec.Sampling
		times := sindy.Plan(sindy.Anchors(s.Half, 2*s.Half, d.Settings.Anchors), s.Half/float64(s.Points))
		for _, q := range tests {
			if env := q.Context.Env; s.Horizon == 0 && len(probes[env]) < d.Settings.Starts {
				q.Times, q.MeanOnly = times, true
				probes[env] = append(probes[env], q)
			}
		}
	}
	estimates, err := table.Read[table.Estimate](ctx, d.Fitted.Run.Paths().Parameters.PartOf(d.Fitted.Keys.ID, part))
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // as it does not if the model has no known terms
		return nil, nil, err
	}
	estimatesOf := lo.GroupBy(estimates, func(row table.Estimate) string { return row.Env })
	for _, trajectories := range measured {
		name := trajectories[0].Env
		code, ok := codes[name]
		if !ok {
			return nil, nil, store.Damaged(d.Fitted.Codes()(part), fmt.Errorf("it has no code for %s", name))
		}
		parameters := lo.Associate(estimatesOf[name], func(row table.Estimate) (string, float64) { return row.Name, lo.FromPtr(row.Value) })
		envs = append(envs, discovery.Environment{
			Name: name, Trajectories: predict.MeasuredOnly(trajectories), Code: predict.Belief(code), Parameters: parameters, Probes: probes[name],
		})
	}
	return envs, tests, nil
}

// writeRows alone sees the true equations. Where nothing was found, each true term is listed as missed.
func (d Discovery) writeRows(ctx context.Context, part int, envs []discovery.Environment, explanations []discovery.Explanation) error {
	truths, err := d.truths(ctx, part)
	if err != nil {
		return err
	}
	var coefficients []table.Coefficient
	var verdicts []table.Verdict
	var constants []table.Constant
	keys, paths := d.Fitted.Keys, d.Fitted.Run.Paths()
	for i, e := range explanations {
		env := envs[i].Name
		fits := map[string]*bool{} // of the methods that were judged
		for _, f := range e.Findings {
			if f.Equations != "" {
				fits[f.Method] = &f.Fits
				verdicts = append(verdicts, table.Verdict{
					Cell: keys, Method: f.Method, Env: env, Equations: f.Equations,
					Error: table.Finite(f.Error), ModelError: table.Finite(e.ModelError), Fits: f.Fits, Sampled: e.Sampled,
				})
			}
			for _, c := range recovery.Compare(f.Rates, truths[env]) {
				row := table.Coefficient{Cell: keys, Method: f.Method, Env: env, Channel: c.Channel, Term: c.Term, Coefficient: c.Coefficient, Fits: fits[f.Method]}
				if c.Known {
					row.Truth, row.AbsError = &c.Truth, &c.AbsError
				}
				if sd, fitted := f.SD[[2]string{c.Channel, c.Term}]; fitted {
					row.SD = table.Finite(sd)
				}
				coefficients = append(coefficients, row)
			}
		}
		for _, row := range runs.AppendEstimates(nil, keys, env, e.Refitted.Estimates) {
			constants = append(constants, table.Constant{Estimate: row, Fits: fits[spec.Refit]})
		}
	}
	if err := cmp.Or(work.WriteAny(ctx, paths.Constants.PartOf(keys.ID, part), constants), work.WriteAny(ctx, paths.Verdicts.PartOf(keys.ID, part), verdicts)); err != nil {
		return err
	}
	return table.Write(ctx, paths.Coefficients.PartOf(keys.ID, part), coefficients)
}

func (d Discovery) truths(ctx context.Context, part int) (map[string][]sindy.Equation, error) {
	e := d.Learnt.Experiment
	if e == nil {
		return nil, nil
	}
	system, err := experiment.SystemOf(e.Spec)
	if err != nil {
		return nil, err
	}
	parameters, err := readParameters(ctx, e.Dataset, part)
	return lo.MapValues(parameters, func(p systems.Params, _ string) []sindy.Equation { return system.Truth(p) }), err
}
