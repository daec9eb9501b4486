package stages

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/pool"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/model"
	"condp/model/assess"
	"condp/numerics/random"
	"condp/schemas/fault"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&examineFn{})
	beam.RegisterDoFn(&concludeFn{})
	beam.RegisterDoFn(&criticiseFn{})
}

// An Assessing says which model to judge, and on what data.
type Assessing struct {
	Cell         Cell
	Data         Source
	Rows         int64 // that the data have
	Environments int
	Inherited    bool // the model was trained on other data, so the run has its likelihood already
	// Validation is set if the cell is its Fold. Only the environments that the fold held out
	// are judged, under fresh codes, and the validation itself compares with naive forecasts.
	Validation *Validation
	Fold       int
}

// Assess takes a PCollection<Batch> of all the data's parts. It examines every environment, sums the
// results, and writes the cell's parts of the diagnostics, the assessment and the likelihood.
func Assess(s beam.Scope, a Assessing, claim store.Claim, parts beam.PCollection) {
	s = s.Scope("Assess")
	exams := beam.ParDo(s, &examineFn{a}, parts)
	beam.ParDo0(s, &concludeFn{a, claim}, beam.GroupByKey(s, exams))
}

// Criticised returns the path of the first of a cell's parts of the diagnostics, which has all but the outliers.
// It is the last file that [Assess] or [Criticise] writes.
func (c Cell) Criticised() string { return c.Run.Paths().Diagnostics.PartOf(c.Keys.ID, 0) }

// A partExam is the result for one part. It passes as gob, which can hold NaN.
type partExam struct {
	Part    int
	Tallies []assess.Tally // of each channel
	Misfits []envMisfit
	Totals  assess.Totals // of the data that the model was trained on, if it saw logarithms
}

// An envMisfit is one that an environment shows on its own.
type envMisfit struct {
	Env, Message string
	Channel      int
}

type examineFn struct{ Assessing Assessing }

func (f *examineFn) ProcessElement(ctx context.Context, parts Batch, emit func(int, []byte)) error {
	a, blobs := f.Assessing, make([]bytes.Buffer, parts.Span.Len())
	load := sync.OnceValues(func() (*predict.Model, error) { return predict.Load(ctx, a.Cell.Trained) })
	err := parts.each(ctx, func(ctx context.Context, part int) error {
		m, err := load()
		if err != nil {
			return err
		}
		exam, err := a.examine(ctx, m, part)
		if err != nil {
			return err
		}
		return gob.NewEncoder(&blobs[part-parts.Span.From]).Encode(exam)
	})
	if err != nil {
		return err
	}
	for _, blob := range blobs {
		emit(0, blob.Bytes())
	}
	return nil
}

// An examinee is an environment to examine, with the code that was tuned on it.
type examinee struct {
	env  []model.Trajectory
	code model.Code
}

// examinees returns those of a part that have a measurement.
func (a Assessing) examinees(ctx context.Context, m *predict.Model, part int) (all []examinee, err error) {
	envs, err := a.Data.read(ctx, part)
	if err != nil {
		return nil, err
	}
	if v := a.Validation; v != nil {
		envs = lo.Map(v.heldOut(part, len(envs), a.Fold), func(i, _ int) []model.Trajectory { return envs[i] })
	}
	var evidence []model.Evidence
	for _, env := range envs {
		if env = predict.MeasuredOnly(env); len(env) > 0 {
			all, evidence = append(all, examinee{env: env}), append(evidence, model.Evidence{Trajectories: env, Covariates: env[0].Covariates})
		}
	}
	if a.Validation != nil {
		adapted, err := m.Adapt(ctx, evidence)
		for i := range adapted {
			all[i].code = adapted[i].Code
		}
		return all, err
	}
	codes, err := a.Cell.readCodes(ctx, part)
	for i := range all {
		all[i].code = *predict.Belief(codes[all[i].env[0].Env])
	}
	return all, err
}

