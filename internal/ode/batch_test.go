package ode

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"condp/internal/autodiff"
	"condp/numerics/random"
)

type fieldFunc[T autodiff.Float] func(t *autodiff.Tape[T], times []float64, z autodiff.Var) autodiff.Var

func (f fieldFunc[T]) Rate(t *autodiff.Tape[T], times []float64, z autodiff.Var) autodiff.Var {
	return f(t, times, z)
}

// byTime records f of each lane's time, in each of the given rows.
func byTime[T autodiff.Float](t *autodiff.Tape[T], rows int, times []float64, f func(float64) float64) autodiff.Var {
	v, values := t.Const(rows, len(times))
	for i := range values {
		values[i] = T(f(times[i%len(times)]))
	}
	return v
}

// bellField is bell on a tape.
func bellField[T autodiff.Float]() fieldFunc[T] {
	return func(t *autodiff.Tape[T], times []float64, z autodiff.Var) autodiff.Var {
		return t.Mul(byTime(t, 1, times, func(time float64) float64 { return -2 * time }), t.Mul(z, z))
	}
}

// flowOf solves from start, which has a column for each span, on a new tape.
func flowOf[T autodiff.Float](m Tableau, f Field[T], start []T, spans ...Span) []T {
	t, b := new(autodiff.Tape[T]), Batch[T]{Method: m}
	return t.Value(b.Solve(t, f, t.Param(start, nil, len(start)/len(spans), len(spans)), spans))
}

// neuralWeights is the number of weights of neuralField.
const neuralWeights = 2*2 + 2

// neuralField is z' = cos t·tanh(W·z + b), in two states.
func neuralField[T autodiff.Float](w, bias autodiff.Var) fieldFunc[T] {
	return func(t *autodiff.Tape[T], times []float64, z autodiff.Var) autodiff.Var {
		return t.Mul(byTime(t, 2, times, math.Cos), t.Dense(w, bias, z, autodiff.Tanh))
	}
}

// A neuralSolve records neuralField's flow. Its inputs are the weights and then the starts.
type neuralSolve[T autodiff.Float] struct {
	autodiff.Tape[T]
	leaves [3]autodiff.Var
	from   autodiff.Mark
	end    autodiff.Var
}

func solveNeural[T autodiff.Float](m Tableau, inputs []float64, spans []Span) *neuralSolve[T] {
	s := new(neuralSolve[T])
	for i, cols := range []int{2, 1, len(spans)} {
		var values []T
		s.leaves[i], values = s.Input(2, cols)
		for j := range values {
			values[j] = T(inputs[j])
		}
		inputs = inputs[len(values):]
	}
	s.from = s.Mark()
	b := Batch[T]{Method: m}
	s.end = b.Solve(&s.Tape, neuralField[T](s.leaves[0], s.leaves[1]), s.leaves[2], spans)
	return s
}

// element returns the place of an input's derivative, given Grad or Tangent.
func (s *neuralSolve[T]) element(derivative func(autodiff.Var) []T, input int) *T {
	leaf := 0
	for ; input >= len(s.Value(s.leaves[leaf])); leaf++ {
		input -= len(s.Value(s.leaves[leaf]))
	}
	return &derivative(s.leaves[leaf])[input]
}

func neuralInputs(lanes int) []float64 {
	r, inputs := random.NewKey(1, "batch").Rand(), make([]float64, neuralWeights+2*lanes)
	for i := range inputs {
		inputs[i] = 0.7 * r.NormFloat64()
	}
	return inputs
}

func TestNewSpanTakesTheFewestSteps(t *testing.T) {
	for _, c := range []struct {
		from, to, longest float64
		steps             int
	}{{0, 1, 0.3, 4}, {1, 0, 0.3, 4}, {2, 2, 0.3, 0}, {0, 1e-9, 1, 1}, {0.1, 0.4, 0.1, 3}} {
		if got, want := NewSpan(c.from, c.to, c.longest), (Span{c.from, c.to, c.steps}); got != want {
			t.Errorf("steps of at most %g: got %v, want %v", c.longest, got, want)
		}
	}
}

