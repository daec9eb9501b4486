package selection

import (
	"gonum.org/v1/gonum/floats"

	"condp/internal/dynamics"
	"condp/model"
)

// Fields returns the winner's, which are nil if it is no [dynamics.Describer].
func (c chosen) Fields(data dynamics.Data) []*dynamics.Field { return dynamics.Of(c.Predictor, data) }

// Fields returns those of the parts, without any reserve. Each takes its values from the whole code.
func (b *blend) Fields(data dynamics.Data) (all []*dynamics.Field) {
	for j, part := range b.parts {
		own := dynamics.Of(part.Predictor, data)
		if len(own) != 1 {
			return nil
		}
		f, values := own[0], own[0].Values
		f.Share = part.Share / floats.Sum(b.shares)
		f.Values = func(mean, _ []float64) []float64 {
			if len(mean) == 0 {
				return values(nil, nil)
			}
			return values(b.split(&model.Code{Mean: mean})[j].Mean, nil)
		}
		all = append(all, f)
	}
	if b.reserve != nil {
		all[0].Notes = append(all[0].Notes, "Where a forecast's deviation exceeds the range of the data, the run falls back on a linear model, which is not here.")
	}
	return all
}
