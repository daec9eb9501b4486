package autodiff_test

import (
	"testing"

	ad "condp/internal/autodiff"
)

func TestWorkOfALargeProductIsItsMultiplyAdds(t *testing.T) {
	const n = 200
	var tp tape
	tp.Dense(tp.Filled(n, n, 1), ad.None, tp.Filled(n, n, 1), ad.Linear)
	if ratio := float64(tp.Work()) / (n * n * n); ratio < 1 || ratio > 1.05 {
		t.Errorf("the work is %g times the product's multiply-adds", ratio)
	}
}

func TestAStepCostsASumAndAProduct(t *testing.T) {
	var fused, apart tape
	z := fused.Filled(3, 40, 1)
	fused.Step(z, z, []float64{1, 2}, z, z)
	z = apart.Filled(3, 40, 1)
	apart.AddMul(z, apart.Combine([]float64{1, 2}, z, z), z)
	if fused.Work() != apart.Work() {
		t.Errorf("the work is %d, and %d in two operations", fused.Work(), apart.Work())
	}
}
