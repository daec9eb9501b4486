package newton

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"condp/internal/kernels"
	"condp/numerics/random"
)

// A problem has residuals that are linear in each environment's effective weights.
type problem struct {
	Structure
	weights, codes, precisions []float32
	rows                       []*mat.Dense // [J r] of each environment, at the weights and codes
}

func normals[T float32 | float64](r *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(r.NormFloat64())
	}
	return values
}

// newProblem draws a problem in which the given groups are closed.
func newProblem(shared, controlled, codeSize, envs int, closed ...int) *problem {
	r, effective := random.NewKey(1, "newton").Rand(), shared+controlled
	p := &problem{Structure: Structure{Shared: shared, Controlled: controlled, CodeSize: codeSize}}
	p.weights, p.codes = normals[float32](r, p.Weights()), normals[float32](r, envs*codeSize)
	for range p.Groups() {
		p.precisions = append(p.precisions, 0.5+r.Float32())
	}
	for i := range p.weights {
		if group := p.Group(i); slices.Contains(closed, group) {
			p.weights[i], p.precisions[group] = 0, Closed
		}
	}
	for range envs {
		p.rows = append(p.rows, mat.NewDense(2*effective, effective+1, normals[float64](r, 2*effective*(effective+1))))
	}
	return p
}

// flat returns the weights and then the codes.
func (p *problem) flat() []float64 {
	var x []float64
	for _, v := range slices.Concat(p.weights, p.codes) {
		x = append(x, float64(v))
	}
	return x
}

// effective returns an environment's effective weights at flat parameters.
func (p *problem) effective(x []float64, env int) *mat.VecDense {
	e := slices.Clone(x[:p.Shared+p.Controlled])
	for k, u := range x[len(p.weights)+env*p.CodeSize:][:p.CodeSize] {
		for i := p.Shared; i < len(e); i++ {
			e[i] += u * x[i+(k+1)*p.Controlled]
		}
	}
	return mat.NewVecDense(len(e), e)
}

func (p *problem) solve(t *testing.T, damping float64) Step {
	t.Helper()
	sys := NewSystem(p.Structure, p.precisions, len(p.rows))
	sums, columns := make([]float64, sys.Size()), append(slices.Clone(sys.Columns), p.Shared+p.Controlled)
	var envs []int
	var grams []float64
	for env, rows := range p.rows {
		// Each environment comes in two parts, as from two shards.
		n, cols := rows.Dims()
		for _, part := range []mat.Matrix{rows.Slice(0, 3, 0, cols), rows.Slice(3, n, 0, cols)} {
			var all mat.Dense
			all.Mul(part.T(), part)
			gram := make([]float64, len(columns)*len(columns))
			for i, a := range columns {
				for j, b := range columns[:i+1] {
					gram[i*len(columns)+j] = all.At(a, b)
				}
			}
			envs, grams = append(envs, env), append(grams, gram...)
		}
	}
	sys.Add(sums, envs, kernels.Dense(grams, len(envs), len(columns)*len(columns)), p.weights, p.codes)
	step, ok := sys.Solve(sums, p.weights, p.codes, p.precisions, damping)
	if !ok {
		t.Fatal("the system is not positive definite")
	}
	return step
}

// dense returns the gradient and the Gauss–Newton matrix in all flat parameters.
// A closed weight's huge precision holds it at zero.
func (p *problem) dense() (*mat.VecDense, *mat.Dense) {
	x := p.flat()
	gradient, curvature := mat.NewVecDense(len(x), nil), mat.NewDense(len(x), len(x), nil)
	for i, v := range x {
		prior := 1.0
		if i < len(p.weights) {
			prior = float64(p.precisions[p.Group(i)])
		}
		gradient.SetVec(i, prior*v)
		curvature.Set(i, i, prior)
	}
	for env, rows := range p.rows {
		n, cols := rows.Dims()
		// The effective weights are linear in each parameter, so a difference is exact.
		chain := mat.NewDense(cols-1, len(x), nil)
		for i := range x {
			moved := slices.Clone(x)
			moved[i]++
			change := p.effective(moved, env)
			change.SubVec(change, p.effective(x, env))
			chain.SetCol(i, change.RawVector().Data)
		}
		var jacobian, gram mat.Dense
		var slope mat.VecDense
		jacobian.Mul(rows.Slice(0, n, 0, cols-1), chain)
		gram.Mul(jacobian.T(), &jacobian)
		slope.MulVec(jacobian.T(), rows.ColView(cols-1))
		curvature.Add(curvature, &gram)
		gradient.AddVec(gradient, &slope)
	}
	return gradient, curvature
}

// inverse inverts a positive definite matrix, however unequal its diagonal.
func inverse(t *testing.T, a mat.Matrix) *mat.Dense {
	t.Helper()
	unit := func(i, j int, v float64) float64 { return v / math.Sqrt(a.At(i, i)*a.At(j, j)) }
	var scaled, result mat.Dense
	scaled.Apply(unit, a)
	if err := result.Inverse(&scaled); err != nil {
		t.Fatal(err)
	}
	result.Apply(unit, &result)
	return &result
}

