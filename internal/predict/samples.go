package predict

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/assess"
	"condp/schemas/dataset"
	"condp/schemas/output"
)

// addSamples gives out the drawn states of a forecast, and a measurement of each, in the user's units.
func addSamples(l dataset.Layout, q model.Query, f model.Forecast, out *output.Forecast) {
	out.States = slices.Concat(f.Draws...)
	out.Values = slices.Clone(out.States)
	r := q.Key.With(q.Context.Name).With("measurement").Rand()
	for i := range out.Values {
		at := i % len(f.Mean)
		out.States[i], out.Values[i] = assess.Draw(supportOf(f, len(q.Times), at), f, at, out.States[i], r.NormFloat64())
		if isLogged(l, i) {
			out.States[i], out.Values[i] = math.Exp(out.States[i]), math.Exp(out.Values[i])
		}
	}
}