func TestBatchOrder(t *testing.T) {
	for _, m := range methods {
		ends := flowOf(m.Tableau, bellField[float64](), []float64{1, 1}, Span{0, 2, 48}, Span{0, 2, 96})
		order := math.Log2(math.Abs((ends[0] - bellAt(2)) / (ends[1] - bellAt(2))))
		if !(math.Abs(order-float64(m.order)) < 0.4) {
			t.Errorf("measured order %.2f, want %d", order, m.order)
		}
	}
}

func TestBatchFollowsTime(t *testing.T) {
	t.Run("float32", func(t *testing.T) { followsTime[float32](t, 1e-5) })
	t.Run("float64", func(t *testing.T) { followsTime[float64](t, 1e-7) })
}

func followsTime[T autodiff.Float](t *testing.T, tolerance float64) {
	spans := []Span{{0, 1, 40}, {-1, 2, 3*keptSteps + 5}, {1.5, 0.5, 50}, {0.3, 0.3, 0}}
	var starts []T
	for _, s := range spans {
		starts = append(starts, T(bellAt(s.From)))
	}
	for lane, got := range flowOf(RK4, bellField[T](), starts, spans...) {
		if want := bellAt(spans[lane].To); !(math.Abs(float64(got)-want) < tolerance) {
			t.Errorf("%v ends at %v, want %v", spans[lane], got, want)
		}
	}
}

func TestBatchLaneIgnoresTheOthers(t *testing.T) {
	t.Run("float32", laneIgnoresTheOthers[float32])
	t.Run("float64", laneIgnoresTheOthers[float64])
}

func laneIgnoresTheOthers[T autodiff.Float](t *testing.T) {
	const lanes = 37 // whole vectors, and a remainder
	inputs, spans := neuralInputs(lanes), make([]Span, lanes)
	for lane := range spans {
		spans[lane] = Span{0.1 * float64(lane), 2, 2 * lane} // the last ones pass keptSteps
	}
	for _, m := range methods {
		all := solveNeural[T](m.Tableau, inputs, spans)
		ends, starts := all.Value(all.end), inputs[neuralWeights:]
		for lane := range spans {
			alone := solveNeural[T](m.Tableau, append(inputs[:neuralWeights:neuralWeights], starts[lane], starts[lanes+lane]), spans[lane:lane+1])
			if got, want := []T{ends[lane], ends[lanes+lane]}, alone.Value(alone.end); !slices.Equal(got, want) {
				t.Errorf("order %d, lane %d: %v in the batch, %v alone", m.order, lane, got, want)
			}
		}
	}
}

func TestBatchEvent(t *testing.T) {
	const dose, end = 2.0, 3.0
	events := []float64{0.37, 2.5}
	decay := fieldFunc[float64](func(t *autodiff.Tape[float64], _ []float64, z autodiff.Var) autodiff.Var { return t.Scale(-1, z) })
	tape, b := new(autodiff.Tape[float64]), Batch[float64]{Method: RK4}
	doses, values := tape.Input(1, 2)
	values[0], values[1] = dose, dose
	z := b.Solve(tape, decay, tape.Filled(1, 2, 1), []Span{NewSpan(0, events[0], 0.02), NewSpan(0, events[1], 0.02)})
	z = b.Solve(tape, decay, tape.Add(z, doses), []Span{NewSpan(events[0], end, 0.02), NewSpan(events[1], end, 0.02)})
	copy(tape.Grad(z), []float64{1, 1})
	tape.Backward()
	for lane, event := range events {
		left := math.Exp(event - end)
		if got, want := tape.Value(z)[lane], math.Exp(-end)+dose*left; !(math.Abs(got-want) < 1e-8) {
			t.Errorf("a dose at %g: the end is %v, want %v", event, got, want)
		}
		if got := tape.Grad(doses)[lane]; !(math.Abs(got-left) < 1e-8) {
			t.Errorf("a dose at %g: the derivative by it is %v, want %v", event, got, left)
		}
	}
}

func TestBatchJacobians(t *testing.T) {
	for _, m := range methods {
		for _, steps := range []int{6, keptSteps, keptSteps + 1, 2*keptSteps + 9} {
			spans := []Span{{0, 2, steps}, {1, 0.2, steps / 2}, {0.5, 0.5, 0}}
			name := fmt.Sprintf("order %d/%d steps/", m.order, steps)
			t.Run(name+"float32", func(t *testing.T) { jacobians[float32](t, m.Tableau, spans, 1e-4) })
			t.Run(name+"float64", func(t *testing.T) { jacobians[float64](t, m.Tableau, spans, 1e-7) })
		}
	}
}

