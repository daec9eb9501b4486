package ode

import (
	"math"
	"testing"
)

// scalarStep takes one step of y' = f(t, y) straight from the definition of a tableau.
func scalarStep(m Tableau, f func(t, y float64) float64, t, y, h float64) (next, estimate float64) {
	k := make([]float64, len(m.B))
	next = y
	for i, row := range m.A {
		input := y
		for j, a := range row {
			input += h * a * k[j]
		}
		k[i] = f(t+m.C[i]*h, input)
		next += h * m.B[i] * k[i]
		if m.Error != nil {
			estimate += h * m.Error[i] * k[i]
		}
	}
	return next, estimate
}

// bell is nonlinear and depends on t. From y(0) = 1 its solution is bellAt.
func bell(t, y float64) float64 { return -2 * t * y * y }

func bellAt(t float64) float64 { return 1 / (1 + t*t) }

// A method is a tableau and its order: halving h divides the global error by 2^order.
type method struct {
	Tableau
	order int
}

var methods = map[string]method{"RK4": {RK4, 4}, "DormandPrince": {DormandPrince, 5}}

func TestTableauOrder(t *testing.T) {
	for name, m := range methods {
		for i, row := range m.A {
			if len(row) != i {
				t.Errorf("%s: stage %d has %d coefficients", name, i, len(row))
			}
		}
		miss := func(steps int) float64 {
			y, h := 1.0, 2/float64(steps)
			for i := range steps {
				y, _ = scalarStep(m.Tableau, bell, float64(i)*h, y, h)
			}
			return math.Abs(y - bellAt(2))
		}
		if order := math.Log2(miss(80) / miss(160)); math.Abs(order-float64(m.order)) > 0.3 {
			t.Errorf("%s converges at order %.2f, not %d", name, order, m.order)
		}
	}
}

func TestTableauErrorEstimateOrder(t *testing.T) {
	_, long := scalarStep(DormandPrince, bell, 0.5, bellAt(0.5), 0.01)
	_, short := scalarStep(DormandPrince, bell, 0.5, bellAt(0.5), 0.005)
	if order := math.Log2(long / short); !(math.Abs(order-5) < 0.2) {
		t.Errorf("the estimate shrinks at order %.2f, not 5", order)
	}
}
