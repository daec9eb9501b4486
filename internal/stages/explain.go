package stages

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/language"
	"condp/internal/pool"
	"condp/internal/predict"
	"condp/internal/recovery"
	"condp/model"
	"condp/model/discovery"
	"condp/numerics/sindy"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&explainFn{}) }

// Explain takes a PCollection<Batch>, and writes each method's equations for each environment of those
// parts, beside the true ones if the run knows them (the paper's section 4.4). If they are to be judged,
// it needs [Choose] to have run, and also writes the verdicts and the constants.
func Explain(s beam.Scope, d Discovery, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Explain"), &explainFn{d}, parts)
}

type explainFn struct{ Discovery Discovery }

func (f *explainFn) ProcessElement(ctx context.Context, parts Batch) error {
	d := f.Discovery
	return parts.eachWithModel(ctx, d.Cell.Trained, d.Explained, func(ctx context.Context, m *predict.Model, part int) (err error) {
		e := explanation{Discovery: d, model: m, part: part}
		if e.subjects, err = d.subjects(ctx, part); err != nil {
			return err
		}
		e.findings = make([][]finding, len(e.subjects))
		explain := e.explainRates
		if d.layout().Grid.IsField() {
			explain = e.explainFields
		}
		if err := explain(ctx); err != nil {
			return err
		}
		if err := e.writeCoefficients(ctx); err != nil || !d.Judged() {
			return err
		}
		if err := e.judge(ctx); err != nil {
			return err
		}
		return writeNote(ctx, d.Explained(part), e.relatable)
	})
}

// An explanation is the work on one part.
type explanation struct {
	Discovery
	model    *predict.Model
	part     int
	subjects []subject
	findings [][]finding // of each subject

	search    *discovery.Search
	choice    choice
	relatable relatable
}

// A finding is one method's equations for one environment.
type finding struct {
	method    string
	terms     []discovery.Term
	equations *language.System // nil unless they are judged
	mark      float64
}

func (e *explanation) explainRates(ctx context.Context) (err error) {
	if e.search, err = e.Discovery.search(); err == nil && e.Judged() {
		e.choice, err = readNote[choice](ctx, e.Choice())
	}
	if err != nil {
		return err
	}
	if err := probe(ctx, e.model, e.search, e.subjects); err != nil {
		return err
	}
	err = pool.Each(ctx, len(e.subjects), func(i int) error {
		env := e.subjects[i].Environment
		if e.Settings.Uses(spec.STLSQ) {
			e.findings[i] = append(e.findings[i], e.find(spec.STLSQ, e.search.STLSQ(env), env))
		}
		if e.Judged() && e.Settings.Uses(spec.Genetic) {
			e.findings[i] = append(e.findings[i], e.find(spec.Genetic, e.search.Transfer(e.choice.Genetic, env), env))
		}
		return nil
	})
	if err != nil || e.choice.Refit == nil {
		return err
	}
	return e.refit(ctx)
}

// find describes a structure. Each has to be compiled to be simulated, so only the sample's are.
func (e *explanation) find(method string, structure discovery.Structure, env discovery.Environment) finding {
	f := finding{method: method, terms: e.search.Terms(structure, env)}
	if slices.Contains(e.choice.Sampled, env.Name) {
		f.equations = e.search.Equations(structure, env)
		f.mark = e.search.Simulate(f.equations, env, e.model.Spreads)
	}
	return f
}

// refit tunes the shared structure's parameters to each environment's measurements.
func (e *explanation) refit(ctx context.Context) error {
	cell, known := e.Refit(), e.choice.Refit.Settings.Equations
	m, err := predict.Load(ctx, cell.Trained)
	if err != nil {
		return err
	}
	system, err := language.Parse(known.Text)
	if err != nil {
		return err
	}
	law, err := system.Bind(known.Columns)
	if err != nil {
		return err
	}
	evidence := make([]model.Evidence, len(e.subjects))
	for i, s := range e.subjects {
		evidence[i].Trajectories = s.Trajectories
	}
	adapted, err := m.Adapt(ctx, evidence)
	if err != nil {
		return err
	}
	marks, err := e.examine(ctx, m, func(i int) *model.Code { return &adapted[i].Code })
	if err != nil {
		return err
	}
	var codes []table.Code
	var constants []table.Estimate
	for i, s := range e.subjects {
		tuned := adapted[i]
		codes = append(codes, table.Code{Cell: cell.Keys, Env: s.Name, Mean: tuned.Mean, Precision: tuned.Precision})
		if len(s.Trajectories) == 0 {
			continue
		}
		constants = appendEstimates(constants, e.Cell.Keys, s.Name, tuned.Estimates)
		terms := e.search.TermsOf(law, tuned.Estimates, s.Environment)
		e.findings[i] = append(e.findings[i], finding{spec.Refit, terms, e.search.Pinned(system, tuned.Estimates), marks[i]})
		e.relatable.add(tuned.Estimates, s.Environment)
	}
	return cmp.Or(table.Write(ctx, cell.Codes()(e.part), codes), writeAny(ctx, e.Cell.Run.Paths().Constants.PartOf(e.Cell.Keys.ID, e.part), constants))
}

