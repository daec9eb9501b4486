package embedding

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	folds = 5
	// ridge only keeps idle or repeated coordinates from making the fit singular.
	ridge = 1e-9
)

// Predictability returns the cross-validated R² of a linear regression of values
// on points. Points of one group, numbered from 0, are held out together. It is
// NaN if the values do not vary, or the groups are fewer than the five folds.
func Predictability(points [][]float64, values []float64, groups []int) float64 {
	if len(values) == 0 || slices.Min(values) == slices.Max(values) || slices.Max(groups) < folds-1 {
		return math.NaN()
	}
	rows, size := standardise(points), len(points[0])+1
	predicted := make([]float64, len(values))
	for fold := range folds {
		gram, moments := mat.NewSymDense(size, nil), mat.NewVecDense(size, nil)
		for k := range size {
			gram.SetSym(k, k, ridge*float64(len(rows)))
		}
		for i, row := range rows {
			if x := mat.NewVecDense(size, row); groups[i]%folds != fold {
				gram.SymRankOne(gram, 1, x)
				moments.AddScaledVec(moments, values[i], x)
			}
		}
		var weights mat.VecDense
		if weights.SolveVec(gram, moments) != nil {
			return math.NaN()
		}
		for i, row := range rows {
			if groups[i]%folds == fold {
				predicted[i] = floats.Dot(row, weights.RawVector().Data)
			}
		}
	}
	return stat.RSquaredFrom(predicted, values, nil)
}

// standardise returns the points with unit variance in each coordinate, after a leading 1.
func standardise(points [][]float64) [][]float64 {
	rows, column := make([][]float64, len(points)), make([]float64, len(points))
	for i := range rows {
		rows[i] = make([]float64, len(points[i])+1)
		rows[i][0] = 1
	}
	for k := range points[0] {
		for i, point := range points {
			column[i] = point[k]
		}
		if mean, sd := stat.MeanStdDev(column, nil); sd > 0 {
			for i, v := range column {
				rows[i][k+1] = (v - mean) / sd
			}
		}
	}
	return rows
}
