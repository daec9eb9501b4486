package stages

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"condp/internal/goodness"
	"condp/internal/output"
	"condp/internal/runs"
	"condp/internal/sampling"
	"condp/internal/work"
)

// ToSimulate returns the sorted positions of the environments that are set against their population: as many
// of a stratified random sample as have about simulatedValues, or enough to have percentiles. values counts those of all the environments.
func ToSimulate(sample []int, environments, values int) []int {
	const simulatedValues, fewest = 8192, 40
	some := sampling.Spaced(sample, max(simulatedValues*environments/max(values, 1), fewest))
	slices.Sort(some)
	return some
}

// writeGoodness writes the tables behind a population's plots, if it has any.
func writeGoodness(ctx context.Context, c runs.Fitted, all goodness.Tables) error {
	paths := c.Run.Paths()
	predictions := lo.Map(all.Predictions, func(row goodness.Prediction, _ int) output.Prediction {
		return output.Prediction{Cell: c.Keys, Prediction: row}
	})
	bins := lo.Map(all.Bins, func(row goodness.Bin, _ int) output.Bin { return output.Bin{Cell: c.Keys, Bin: row} })
	effects := lo.Map(all.Effects, func(row goodness.Effect, _ int) output.Effect { return output.Effect{Cell: c.Keys, Effect: row} })
	return cmp.Or(
		work.WriteAny(ctx, paths.Predictions.PartOf(c.Keys.ID, 0), predictions),
		work.WriteAny(ctx, paths.PredictiveCheck.PartOf(c.Keys.ID, 0), bins),
		work.WriteAny(ctx, paths.Effects.PartOf(c.Keys.ID, 0), effects),
	)
}
