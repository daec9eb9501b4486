package stages

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/pool"
	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/model/assess"
	"condp/numerics/random"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&examineFn{})
	beam.RegisterDoFn(&concludeFn{})
}

// An Assessing says which model to judge, and on what data.
type Assessing struct {
	Fitted       runs.Fitted
	Data         work.Source
	Calendar     calendar.Calendar
	Rows         int64 // that the data have
	Environments int
	// Shown has the positions of the environments that get hindcasts, and First that of each part's first.
	Shown, First []int
	// Simulated has the positions of those that are set against the model's population, and the next two are as in [assess.Examiner].
	Simulated  []int
	Covariates []string
	Levels     [][]string
	Inherited  bool // the model was trained on other data, so the run has its likelihood and its population already
	// Validation is set if the cell is its Fold. Only the environments that the fold held out
	// are judged, under fresh codes, and the validation itself compares with naive forecasts.
	Validation *Validation
	Fold       int
}

// Assess examines every environment, and hindcasts a sample of them in the same pass. It then sums
// the exams, and writes the cell's parts of the diagnostics, the assessment, the likelihood and a population's goodness of fit.
func (a Assessing) Assess(claim store.Claim, parts work.Span) Stage {
	return reduce("Assess", &examineFn{a}, &concludeFn{a, claim}, parts, conclusionPath(a.Fitted)).ShownAs("assessing")
}

// conclusionPath returns the path of the first of a cell's parts of the diagnostics, which has all but the outliers, and is written last.
func conclusionPath(c runs.Fitted) string { return c.Run.Paths().Diagnostics.PartOf(c.Keys.ID, 0) }

type examineFn struct{ Assessing Assessing }

func (f *examineFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(int, []byte)) error {
	load := f.Assessing.Fitted.Loader(ctx)
	return parts.EmitEach(ctx, emit, func(ctx context.Context, part int) (any, error) {
		m, err := load()
		if err != nil {
			return nil, err
		}
		return f.Assessing.examine(ctx, m, part)
	})
}

// An examinee is an environment to examine, with the code that was tuned on it.
type examinee struct {
	env  []model.Trajectory
	code model.Code
}

// examinees returns those of a part that have a measurement. Their codes are the stored ones, or for a fold are tuned afresh.
func (a Assessing) examinees(ctx context.Context, m *predict.Model, part int, envs [][]model.Trajectory, codes map[string]table.Code) (all []examinee, err error) {
	if v := a.Validation; v != nil {
		envs = lo.Map(v.heldOut(part, len(envs), a.Fold), func(i, _ int) []model.Trajectory { return envs[i] })
	}
	var evidence []model.Evidence
	for _, env := range envs {
		env = predict.MeasuredOnly(env)
		if len(env) > 0 {
			all = append(all, examinee{env, *predict.Belief(codes[env[0].Env])})
			evidence = append(evidence, model.Evidence{Trajectories: env, Covariates: env[0].Covariates})
		}
	}
	if a.Validation == nil {
		return all, nil
	}
	adapted, err := m.Adapt(ctx, evidence)
	for i := range adapted {
		all[i].code = adapted[i].Code
	}
	return all, err
}

func (a Assessing) examiner(m *predict.Model) assess.Examiner {
	fit := m.Fit()
	return assess.Examiner{
		DosesFirst: fit.DoseOrder == "after", Covariates: a.Covariates, Levels: a.Levels,
		Training: m.Summary, Channels: a.Data.Layout.Channels, Noise: fit.Noise, Logged: a.Data.Layout.Log, Calendar: a.Calendar,
		Rows: a.Rows, Environments: a.Environments, HeldOut: a.Validation != nil, Key: random.NewKey(uint64(a.Fitted.Keys.Seed), "assess"),
	}
}