// examine also writes the part's outliers.
func (a Assessing) examine(ctx context.Context, m *predict.Model, part int) (partExam, error) {
	layout := a.Data.Layout
	sum := partExam{Part: part, Tallies: make([]assess.Tally, len(layout.Channels))}
	examinees, err := a.examinees(ctx, m, part)
	if err != nil {
		return sum, err
	}
	if sum.Totals, err = a.totals(ctx, part); err != nil {
		return sum, err
	}
	examiner := assess.Examiner{Training: m.Summary, Noise: m.Fit().Noise, Logged: layout.Log, Rows: a.Rows, Key: random.NewKey(uint64(a.Cell.Keys.Seed), "assess")}
	var outliers []table.Diagnostic
	// A few at a time, as each exam has a tally for every channel.
	for some := range slices.Chunk(examinees, m.Batch) {
		exams := make([]assess.Exam, len(some))
		err := pool.Each(ctx, len(some), func(i int) error {
			m.Predictors.Lend(func(p model.Predictor) { exams[i] = examiner.Examine(p, some[i].env, some[i].code) })
			return nil
		})
		if err != nil {
			return sum, err
		}
		for i, exam := range exams {
			sum.add(some[i].env[0].Env, exam, a.Environments)
			for _, o := range exam.Outliers {
				outliers = append(outliers, a.describeOutlier(some[i].env[o.Trajectory], o))
			}
		}
	}
	return sum, writeAny(ctx, a.Cell.Run.Paths().Diagnostics.PartOf(a.Cell.Keys.ID, 1+part), outliers)
}

// totals returns those of a part of the training data, if the likelihood needs them.
func (a Assessing) totals(ctx context.Context, part int) (assess.Totals, error) {
	training := a.Data
	if training.Layout.Log == nil || a.Inherited {
		return nil, nil
	}
	if a.Validation != nil {
		training = a.Validation.Training(a.Fold)
	}
	envs, err := training.read(ctx, part)
	totals := make(assess.Totals, len(training.Layout.Channels))
	totals.Add(predict.Shape(training.Layout), slices.Concat(envs...))
	return totals, err
}

// add enters the exam of one of so many environments.
func (p *partExam) add(env string, exam assess.Exam, environments int) {
	for c, tally := range exam.Tallies {
		p.Tallies[c].Merge(tally)
		message := tally.Misfit(len(p.Tallies) * environments)
		if message == "" && tally.Failed > 0 {
			message = fmt.Sprintf("the model has no solution at %.0f of the values", tally.Failed)
		}
		if message != "" {
			p.Misfits = append(p.Misfits, envMisfit{env, message, c})
		}
	}
}

func (a Assessing) describeOutlier(t model.Trajectory, o assess.Outlier) table.Diagnostic {
	if log := a.Data.Layout.Log; log != nil && log[o.Channel] {
		o.Value, o.Predicted = math.Exp(o.Value), math.Exp(o.Predicted)
	}
	fate := "It was set aside"
	if !o.SetAside {
		fate = "The model has not set it aside, so correct it or remove it, and fit again"
	}
	return table.Diagnostic{
		Cell: a.Cell.Keys, Check: model.Outlier, Env: &t.Env, Traj: &t.Name, Channel: &a.Data.Layout.Channels[o.Channel], Time: &o.Time,
		Message: fmt.Sprintf("the value is %.6g, where the model has %.4g. %s", o.Value, o.Predicted, fate),
	}
}

type concludeFn struct {
	Assessing Assessing
	Claim     store.Claim
}

// ProcessElement merges in the order of the parts, so that the rounding does not depend on the runner.
func (f *concludeFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) error {
	var exams []partExam
	for blob := []byte(nil); next(&blob); {
		var exam partExam
		if err := gob.NewDecoder(bytes.NewReader(blob)).Decode(&exam); err != nil {
			return fault.Seal(err)
		}
		exams = append(exams, exam)
	}
	slices.SortFunc(exams, func(a, b partExam) int { return cmp.Compare(a.Part, b.Part) })
	return once(ctx, f.Claim, func(ctx context.Context) error {
		m, err := predict.Load(ctx, f.Assessing.Cell.Trained)
		if err != nil {
			return err
		}
		return f.Assessing.conclude(ctx, m, exams)
	})
}

