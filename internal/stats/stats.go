// Package stats sums up a column of a table for display. A value that is NaN is missing.
package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Median returns that of the values that are present, or NaN.
func Median(values []float64) float64 {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Mean returns that of the values that are present, or NaN.
func Mean(values []float64) float64 {
	sum, n := 0.0, 0.0
	for _, v := range values {
		if !math.IsNaN(v) {
			sum, n = sum+v, n+1
		}
	}
	return sum / n
}

// Components returns the coordinates of some vectors along each principal direction, about their
// mean, and each direction's share of the variance. There are none if the vectors are all alike.
func Components(vectors [][]float64) (coordinates [][]float64, shares []float64) {
	if len(vectors) < 2 {
		return nil, nil
	}
	data := mat.NewDense(len(vectors), len(vectors[0]), slices.Concat(vectors...))
	var pc stat.PC
	if !pc.PrincipalComponents(data, nil) || pc.VarsTo(nil)[0] == 0 {
		return nil, nil
	}
	var directions, projected mat.Dense
	pc.VectorsTo(&directions)
	projected.Mul(data, &directions)
	variances := pc.VarsTo(nil)
	for i, variance := range variances {
		values := mat.Col(nil, i, &projected)
		floats.AddConst(-Mean(values), values)
		coordinates, shares = append(coordinates, values), append(shares, variance/floats.Sum(variances))
	}
	return coordinates, shares
}
