package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// lengths straddle every vector width, unrolled loop and special batch size.
var lengths = []int{0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 50, 63, 64, 65, 70, 96, 131}

// eachLevel runs body under every implementation that this CPU has.
func eachLevel(t *testing.T, body func(*testing.T)) {
	t.Helper()
	defer func(best level) { active = best }(active)
	for _, active = range detect() {
		t.Run(Name(), body)
	}
}

func everywhere(t *testing.T, single, double func(*testing.T)) {
	t.Helper()
	eachLevel(t, func(t *testing.T) {
		t.Run("float32", single)
		t.Run("float64", double)
	})
}

// epsilon is the gap between 1 and the next T.
func epsilon[T Float]() float64 {
	if sizeOf[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

func bitsOf[T Float](v T) uint64 { return math.Float64bits(float64(v)) }

func sameBits[T Float](a, b []T) bool {
	return slices.EqualFunc(a, b, func(x, y T) bool { return bitsOf(x) == bitsOf(y) })
}

// near takes any NaN to match any other.
func near[T Float](got T, want, tolerance float64) bool {
	g := float64(got)
	return got == T(want) || math.Abs(g-want) <= tolerance || math.IsNaN(g) && math.IsNaN(want)
}

// guardLength is more than a vector, and odd so that slices are not aligned.
const guardLength = 19

// A fixture makes random operands with NaN around them and between their rows.
// A stray read spoils a result, and check finds a stray write.
type fixture[T Float] struct {
	rng    *rand.Rand
	guards [][]T
}

func newFixture[T Float]() *fixture[T] { return &fixture[T]{rng: rand.New(rand.NewPCG(1, 2))} }

// guard gives a signalling NaN in float32, so that even adding zero to it shows.
func guard[T Float]() T {
	v := []T{T(math.NaN())}
	if sizeOf[T]() == 4 {
		*as32(v) = math.Float32frombits(0x7fa00001)
	}
	return v[0]
}

func isGuard[T Float](v T) bool {
	got, want := []T{v}, []T{guard[T]()}
	if sizeOf[T]() == 4 {
		return math.Float32bits(*as32(got)) == math.Float32bits(*as32(want))
	}
	return sameBits(got, want)
}

func (f *fixture[T]) matrix(rows, cols, gap int) Matrix[T] {
	length := max(0, rows*(cols+gap)-gap)
	all := slices.Repeat([]T{guard[T]()}, length+2*guardLength)
	m := Matrix[T]{all[guardLength:][:length], rows, cols, cols + gap}
	f.guards = append(f.guards, all[:guardLength], all[guardLength+length:])
	for i := range rows {
		row := m.Row(i)
		for j := range row {
			row[j] = T(2*f.rng.Float64() - 1)
		}
		f.guards = append(f.guards, row[cols:cols+gap])
	}
	return m
}

func (f *fixture[T]) slice(n int) []T { return f.matrix(1, n, 0).Data }

func (f *fixture[T]) check(t *testing.T) {
	t.Helper()
	for _, g := range f.guards {
		if slices.ContainsFunc(g, func(v T) bool { return !isGuard(v) }) {
			t.Fatal("wrote outside an operand")
		}
	}
	f.guards = nil
}

func TestBadOperandsPanic(t *testing.T) { everywhere(t, testPanics[float32], testPanics[float64]) }

func testPanics[T Float](t *testing.T) {
	full, short := make([]T, 64), make([]T, 63, 64)
	square, cut := Dense(full, 8, 8), Dense(short, 8, 8)
	calls := map[string]func(){
		"MatMul c":        func() { MatMul(cut, square, square, Set) },
		"MatMul a":        func() { MatMul(square, cut, square, TransposeA) },
		"MatMul b":        func() { MatMul(square, square, cut, Set) },
		"MatMul shape":    func() { MatMul(square, Dense(full, 8, 7), square, Set) },
		"MatMul backward": func() { MatMul(square, Matrix[T]{full, 8, 8, -1}, square, Set) },
		"MatMul overflow": func() { MatMul(square, Matrix[T]{full, 8, 8, math.MaxUint/7 + 1}, square, Set) },
		"Transpose dst":   func() { Transpose(cut, square) },
		"Transpose src":   func() { Transpose(square, cut) },
		"Transpose shape": func() { Transpose(Dense(full, 4, 8), Dense(full, 4, 8)) },
		"FillRows":        func() { FillRows(short, full[:8], 8) },
		"FillRows n":      func() { FillRows(full, full[:1], -1) },
		"AddRowSums":      func() { AddRowSums(full[:8], short, 8) },
		"MulAndSumRows":   func() { MulAndSumRows(full[:8], full, short, 8) },
		"AddDots dst":     func() { AddDots(short, full, full, 8, 8, 8) },
		"AddDots a":       func() { AddDots(full, short, full, 8, 8, 8) },
		"AddDots b":       func() { AddDots(full, full, short, 8, 8, 8) },
		"Scale":           func() { Scale(full, 1, short) },
		"AddScaled":       func() { AddScaled(full, 1, short) },
		"Mul":             func() { Mul(full, full, short) },
		"AddMul":          func() { AddMul(full, short, full) },
		"MulAdd":          func() { MulAdd(full, full, full, short) },
		"Affine c":        func() { Affine(short, full, full, nil, 8, 8, 8, Set) },
		"Affine a":        func() { Affine(full, short, full, nil, 8, 8, 8, TransposeA) },
		"Affine b":        func() { Affine(full, full, short, nil, 8, 8, 8, Set) },
		"Affine bias":     func() { Affine(full, full, full, full[:7], 8, 8, 8, Set) },
		"Flip":            func() { Flip(short, full, 8, 8) },
		"Deflate":         func() { Deflate(short, full[:8]) },
		"Dot":             func() { Dot(full, short) },
		"SiLU":            func() { SiLU(full, short, full) },
		"Tanh":            func() { Tanh(full, full, short) },
		"Exp":             func() { Exp(full, short) },
		"Clip":            func() { Clip(full, short, full, 0, 1) },
		"AdamW":           func() { AdamW(full, full, full, full, full, short, AdamStep[T]{}) },
	}
	for name, call := range calls {
		if !panics(call) {
			t.Errorf("%s did not panic", name)
		}
	}
	for _, n := range []int{7, 16, 32, 64} {
		rows := make([]T, 3*n-1, 3*n)
		for _, bad := range []int32{-1, 2, math.MaxInt32, math.MinInt32} {
			for _, term := range []Term{{Dst: bad}, {A: bad}, {B: bad}} {
				if !panics(func() { AddProducts(rows, rows, rows, []Term{{}, term}, n) }) {
					t.Errorf("AddProducts took %v with %d lanes", term, n)
				}
			}
		}
	}
}

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}

func TestNoAllocation(t *testing.T) {
	everywhere(t, testNoAllocation[float32], testNoAllocation[float64])
}

func testNoAllocation[T Float](t *testing.T) {
	allocations := testing.AllocsPerRun(3, func() {
		var arrays [3][64]T // on the stack, unless a kernel lets them escape
		x, y, z := arrays[0][:], arrays[1][:], arrays[2][:]
		MatMul(Dense(x, 8, 8), Dense(y, 8, 8), Dense(z, 8, 8), Set)
		Transpose(Dense(x, 8, 8), Dense(y, 8, 8))
		Affine(x, y, z, z, 8, 8, 8, Set)
		Flip(x, y, 8, 8)
		Deflate(x, y[:8])
		AddProducts(x, y, z, []Term{{1, 2, 3}}, 16)
		FillRows(x, y[:4], 16)
		AddRowSums(x[:4], y, 16)
		MulAndSumRows(x[:4], y, z, 16)
		AddDots(x, y, z, 4, 2, 16)
		Scale(x, Dot(y, z), y)
		AddScaled(x, 2, y)
		Mul(x, y, z)
		AddMul(x, y, z)
		SiLU(x, y, z)
		Tanh(x, y, z)
		Exp(x, y)
		Clip(x, y, z, 0, 1)
		AdamW(x, y, y, z, z, z, AdamStep[T]{})
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
