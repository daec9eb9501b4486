// Package predict puts a trained model to work on environments: it tunes their codes, decides what becomes of
// stored ones, and forecasts. The public transforms and the commands' stages are both thin DoFns around it.
package predict

import (
	"cmp"
	"context"
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/internal/counter"
	"condp/internal/dosing"
	"condp/internal/language"
	"condp/internal/pool"
	"condp/model"
	"condp/model/assess"
	"condp/model/catalog"
)

// A Model is a trained one. It answers in batches, on all cores.
type Model struct {
	Predictors *pool.Lender[model.Predictor]
	ID         string        // which the runs that are made from one fit share
	Rounds     int           // that the training took
	Batch      int           // trajectories in one call
	Summary    model.Summary // of the training data
	Spreads    []float64     // of each channel in the training data
	Lawless    bool          // it forecasts series from their pasts, and has no rates
	Censored   bool          // it can use censored values, as written or found equations and the libraries of terms can
	Boundary   string        // of a user's grid, as it was given or found
	judges     bool          // it finds for itself when data contradict a code
	clips      bool          // it is of version 1, whose forecasts end at zero if the data do

	trained      model.Trained
	law          *language.Law             // nil unless it is ude
	solves       bool                      // its draws have the solver's paths
	encodes      bool                      // its state is read from the values by an encoder, and so cannot be set
	onlyForwards bool                      // it has no values before a trajectory's start, and repeats the first ones there
	takes        func(dosing.Routes) error // refuses doses that it cannot give
	calendar     calendar.Calendar         // zero unless the times are dates
}

// Fit returns what the model knows of its own fit, which may be nothing.
func (m *Model) Fit() (fit model.Fit) {
	m.Predictors.Lend(func(p model.Predictor) {
		if critic, ok := p.(model.Critic); ok {
			fit = critic.Fit()
		}
	})
	return fit
}

// Load returns the model in a checkpoint.
func Load(ctx context.Context, path string) (*Model, error) { return LoadIn(ctx, path, "") }

// LoadIn is like [Load], for data in a zone. That may have shown its summer time only after the model was trained.
func LoadIn(ctx context.Context, path, zone string) (*Model, error) {
	t, progress, format, err := Read(ctx, path)
	if err != nil {
		return nil, err
	}
	if dates := t.Settings.Calendar; dates != nil && dates.Zone != "" {
		dates.Zone = cmp.Or(zone, dates.Zone)
	}
	newPredictor, err := catalog.Load(t)
	if err != nil {
		return nil, unreadable(path, err)
	}
	// Small states need wide batches to fill the vector units; one field fills them alone.
	const batchValues, maxBatch = 2048, 256
	var spreads []float64
	for _, moments := range t.Summary.Channels {
		spreads = append(spreads, cmp.Or(moments.SD(), math.Abs(moments.Mean), 1))
	}
	var law *language.Law
	if t.Settings.Name == "ude" && t.Settings.Equations != nil {
		law, _ = t.Settings.Equations.Law() // as the model could not have been loaded otherwise
	}
	library := t.Description.Laws != nil || t.Description.Mixture != nil
	encodes := t.Description.Latent != nil || catalog.TraitsOf(t.Settings.Name).Encodes
	return &Model{
		trained:      t,
		law:          law,
		solves:       law != nil || library,
		ID:           idOf(t),
		Rounds:       progress.Round,
		Summary:      t.Summary,
		Spreads:      spreads,
		Lawless:      t.Description.Series != nil,
		Censored:     t.Settings.Name == "ude" || library,
		encodes:      encodes,
		onlyForwards: encodes || library,
		Boundary:     t.Settings.Field.Boundary,
		calendar:     *cmp.Or(t.Settings.Calendar, &calendar.Calendar{}),
		takes:        doseCheck(t),
		clips:        format == 1,
		judges:       catalog.TraitsOf(t.Settings.Name).Judges,
		Predictors:   pool.NewLender(newPredictor),
		Batch:        min(max(batchValues/t.Summary.Shape.Width(), 1), maxBatch),
	}, nil
}

// Adapt tunes a code to each piece of evidence.
func (m *Model) Adapt(ctx context.Context, envs []model.Evidence) ([]model.Adapted, error) {
	for _, env := range envs {
		for _, t := range env.Trajectories {
			if err := m.CheckDoses(t); err != nil {
				return nil, err
			}
		}
	}
	size := func(e model.Evidence) int { return max(len(e.Trajectories), 1) }
	counter.Add(ctx, counter.EnvironmentsAdapted, len(envs))
	return InBatches(ctx, m, envs, size, model.Predictor.Adapt)
}

// Forecast answers each query, and forecasts any input that it does not give.
func (m *Model) Forecast(ctx context.Context, queries []model.Query) ([]model.Forecast, error) {
	for _, q := range queries {
		if err := m.CheckDoses(q.Context); err != nil {
			return nil, err
		}
	}
	forecasts, err := m.forecastUncounted(ctx, queries)
	failed := 0
	for _, f := range forecasts {
		if slices.Contains(f.Status, model.Failed) {
			failed++
		}
	}
	counter.Add(ctx, counter.Forecasts, len(forecasts))
	counter.Add(ctx, counter.FailedForecasts, failed)
	return forecasts, err
}

func (m *Model) forecastUncounted(ctx context.Context, queries []model.Query) ([]model.Forecast, error) {
	return InBatches(ctx, m, queries, func(model.Query) int { return 1 }, m.forecastAll)
}

func forecastAndDraw(p model.Predictor, queries []model.Query) []model.Forecast {
	forecasts := p.Forecast(queries)
	for i, q := range queries {
		if q.Draws > 0 && forecasts[i].Draws == nil && q.PathsFrom == nil {
			forecasts[i].Draws = assess.Draws(p, q, forecasts[i])
		}
	}
	return forecasts
}

// InBatches passes the items to the model's predictors, in batches whose sizes add up to about m.Batch.
func InBatches[In, Out any](ctx context.Context, m *Model, in []In, size func(In) int, call func(model.Predictor, []In) []Out) ([]Out, error) {
	bounds, filled := []int{0}, 0
	for i, item := range in {
		filled += size(item)
		if filled >= m.Batch || i == len(in)-1 {
			bounds, filled = append(bounds, i+1), 0
		}
	}
	out := make([]Out, len(in))
	return out, pool.Each(ctx, len(bounds)-1, func(i int) error {
		m.Predictors.Lend(func(p model.Predictor) { copy(out[bounds[i]:], call(p, in[bounds[i]:bounds[i+1]])) })
		return nil
	})
}