// examine returns a model's mark in each environment.
func (e *explanation) examine(ctx context.Context, m *predict.Model, code func(subject int) *model.Code) ([]float64, error) {
	exams := make([]discovery.Exam, len(e.subjects))
	var queries []model.Query
	for i, s := range e.subjects {
		exams[i] = discovery.NewExam(s.Trajectories, code(i))
		queries = append(queries, exams[i].Queries...)
	}
	forecasts, err := m.Forecast(ctx, queries)
	if err != nil {
		return nil, err
	}
	marks := make([]float64, len(exams))
	for i, exam := range exams {
		marks[i], forecasts = exam.Mark(forecasts, e.model.Spreads), forecasts[len(exam.Queries):]
	}
	return marks, nil
}

func (e *explanation) judge(ctx context.Context) error {
	marks, err := e.examine(ctx, e.model, func(i int) *model.Code { return e.subjects[i].code })
	if err != nil {
		return err
	}
	var rows []table.Verdict
	for i, s := range e.subjects {
		for _, f := range e.findings[i] {
			if f.equations != nil && !math.IsNaN(marks[i]) {
				rows = append(rows, table.Verdict{
					Cell: e.Cell.Keys, Method: f.method, Env: s.Name, Equations: f.equations.String(), Error: table.Finite(f.mark),
					ModelError: table.Finite(marks[i]), Fits: discovery.Fits(f.mark, marks[i]), Sampled: slices.Contains(e.choice.Sampled, s.Name),
				})
			}
		}
	}
	return writeAny(ctx, e.Cell.Run.Paths().Verdicts.PartOf(e.Cell.Keys.ID, e.part), rows)
}

// writeCoefficients alone sees the true equations. Where nothing was found, each true term is listed as missed.
func (e *explanation) writeCoefficients(ctx context.Context) error {
	truths, err := e.truths(ctx)
	if err != nil {
		return err
	}
	var rows []table.Coefficient
	for i, s := range e.subjects {
		for _, f := range e.findings[i] {
			for _, c := range recovery.Compare(byState(e.Known.Columns.Channels, f.terms), truths[s.Name]) {
				row := table.Coefficient{Cell: e.Cell.Keys, Method: f.method, Env: s.Name, Channel: c.Channel, Term: c.Term, Coefficient: c.Coefficient}
				if c.Known {
					row.Truth, row.AbsError = &c.Truth, &c.AbsError
				}
				if j := slices.IndexFunc(f.terms, func(t discovery.Term) bool { return t.State == c.Channel && t.Name == c.Term }); j >= 0 {
					row.SD = table.Finite(f.terms[j].SD)
				}
				rows = append(rows, row)
			}
		}
	}
	return table.Write(ctx, e.Cell.coefficients(e.part), rows)
}

// byState returns an equation for each channel, and for each other state that has a term.
func byState(channels []string, terms []discovery.Term) (equations []sindy.Equation) {
	for _, name := range channels {
		equations = append(equations, sindy.Equation{Channel: name})
	}
	for _, t := range terms {
		i := slices.IndexFunc(equations, func(e sindy.Equation) bool { return e.Channel == t.State })
		if i < 0 {
			i, equations = len(equations), append(equations, sindy.Equation{Channel: t.State})
		}
		equations[i].Terms = append(equations[i].Terms, sindy.Term{Name: t.Name, Coefficient: t.Coefficient})
	}
	return equations
}

func (e *explanation) truths(ctx context.Context) (map[string][]sindy.Equation, error) {
	if e.Experiment == nil {
		return nil, nil
	}
	system, err := SystemOf(e.Experiment.Spec)
	if err != nil {
		return nil, err
	}
	parameters, err := readParameters(ctx, e.Experiment.Dataset, e.part)
	truths := map[string][]sindy.Equation{}
	for env, p := range parameters {
		truths[env] = system.Truth(p)
	}
	return truths, err
}
