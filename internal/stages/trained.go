package stages

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"condp/internal/draws"
	"condp/internal/pool"
	"condp/model"
	"condp/model/catalog"
)

// A trained model answers in batches, on all cores.
type trained struct {
	predictors *pool.Lender[model.Predictor]
	rounds     int           // that the training took
	batch      int           // trajectories in one call
	summary    model.Summary // of the training data
	spreads    []float64     // of each channel in the training data
	judges     bool          // it finds for itself when data contradict a code
	clips      bool          // it is of version 1, whose forecasts end at zero if the data do
}

// SummaryOf returns that of the training data of the model at path, if the model can be loaded.
func SummaryOf(ctx context.Context, path string) (model.Summary, error) {
	m, err := loadTrained(ctx, path)
	if err != nil {
		return model.Summary{}, err
	}
	return m.summary, nil
}

// FitOf returns that of the trained model at path. It is zero unless the model knows it.
func FitOf(ctx context.Context, path string) (model.Fit, error) {
	m, err := loadTrained(ctx, path)
	if err != nil {
		return model.Fit{}, err
	}
	return m.fit(), nil
}

func (m *trained) fit() (fit model.Fit) {
	m.predictors.Lend(func(p model.Predictor) {
		if critic, ok := p.(model.Critic); ok {
			fit = critic.Fit()
		}
	})
	return fit
}

func loadTrained(ctx context.Context, path string) (*trained, error) {
	t, progress, format, err := readTrained(ctx, path)
	if err != nil {
		return nil, err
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
	return &trained{
		rounds:     progress.Round,
		summary:    t.Summary,
		spreads:    spreads,
		clips:      format == 1,
		judges:     catalog.TraitsOf(t.Settings.Name).Judges,
		predictors: pool.NewLender(newPredictor),
		batch:      min(max(batchValues/t.Summary.Shape.Width(), 1), maxBatch),
	}, nil
}

// eachWithModel is like eachMissing, and gives do the model stored at path.
func (b Batch) eachWithModel(ctx context.Context, path string, last func(int) string, do func(ctx context.Context, m *trained, part int) error) error {
	load := sync.OnceValues(func() (*trained, error) { return loadTrained(ctx, path) })
	return b.eachMissing(ctx, last, func(ctx context.Context, part int) error {
		m, err := load()
		if err != nil {
			return err
		}
		return do(ctx, m, part)
	})
}

func (m *trained) adapt(ctx context.Context, envs []model.Evidence) ([]model.Adapted, error) {
	size := func(e model.Evidence) int { return max(len(e.Trajectories), 1) }
	count(ctx, environmentsAdapted, len(envs))
	return inBatches(ctx, m, envs, size, model.Predictor.Adapt)
}

func (m *trained) forecast(ctx context.Context, queries []model.Query) ([]model.Forecast, error) {
	forecasts, err := inBatches(ctx, m, queries, func(model.Query) int { return 1 }, forecastAndDraw)
	failed := 0
	for _, f := range forecasts {
		if slices.Contains(f.Status, model.Failed) {
			failed++
		}
	}
	count(ctx, forecastsMade, len(forecasts))
	count(ctx, forecastsFailed, failed)
	return forecasts, err
}

func forecastAndDraw(p model.Predictor, queries []model.Query) []model.Forecast {
	forecasts := p.Forecast(queries)
	for i, q := range queries {
		if q.Draws > 0 && forecasts[i].Draws == nil {
			forecasts[i].Draws = draws.Of(p, q, forecasts[i])
		}
	}
	return forecasts
}

func inBatches[In, Out any](ctx context.Context, m *trained, in []In, size func(In) int, call func(model.Predictor, []In) []Out) ([]Out, error) {
	bounds, filled := []int{0}, 0
	for i, item := range in {
		if filled += size(item); filled >= m.batch || i == len(in)-1 {
			bounds, filled = append(bounds, i+1), 0
		}
	}
	out := make([]Out, len(in))
	return out, pool.Each(ctx, len(bounds)-1, func(i int) error {
		m.predictors.Lend(func(p model.Predictor) { copy(out[bounds[i]:], call(p, in[bounds[i]:bounds[i+1]])) })
		return nil
	})
}
