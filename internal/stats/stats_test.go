package stats

import (
	"math"
	"testing"
)

func TestMissingValuesAreLeftOut(t *testing.T) {
	values := []float64{9, math.NaN(), 1, 2, 4}
	if median, mean := Median(values), Mean(values); median != 3 || mean != 4 || values[0] != 9 {
		t.Errorf("the median is %v and the mean %v, of %v", median, mean, values)
	}
	if none := values[1:2]; !math.IsNaN(Median(none)) || !math.IsNaN(Mean(none)) {
		t.Error("no values have a median or a mean")
	}
}

func TestPointsOnALineHaveOneComponent(t *testing.T) {
	coordinates, shares := Components([][]float64{{1, 1}, {4, 5}, {7, 9}})
	if along := coordinates[0]; math.Abs(shares[0]-1)+math.Abs(math.Abs(along[0])-5)+math.Abs(along[1]) > 1e-12 {
		t.Errorf("the coordinates are %v, with the shares %v", coordinates, shares)
	}
}
