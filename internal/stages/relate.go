package stages

import (
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/sampling"
	"condp/internal/trend"
	"condp/model"
	"condp/model/discovery"
	"condp/numerics/random"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&relateFn{}) }

// relatedEnvironments is the most in which trends are sought.
const relatedEnvironments = 8192

// relatable is the environments of a part whose parameters were refitted.
type relatable struct{ Environments []refittedEnvironment }

type refittedEnvironment struct {
	sampling.Unit
	Parameters, Covariates []float64
}

func (r *relatable) add(estimates []model.Estimate, env discovery.Environment) {
	var values []float64
	for _, e := range estimates {
		values = append(values, e.Value)
	}
	if env.Moves() && len(env.Trajectories[0].Covariates) > 0 && !slices.ContainsFunc(values, math.IsNaN) {
		r.Environments = append(r.Environments, refittedEnvironment{env.Unit(), values, env.Trajectories[0].Covariates})
	}
}

// Relate takes a PCollection<Batch> of one element, after [Explain] has refitted equations. It writes
// which covariates each of their parameters follows.
func Relate(s beam.Scope, d Discovery, one beam.PCollection) {
	beam.ParDo0(s.Scope("Relate"), &relateFn{d}, one)
}

type relateFn struct{ Discovery Discovery }

func (f *relateFn) ProcessElement(ctx context.Context, one Batch) error {
	return once(ctx, one.Claim, f.relate)
}

func (f *relateFn) relate(ctx context.Context) error {
	d := f.Discovery
	c, err := readNote[choice](ctx, d.Choice())
	if err != nil {
		return err
	}
	law, err := c.Refit.Settings.Equations.Law()
	if err != nil {
		return err
	}
	sample := sampling.Sample[refittedEnvironment]{
		Key: random.NewKey(d.Seed, "trends"), Size: relatedEnvironments, Describe: func(e refittedEnvironment) sampling.Unit { return e.Unit },
	}
	for part := d.Parts.From; part < d.Parts.To; part++ {
		some, err := readNote[relatable](ctx, d.Explained(part))
		if err != nil {
			return err
		}
		sample.Add(some.Environments...)
	}
	var parameters, settings [][]float64
	for _, env := range sample.Items() {
		parameters, settings = append(parameters, env.Parameters), append(settings, env.Covariates)
	}
	var covariates []trend.Covariate
	for j, name := range law.Covariates {
		covariates = append(covariates, trend.Covariate{Name: name, Values: column(settings, j)})
	}
	var rows []table.Trend
	for k, p := range law.Parameters {
		if p.Shared {
			continue
		}
		found, _ := trend.Find(column(parameters, k), covariates)
		channel, term := discovery.Place(law, p.Name)
		for j, covariate := range found.Covariates {
			rows = append(rows, table.Trend{
				Cell: d.Cell.Keys, Name: p.Name, Channel: channel, Term: term, Covariate: covariate, P: found.P[j],
				Law: found.Law.Rounded(discovery.Digits).String(), R2: found.R2, Environments: int64(len(parameters)),
			})
		}
	}
	return table.Write(ctx, d.Related(), rows)
}

func column(rows [][]float64, j int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[j]
	}
	return values
}
