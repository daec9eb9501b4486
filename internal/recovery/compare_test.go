package recovery

import (
	"slices"
	"testing"

	"condp/numerics/sindy"
)

func TestCompare(t *testing.T) {
	found := []sindy.Equation{
		{Channel: "x", Terms: []sindy.Term{{Name: "1", Coefficient: 0.25}, {Name: "x", Coefficient: 1.5}}},
		{Channel: "y", Terms: []sindy.Term{{Name: "y", Coefficient: 2}}},
		{Channel: "z", Terms: []sindy.Term{{Name: "z", Coefficient: 3}}},
	}
	truth := []sindy.Equation{
		{Channel: "y", Terms: []sindy.Term{{Name: "x", Coefficient: 1}}, Inexpressible: true},
		{Channel: "x", Terms: []sindy.Term{{Name: "x", Coefficient: 1}, {Name: "y", Coefficient: 0}, {Name: "x*y", Coefficient: -2}}},
	}
	want := []Comparison{
		{Channel: "x", Term: "1", Coefficient: 0.25, Known: true, AbsError: 0.25},
		{Channel: "x", Term: "x", Coefficient: 1.5, Known: true, Truth: 1, AbsError: 0.5},
		{Channel: "x", Term: "x*y", Known: true, Truth: -2, AbsError: 2},
		{Channel: "y", Term: "y", Coefficient: 2},
		{Channel: "z", Term: "z", Coefficient: 3},
	}
	if got := Compare(found, truth); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
