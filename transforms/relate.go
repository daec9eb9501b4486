package transforms

import (
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/model"
	"condp/schemas/table"
	"condp/transforms/internal/discovery"
	"condp/transforms/internal/trend"
)

func init() { beam.RegisterDoFn(&relateFn{}) }

// Trends are sought in so many environments of each of so many parts, at most.
const relatedEnvironments, relatedParts = 256, 32

// relatable is the refitted parameters and the covariates of some environments, a row for each.
type relatable struct{ Parameters, Covariates [][]float64 }

func (r *relatable) add(estimates []model.Estimate, env discovery.Environment) {
	var values []float64
	for _, e := range estimates {
		values = append(values, e.Value)
	}
	if len(r.Parameters) < relatedEnvironments && env.Moves() && !slices.ContainsFunc(values, math.IsNaN) {
		r.Parameters, r.Covariates = append(r.Parameters, values), append(r.Covariates, env.Trajectories[0].Covariates)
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
	var all relatable
	for _, part := range d.Parts.spaced(relatedParts) {
		some, err := readNote[relatable](ctx, d.Explained(part))
		if err != nil {
			return err
		}
		all.Parameters, all.Covariates = append(all.Parameters, some.Parameters...), append(all.Covariates, some.Covariates...)
	}
	var covariates []trend.Covariate
	for j, name := range law.Covariates {
		covariates = append(covariates, trend.Covariate{Name: name, Values: column(all.Covariates, j)})
	}
	var rows []table.Trend
	for k, p := range law.Parameters {
		if p.Shared {
			continue
		}
		found, _ := trend.Find(column(all.Parameters, k), covariates)
		channel, term := discovery.Place(law, p.Name)
		for j, covariate := range found.Covariates {
			rows = append(rows, table.Trend{
				Cell: d.Cell.Keys, Name: p.Name, Channel: channel, Term: term, Covariate: covariate, P: found.P[j],
				Law: found.Law.Rounded(discovery.Digits).String(), R2: found.R2, Environments: int64(len(all.Parameters)),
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
