package transforms

import (
	"math"
	"slices"

	"condp/model"
	"condp/schemas/dataset"
	"condp/schemas/export"
)

// addSamples gives out the drawn states of a forecast, and a measurement of each, in the user's units.
func addSamples(l dataset.Layout, q model.Query, f model.Forecast, out *export.Forecast) {
	out.States = slices.Concat(f.Draws...)
	out.Values = slices.Clone(out.States)
	r := q.Key.With(q.Context.Name).With("measurement").Rand()
	for i := range out.Values {
		if out.Values[i] += f.Noise(i%len(f.Mean)) * r.NormFloat64(); isLogged(l, i) {
			out.States[i], out.Values[i] = math.Exp(out.States[i]), math.Exp(out.Values[i])
		}
	}
}