func jacobians[T autodiff.Float](t *testing.T, m Tableau, spans []Span, tolerance float64) {
	const h = 1e-5
	inputs := neuralInputs(len(spans))
	moved := func(input int, by float64) []float64 {
		x := slices.Clone(inputs)
		x[input] += by
		s := solveNeural[float64](m, x, spans)
		return s.Value(s.end)
	}
	s := solveNeural[T](m, inputs, spans)
	for input := range inputs {
		above, below := moved(input, h), moved(input, -h)
		s.ClearDerivatives()
		*s.element(s.Tangent, input) = 1
		s.Forward(s.from)
		for output, forward := range slices.Clone(s.Tangent(s.end)) {
			s.ClearDerivatives()
			s.Grad(s.end)[output] = 1
			s.Backward()
			reverse, want := *s.element(s.Grad, input), (above[output]-below[output])/(2*h)
			if !(max(math.Abs(float64(forward)-want), math.Abs(float64(reverse)-want)) < tolerance) {
				t.Errorf("output %d by input %d: forward %v, reverse %v, want %v", output, input, forward, reverse, want)
			}
		}
	}
}

func TestBatchReplaysAdaptive(t *testing.T) {
	// The tolerance is loose, so that other steps would give another answer.
	state, asked := timesAsked(t, 1e-4, scalarProblem(bell, 1.0), 3)
	want, z, times := state[0], []float64{1}, []float64{0}
	for trial := range slices.Chunk(asked[1:], stages-1) {
		if trial[0] < times[len(times)-1] { // so the one before was rejected
			times = times[:len(times)-1]
		}
		times = append(times, trial[len(trial)-1])
	}
	for i, to := range times[1:] {
		z = flowOf(DormandPrince, bellField[float64](), z, Span{times[i], to, 1})
	}
	if !(math.Abs(z[0]-want) < 1e-14) {
		t.Errorf("the replay ends at %v, and the adaptive solve at %v", z[0], want)
	}
}

func TestBatchAllocatesNothingOnceWarm(t *testing.T) {
	tape, b, field := new(autodiff.Tape[float32]), Batch[float32]{Method: RK4}, bellField[float32]()
	spans := []Span{{0, 1, 5}, {0, 1, 2 * keptSteps}}
	gradient := func() {
		tape.Reset()
		b.Reset()
		z, _ := tape.Input(1, len(spans))
		tape.Grad(b.Solve(tape, field, z, spans))[0] = 1
		tape.Backward()
	}
	gradient()
	if n := testing.AllocsPerRun(3, gradient); n > 0 {
		t.Errorf("%v allocations in a gradient", n)
	}
}

func ExampleBatch() {
	decay := fieldFunc[float64](func(t *autodiff.Tape[float64], _ []float64, z autodiff.Var) autodiff.Var {
		return t.Scale(-1, z)
	})
	tape, solver := new(autodiff.Tape[float64]), Batch[float64]{Method: RK4}
	ends := solver.Solve(tape, decay, tape.Filled(1, 2, 1), []Span{NewSpan(0, 1, 0.1), NewSpan(0, 2, 0.1)})
	fmt.Printf("%.4f\n", tape.Value(ends))
	// Output: [0.3679 0.1353]
}

func TestAdvanceIsSolveInPlace(t *testing.T) {
	spans, start := []Span{{0, 1, 7}, {-1, 2, keptSteps + 5}, {0.3, 0.3, 0}}, []float32{1, 0.5, 2}
	want := flowOf(RK4, bellField[float32](), start, spans...)
	tape, b := new(autodiff.Tape[float32]), Batch[float32]{Method: RK4}
	z := tape.Param(start, nil, 1, len(spans))
	before := tape.Mark()
	b.Advance(tape, bellField[float32](), z, spans)
	if !slices.Equal(start, want) || tape.Mark() != before {
		t.Errorf("got %v, want %v, and the tape as it was", start, want)
	}
}
