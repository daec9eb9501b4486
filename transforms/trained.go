package transforms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"condp/model"
	"condp/model/train"
	"condp/schemas/checkpoint"
	"condp/schemas/store"
	"condp/transforms/internal/draws"
	"condp/transforms/internal/pool"
)

// weightsArray names the one array of a trained model's checkpoint.
const weightsArray = "weights"

// A trained model answers in batches, on all cores.
type trained struct {
	predictors *pool.Lender[model.Predictor]
	rounds     int           // that the training took
	batch      int           // trajectories in one call
	summary    model.Summary // of the training data
	spreads    []float64     // of each channel in the training data
}

// CheckTrained reports whether a trained model can be loaded from path.
func CheckTrained(ctx context.Context, path string) error {
	_, err := loadTrained(ctx, path)
	return err
}

// FitOf returns that of the trained model at path. It is zero unless the model knows it.
func FitOf(ctx context.Context, path string) (fit model.Fit, err error) {
	m, err := loadTrained(ctx, path)
	if err == nil {
		m.predictors.Lend(func(p model.Predictor) {
			if critic, ok := p.(model.Critic); ok {
				fit = critic.Fit()
			}
		})
	}
	return fit, err
}

func loadTrained(ctx context.Context, path string) (*trained, error) {
	var b blueprint
	var blocks []model.Block
	var progress train.Progress
	arrays, err := checkpoint.Read(ctx, path, checkpoint.Header{Settings: &b.settings, Summary: &b.summary, Blocks: &blocks, Progress: &progress})
	if err != nil {
		return nil, err
	}
	if b, err = newBlueprint(b.settings, b.summary); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := checkBlocks(path, blocks, b.model); err != nil {
		return nil, err
	}
	weights, ok := arrays[weightsArray]
	if !ok {
		return nil, store.Damaged(path, errors.New("it holds no weights"))
	}
	// Small states need wide batches to fill the vector units; one field fills them alone.
	const batchValues, maxBatch = 2048, 256
	var spreads []float64
	for _, moments := range b.summary.Channels {
		spreads = append(spreads, cmp.Or(moments.SD(), math.Abs(moments.Mean), 1))
	}
	return &trained{
		rounds:     progress.Round,
		summary:    b.summary,
		spreads:    spreads,
		predictors: pool.NewLender(func() model.Predictor { return b.model.Predictor(weights) }),
		batch:      min(max(batchValues/b.summary.Shape.Width(), 1), maxBatch),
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
