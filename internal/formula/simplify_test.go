package formula

import (
	"reflect"
	"testing"

	"condp/numerics/equation"
)

func TestSimplifications(t *testing.T) {
	scaled := Term{Coefficient: []float64{0.99}, Factors: Product([]int{1}).Factors}
	f := Formula{{Coefficient: []float64{1}}, {Coefficient: []float64{2}, Factors: []Factor{{Function: "exp", Inner: Formula{scaled}, Power: 1}}}}
	var got []string
	for _, s := range f.Simplifications() {
		got = append(got, s.Formula.Shape([]*equation.Expr{equation.Var("x")}))
	}
	if want := []string{"k*exp(k*x)", "k", "k", "k + k*exp(x)"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