func checkNear(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-3*(1+math.Abs(want))) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func TestStepEqualsADenseSolve(t *testing.T) {
	for name, p := range map[string]*problem{
		"all open":            newProblem(3, 4, 2, 5),
		"one environment":     newProblem(0, 3, 3, 1),
		"some closed":         newProblem(3, 4, 2, 5, 1, 3, 7, 4, 9),
		"the controls closed": newProblem(1, 2, 2, 3, 3, 4),
		"several bands":       newProblem(20, 30, 3, 6),
	} {
		t.Run(name, func(t *testing.T) {
			step := p.solve(t, 0)
			gradient, curvature := p.dense()
			covariance := inverse(t, curvature)
			for i, got := range slices.Concat(step.Weights, step.Codes) {
				checkNear(t, fmt.Sprint("the change of parameter ", i), float64(got), -mat.Dot(covariance.RowView(i), gradient))
			}

			determined := make([]float64, len(p.precisions))
			for i := range p.weights {
				group := p.Group(i)
				determined[group] += 1 - float64(p.precisions[group])*covariance.At(i, i)
				checkNear(t, fmt.Sprint("the spread of weight ", i), float64(step.Spread[i]), 1/math.Sqrt(curvature.At(i, i)))
			}
			for group, want := range determined {
				checkNear(t, fmt.Sprint("the determined weights of group ", group), float64(step.Determined[group]), want)
			}

			sum := mat.NewDense(p.CodeSize, p.CodeSize, nil)
			for at := len(p.weights); at < gradient.Len(); at += p.CodeSize {
				sum.Add(sum, inverse(t, curvature.Slice(at, at+p.CodeSize, at, at+p.CodeSize)))
			}
			for i, v := range sum.RawMatrix().Data {
				checkNear(t, fmt.Sprint("the codes' covariance ", i), float64(step.CodeCovariance[i]), v/float64(len(p.rows)))
			}
		})
	}
}

func TestDampingShortensADownhillStep(t *testing.T) {
	p, last := newProblem(3, 4, 2, 5), math.Inf(1)
	gradient, _ := p.dense()
	for _, damping := range []float64{0, 0.1, 10, 1000} {
		step, gain := p.solve(t, damping), 0.0
		for i, v := range slices.Concat(step.Weights, step.Codes) {
			gain -= float64(v) * gradient.AtVec(i)
		}
		if !(gain > 0 && gain < last) {
			t.Errorf("damping %g gains %v to first order, and less damping %v", damping, gain, last)
		}
		last = gain
	}
}

func TestPenaltySkipsClosedGroups(t *testing.T) {
	s := Structure{Shared: 1, Controlled: 1, CodeSize: 1}
	checkNear(t, "the penalty", s.Penalty([]float32{3, 1, -2}, []float32{1, -3}, []float32{2, Closed, 0.5}), (2*9+0.5*4+1+9)/2)
}

func TestReweighClosesOnlyWhatTheDataDoNotNeed(t *testing.T) {
	// Three shared weights are each measured once: as 2, as 0 and as −0.5, ± 0.01.
	const weight = 100
	p, measured := newProblem(3, 1, 1, 1, 3, 4), []float32{2, 0, -0.5}
	for range 30 {
		p.rows[0].Zero()
		for i, v := range measured {
			p.rows[0].Set(i, i, weight)
			p.rows[0].Set(i, 4, float64(weight*(p.weights[i]-v)))
		}
		step := p.solve(t, 0)
		for i, change := range step.Weights {
			p.weights[i] += change
		}
		p.Reweigh(p.precisions, p.weights, step.Determined, step.Spread)
	}
	// The evidence peaks where a prior's variance is its weight's square.
	checkNear(t, "the first precision", float64(p.precisions[0]), 0.25)
	checkNear(t, "the third precision", float64(p.precisions[2]), 4)
	if p.precisions[1] != Closed || p.precisions[3] != Closed || p.precisions[4] != Closed {
		t.Errorf("the precisions are %v", p.precisions)
	}
}

func TestPriorClosesABaseOnlyWithItsControls(t *testing.T) {
	s := Structure{Shared: 2, Controlled: 2, CodeSize: 2}
	precisions := make([]float32, s.Groups())
	s.Prior(precisions, []float32{2, 0, 0, 0, 0, 3, 0, 4})
	for group, want := range []bool{false, true, true, false, true, false} {
		if closed := precisions[group] == Closed; closed != want {
			t.Errorf("group %d is closed: %v", group, closed)
		}
	}
	checkNear(t, "the controls' precision", float64(precisions[5]), 1.0/25)
}

func TestWhitenKeepsEveryField(t *testing.T) {
	const size, envs = 3, 8
	for _, counted := range []int{1, 2, 6, envs} {
		for _, uncertainty := range []float32{0, 0.1} {
			p := newProblem(2, 4, size, envs)
			before := p.flat()
			p.Whiten(p.weights, p.codes, []float32{uncertainty, 0, 0, 0, uncertainty, 0, 0, 0, uncertainty}, counted)
			for env := range envs {
				if got, want := p.effective(p.flat(), env), p.effective(before, env); !mat.EqualApprox(got, want, 1e-5) {
					t.Errorf("whitened over %d, environment %d has %v, want %v", counted, env, got.RawVector().Data, want.RawVector().Data)
				}
			}
		}
	}
}

func TestWhitenStandardisesTheCodes(t *testing.T) {
	const size, envs, counted = 3, 8, 6
	p := newProblem(2, 4, size, envs)
	p.Whiten(p.weights, p.codes, make([]float32, size*size), counted)
	codes := mat.NewDense(counted, size, p.flat()[len(p.weights):][:counted*size])
	for k := range size {
		checkNear(t, fmt.Sprint("the mean of element ", k), mat.Sum(codes.ColView(k))/counted, 0)
		checkNear(t, fmt.Sprint("the variance of element ", k), mat.Dot(codes.ColView(k), codes.ColView(k))/counted, 1)
		for l := range k {
			checkNear(t, fmt.Sprint("the covariance of elements ", k, l), mat.Dot(codes.ColView(k), codes.ColView(l))/counted, 0)
		}
	}
}
