package kernels

import (
	"math"
	"slices"
	"testing"
)

// An elementwise case pairs a kernel with what it does to one lane of operands.
type elementwise[T Float] struct {
	name      string
	kernel    func(s [][]T)
	reference func(v []float64)
	inPlace   bool // operand 0 may stand for operand 2
}

func elementwiseCases[T Float]() []elementwise[T] {
	step := AdamStep[T]{Beta1: 0.75, Beta2: 0.875, Rate: 0.125, Unbias1: 1.5, Unbias2: 3, Epsilon: 0.25, GradScale: 0.5}
	return []elementwise[T]{
		{"Scale", func(s [][]T) { Scale(s[0], 1.5, s[2]) }, func(v []float64) { v[0] = 1.5 * v[2] }, true},
		{"AddScaled", func(s [][]T) { AddScaled(s[0], 1.5, s[2]) }, func(v []float64) { v[0] += 1.5 * v[2] }, true},
		{"Mul", func(s [][]T) { Mul(s[0], s[1], s[2]) }, func(v []float64) { v[0] = v[1] * v[2] }, true},
		{"AddMul", func(s [][]T) { AddMul(s[0], s[1], s[2]) }, func(v []float64) { v[0] += v[1] * v[2] }, true},
		{"MulAdd", func(s [][]T) { MulAdd(s[0], s[1], s[2], s[3]) }, func(v []float64) { v[0] = v[1]*v[2] + v[3] }, true},
		{"Exp", func(s [][]T) { Exp(s[0], s[2]) }, func(v []float64) { v[0] = math.Exp(v[2]) }, true},
		{"SiLU", func(s [][]T) { SiLU(s[0], s[1], s[2]) }, func(v []float64) { v[0], v[1] = exactSiLU(v[2]) }, true},
		{"Tanh", func(s [][]T) { Tanh(s[0], s[1], s[2]) }, func(v []float64) { v[0], v[1] = exactTanh(v[2]) }, true},
		{"Clip", func(s [][]T) { Clip(s[0], s[1], s[2], -0.5, 0.25) }, func(v []float64) { v[0], v[1] = exactClip(v[2]) }, true},
		{"AdamW", func(s [][]T) {
			Mul(s[2], s[2], s[2]) // a second moment is not negative
			AdamW(s[0], s[1], s[2], s[3], s[4], s[5], step)
		}, func(v []float64) {
			g := v[3] / 2
			v[1], v[2] = 0.75*v[1]+0.25*g, 0.875*v[2]*v[2]+0.125*g*g
			v[0] -= 0.125 * v[4] * (1.5*v[1]/(math.Sqrt(3*v[2])+0.25) + v[5]*v[0])
		}, false},
	}
}

func TestElementwise(t *testing.T) { everywhere(t, testElementwise[float32], testElementwise[float64]) }

func testElementwise[T Float](t *testing.T) {
	f := newFixture[T]()
	for _, c := range elementwiseCases[T]() {
		for _, n := range lengths {
			c.check(t, f, n, false)
			c.check(t, f, n, c.inPlace)
		}
	}
}

func (c elementwise[T]) check(t *testing.T, f *fixture[T], n int, inPlace bool) {
	t.Helper()
	const operands = 6
	var together, alone [operands][]T
	for k := range operands {
		together[k] = f.slice(n)
		alone[k] = slices.Clone(together[k])
	}
	if inPlace {
		together[2], alone[2] = together[0], alone[0]
	}
	c.kernel(together[:])
	f.check(t)
	for i := range n {
		var lane [operands][]T
		var want [operands]float64
		for k := range operands {
			lane[k], want[k] = alone[k][i:i+1], float64(alone[k][i])
		}
		c.kernel(lane[:])
		c.reference(want[:])
		if inPlace {
			want[2] = want[0]
		}
		for k := range operands {
			got := together[k][i]
			if !near(got, want[k], 4*epsilon[T]()) || bitsOf(got) != bitsOf(lane[k][0]) {
				t.Fatalf("%s, lane %d of %d: operand %d is %v, and %v alone; want %v", c.name, i, n, k, got, lane[k][0], want[k])
			}
		}
	}
}

func TestDot(t *testing.T) { everywhere(t, testDot[float32], testDot[float64]) }

func testDot[T Float](t *testing.T) {
	f := newFixture[T]()
	for _, n := range lengths {
		a, b, want := f.slice(n), f.slice(n), 0.0
		for i := range n {
			want += float64(a[i]) * float64(b[i])
		}
		if got := Dot(a, b); !near(got, want, float64(n)*epsilon[T]()) {
			t.Errorf("length %d: got %v, want %v", n, got, want)
		}
	}
}