func (a Assessing) conclude(ctx context.Context, m *predict.Model, exams []partExam) error {
	c, channels := a.Cell, a.Data.Layout.Channels
	tallies, totals := make([]assess.Tally, len(channels)), make(assess.Totals, len(channels))
	var misfits []envMisfit
	for _, exam := range exams {
		for channel, tally := range exam.Tallies {
			tallies[channel].Merge(tally)
		}
		for channel, total := range exam.Totals {
			totals[channel].Add(total)
		}
		misfits = append(misfits, exam.Misfits...)
	}
	findings, figures := c.findingsOf(m.Fit()), make([]table.Assessment, len(channels))
	add := func(check string, env *string, channel int, message string) {
		findings = append(findings, table.Diagnostic{Cell: c.Keys, Check: check, Env: env, Channel: &channels[channel], Message: message})
	}
	for channel, tally := range tallies {
		figures[channel] = assessment(c.Keys, channels[channel], tally)
		if message := tally.Shortfall(); message != "" && a.Validation == nil {
			add(model.Naive, nil, channel, message)
		}
		if message := tally.Misfit(len(channels)); message != "" {
			add(model.Patterned, nil, channel, message)
			misfits = slices.DeleteFunc(misfits, func(m envMisfit) bool { return m.Channel == channel })
		}
	}
	for _, misfit := range misfits {
		add(model.Patterned, &misfit.Env, misfit.Channel, misfit.Message)
	}
	if a.Validation != nil {
		tallies = nil // which are not of the training data
	}
	if l := m.Fit().Likelihood; l != nil && !a.Inherited {
		if err := c.writeLikelihood(ctx, *l, totals.LogJacobian(a.Data.Layout.Log, l.Values, tallies)); err != nil {
			return err
		}
	}
	if err := table.Write(ctx, c.Run.Paths().Assessment.PartOf(c.Keys.ID, 0), figures); err != nil {
		return err
	}
	return table.Write(ctx, c.Criticised(), findings)
}

func assessment(keys table.Cell, channel string, t assess.Tally) table.Assessment {
	leads := t.Leads()
	return table.Assessment{
		Cell: keys, Channel: channel, Residuals: int64(t.Squares.Count), Outliers: int64(t.Outliers), Failed: int64(t.Failed),
		RMSZ: table.Finite(math.Sqrt(t.Squares.Mean())), Autocorrelation: table.Finite(t.Autocorrelation()),
		OverNaive: table.Finite(leads.Naive), OverLinear: table.Finite(leads.Linear), FarOverNaive: table.Finite(leads.FarNaive),
	}
}

// findingsOf returns what a model says of its own estimation.
func (c Cell) findingsOf(fit model.Fit) (rows []table.Diagnostic) {
	for _, f := range fit.Findings {
		rows = append(rows, table.Diagnostic{Cell: c.Keys, Check: f.Check, Name: lo.EmptyableToPtr(f.Name), Message: f.Message})
	}
	reported := slices.ContainsFunc(fit.Findings, func(f model.Finding) bool { return f.Check == model.NotConverged })
	switch l := fit.Likelihood; {
	case l == nil || reported:
	case table.Finite(l.Log) == nil:
		rows = append(rows, table.Diagnostic{Cell: c.Keys, Check: model.NotConverged, Message: "the likelihood is not finite"})
	case !l.Converged:
		rows = append(rows, table.Diagnostic{Cell: c.Keys, Check: model.NotConverged, Message: "the fit stopped early, as " + l.Stop})
	}
	return rows
}

// writeLikelihood writes a model's, given what it gains in the user's units.
func (c Cell) writeLikelihood(ctx context.Context, l model.Likelihood, logJacobian float64) error {
	log, parameters := l.Log+logJacobian, float64(l.Parameters)
	return table.Write(ctx, c.Run.Paths().Likelihood.PartOf(c.Keys.ID, 0), []table.Likelihood{{
		Cell: c.Keys, Log: log, AIC: 2*parameters - 2*log, BIC: math.Log(float64(l.Values))*parameters - 2*log,
		Parameters: int64(l.Parameters), Values: int64(l.Values), Converged: l.Converged, Stop: l.Stop,
	}})
}

// Criticise takes a PCollection<Batch> of one element. It writes the likelihood of a simulated
// run's cell, and its model's own findings. The scores are its verdict, so nothing is examined.
func Criticise(s beam.Scope, c Cell, one beam.PCollection) {
	beam.ParDo0(s.Scope("Criticise"), &criticiseFn{c}, one)
}

type criticiseFn struct{ Cell Cell }

func (f *criticiseFn) ProcessElement(ctx context.Context, one Batch) error {
	c := f.Cell
	return one.eachWithModel(ctx, c.Trained, func(int) string { return c.Criticised() }, func(ctx context.Context, m *predict.Model, _ int) error {
		if l := m.Fit().Likelihood; l != nil {
			if err := c.writeLikelihood(ctx, *l, 0); err != nil {
				return err
			}
		}
		return table.Write(ctx, c.Criticised(), c.findingsOf(m.Fit()))
	})
}