// examine also writes the part's hindcasts and outliers.
func (a Assessing) examine(ctx context.Context, m *predict.Model, part int) (sum assess.Exam, err error) {
	examiner := a.examiner(m)
	stored, err := a.Data.Environments(ctx, part)
	if err != nil {
		return sum, err
	}
	var codes map[string]table.Code
	if a.Validation == nil {
		if codes, err = a.Fitted.ReadCodes(ctx, part); err != nil {
			return sum, err
		}
	}
	if err := a.hindcast(ctx, m, part, stored, codes); err != nil {
		return sum, err
	}
	envs := predict.AllModelled(a.Data.Layout, stored)
	examinees, err := a.examinees(ctx, m, part, envs, codes)
	if err != nil {
		return sum, err
	}
	if a.Data.Layout.Log != nil && !a.Inherited {
		training := envs
		if a.Validation != nil {
			if training, err = a.Validation.Training(a.Fold).Modelled(ctx, part); err != nil {
				return sum, err
			}
		}
		sum = examiner.Count(slices.Concat(training...))
	}
	sample := map[string]int{} // its size, for those that are in it
	for _, i := range a.within(a.Simulated, part, len(envs)) {
		sample[envs[i][0].Env] = len(a.Simulated)
	}
	// A few at a time, as each exam has a tally for every channel.
	for some := range slices.Chunk(examinees, m.Batch) {
		exams := make([]assess.Exam, len(some))
		err := pool.Each(ctx, len(some), func(i int) error {
			own := examiner
			own.Sample = sample[some[i].env[0].Env]
			m.Predictors.Lend(func(p model.Predictor) { exams[i] = own.Examine(p, some[i].env, some[i].code) })
			return nil
		})
		if err != nil {
			return sum, err
		}
		for _, exam := range exams {
			sum.Merge(exam)
		}
	}
	outliers := diagnostics(a.Fitted.Keys, sum.Outliers)
	sum.Outliers = nil
	return sum, work.WriteAny(ctx, a.Fitted.Run.Paths().Diagnostics.PartOf(a.Fitted.Keys.ID, 1+part), outliers)
}

type concludeFn struct {
	Assessing Assessing
	Claim     store.Claim
}

func (f *concludeFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) (work.Batch, error) {
	return finish(ctx, f.Claim, func(ctx context.Context) error {
		var sum assess.Exam
		m, err := f.Assessing.Fitted.Load(ctx)
		if err := cmp.Or(err, work.MergeResults(next, func(exam *assess.Exam) { sum.Merge(*exam) })); err != nil {
			return err
		}
		return f.Assessing.conclude(ctx, m, sum)
	})
}

func (a Assessing) conclude(ctx context.Context, m *predict.Model, sum assess.Exam) error {
	keys, paths, fit := a.Fitted.Keys, a.Fitted.Run.Paths(), m.Fit()
	found := a.examiner(m).Conclude(fit, sum)
	if l := fit.Likelihood; l != nil && !a.Inherited {
		row := table.Likelihood{
			Cell: keys, Log: found.Log, AIC: found.AIC, BIC: found.BIC,
			Parameters: int64(l.Parameters), Values: int64(l.Values), Converged: l.Converged, Stop: l.Stop,
		}
		if err := table.Write(ctx, paths.Likelihood.PartOf(keys.ID, 0), []table.Likelihood{row}); err != nil {
			return err
		}
	}
	if !a.Inherited {
		if err := work.WriteAny(ctx, paths.Population.PartOf(keys.ID, 0), population(keys, fit)); err != nil {
			return err
		}
	}
	figures := lo.Map(found.Channels, func(c assess.Figures, _ int) table.Assessment {
		return table.Assessment{
			Cell: keys, Channel: c.Channel, Residuals: c.Residuals, Outliers: c.Outliers, Failed: c.Failed, Censored: &c.Censored,
			RMSZ: table.Finite(c.RMSZ), Autocorrelation: table.Finite(c.Autocorrelation),
			OverNaive: table.Finite(c.OverNaive), OverLinear: table.Finite(c.OverLinear), FarOverNaive: table.Finite(c.FarOverNaive),
		}
	})
	if err := cmp.Or(work.WriteAny(ctx, paths.Assessment.PartOf(keys.ID, 0), figures), writeGoodness(ctx, a.Fitted, found.Goodness)); err != nil {
		return err
	}
	return table.Write(ctx, conclusionPath(a.Fitted), diagnostics(keys, found.Findings))
}

func population(keys table.Cell, fit model.Fit) (rows []table.Population) {
	for _, s := range fit.Population {
		row := table.Population{Cell: keys, Kind: s.Kind, Name: s.Name, Value: s.Value, SD: table.Finite(s.SD), Shrinkage: table.Finite(s.Shrinkage), OfLog: s.OfLog}
		if !math.IsNaN(s.Lower) { // An end may be infinite.
			row.Lower, row.Upper = &s.Lower, &s.Upper
		}
		rows = append(rows, row)
	}
	return rows
}

func diagnostics(keys table.Cell, findings []assess.Finding) []table.Diagnostic {
	return lo.Map(findings, func(f assess.Finding, _ int) table.Diagnostic {
		orNull := lo.EmptyableToPtr[string]
		row := table.Diagnostic{Cell: keys, Check: f.Check, Name: orNull(f.Name), Env: orNull(f.Env), Traj: orNull(f.Traj), Channel: orNull(f.Channel), Message: f.Message}
		if f.Check == model.Outlier {
			row.Time = &f.Time
		}
		return row
	})
}
