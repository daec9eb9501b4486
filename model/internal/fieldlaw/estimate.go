package fieldlaw

import (
	"context"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/linear"
	"condp/internal/optim"
	"condp/internal/pool"
)

// A normal holds the normal equations of one environment's residuals, in all the parameters of a law.
type normal struct {
	gradient, curvature []float64
	parts               [][]float64 // the gradients of successive parts of the residuals
	echoes              [][]float64 // what each of some draws of further noise adds to the gradient
}

// each works on all cores.
func each(n int, do func(i int)) {
	if err := pool.Each(context.Background(), n, func(i int) error { do(i); return nil }); err != nil {
		panic(err) // as do has
	}
}

// linearise takes forward differences, in steps that are a millionth of a value or of its size. At returns nil
// where it has no residuals. Noisier has the residuals of the same data with further noise, if any.
func linearise(values, sizes, base []float64, at func(values []float64) []float64, noisier ...[]float64) normal {
	const relativeStep, parts = 1e-6, 24
	n := len(values)
	columns := make([][]float64, n)
	each(n, func(j int) {
		moved, step := slices.Clone(values), relativeStep*max(math.Abs(values[j]), sizes[j])
		moved[j] += step
		if column := at(moved); column != nil && kernels.Finite(floats.Sum(column)) {
			floats.Sub(column, base)
			columns[j] = floats.ScaleTo(column, 1/step, column)
		} else {
			columns[j] = make([]float64, len(base))
		}
	})
	e := normal{gradient: make([]float64, n), curvature: make([]float64, n*n)}
	for part := range parts {
		from, to, gradient := part*len(base)/parts, (part+1)*len(base)/parts, make([]float64, n)
		for j, column := range columns {
			gradient[j] = floats.Dot(column[from:to], base[from:to])
			for k, other := range columns[:j+1] {
				e.curvature[j*n+k] += floats.Dot(column[from:to], other[from:to])
				e.curvature[k*n+j] = e.curvature[j*n+k]
			}
		}
		floats.Add(e.gradient, gradient)
		e.parts = append(e.parts, gradient)
	}
	for _, residuals := range noisier {
		echo := make([]float64, n)
		for j, column := range columns {
			echo[j] = floats.Dot(column, residuals) - e.gradient[j]
		}
		e.echoes = append(e.echoes, echo)
	}
	return e
}

// An estimate has each environment's values of all the parameters, and the cost around them.
type estimate struct {
	values    [][]float64
	cost      float64
	normals   []normal
	converged bool
}

// A layout places the parameters of some environments in one vector, in which a shared one stands once.
type layout struct {
	places [][]int // by environment and parameter
	size   int
}

func newLayout(parameters []language.Parameter, envs int) (l layout) {
	for env := range envs {
		places := make([]int, len(parameters))
		for j, p := range parameters {
			if p.Shared && env > 0 {
				places[j] = l.places[0][j]
				continue
			}
			places[j] = l.size
			l.size++
		}
		l.places = append(l.places, places)
	}
	return l
}

// join adds the environments' normal equations up. A faint ridge keeps them definite where the data say nothing.
func (l layout) join(normals []normal) optim.Quadratic {
	const ridge = 1e-11
	q := optim.Quadratic{Gradient: make([]float64, l.size), Curvature: make([]float64, l.size*l.size)}
	for env, places := range l.places {
		for j, at := range places {
			q.Gradient[at] += normals[env].gradient[j]
			for k, other := range places {
				q.Curvature[at*l.size+other] += normals[env].curvature[j*len(places)+k]
			}
		}
	}
	for at := range l.size {
		q.Curvature[at*l.size+at] = q.Curvature[at*l.size+at]*(1+ridge) + 1e-100
	}
	return q
}

// minimise lowers a cost by Levenberg–Marquardt, within the parameters' bounds. Evaluate may leave out the
// normal equations of a cost that is not under the bar.
func minimise(parameters []language.Parameter, start [][]float64, iterations int, tolerance float64, evaluate func(values [][]float64, bar float64) (float64, []normal)) estimate {
	l := newLayout(parameters, len(start))
	x, of := make([]float64, l.size), make([]language.Parameter, l.size)
	for env, places := range l.places {
		for j, at := range places {
			x[at], of[at] = start[env][j], parameters[j]
		}
	}
	best, m := estimate{cost: math.Inf(1)}, optim.NewMarquardt(x, tolerance)
	for i := 0; i < iterations && !best.converged; i++ {
		tried := estimate{}
		for at, p := range of {
			m.Trial[at] = min(max(m.Trial[at], p.Lower), p.Upper)
		}
		for _, places := range l.places {
			tried.values = append(tried.values, picked(m.Trial, places))
		}
		tried.cost, tried.normals = evaluate(tried.values, best.cost)
		q := optim.Quadratic{}
		if tried.cost < best.cost {
			best, q = tried, l.join(tried.normals)
			for at, p := range of { // One that presses on its bound stays there.
				if x := m.Trial[at]; x <= p.Lower && q.Gradient[at] >= 0 || x >= p.Upper && q.Gradient[at] <= 0 {
					hold(q, at)
				}
			}
		} else if i == 0 {
			return tried
		}
		q.Cost = tried.cost
		best.converged = l.size == 0 || !m.Tell(q)
	}
	return best
}

func hold(q optim.Quadratic, at int) {
	n := len(q.Gradient)
	for other := range n {
		q.Curvature[at*n+other], q.Curvature[other*n+at] = 0, 0
	}
	q.Gradient[at], q.Curvature[at*n+at] = 0, 1
}

func picked[T any](all []T, places []int) []T {
	return lo.Map(places, func(at, _ int) T { return all[at] })
}

// block returns some rows of an n × n matrix, and the same columns.
func block(matrix []float64, n int, places []int) []float64 {
	return lo.FlatMap(places, func(row, _ int) []float64 { return picked(matrix[row*n:], places) })
}

// inverse returns that of a positive definite n × n matrix, or NaN.
func inverse(matrix []float64, n int) []float64 {
	factor, all := slices.Clone(matrix), make([]float64, n*n)
	if !linear.Cholesky(factor, n) {
		return slices.Repeat([]float64{math.NaN()}, n*n)
	}
	for i := range n {
		all[i*n+i] = 1
		linear.SolveCholesky(factor, n, all[i*n:])
	}
	return all
}

// times returns a square matrix times a vector.
func times(matrix, v []float64) []float64 {
	product := make([]float64, len(v))
	for i := range v {
		product[i] = floats.Dot(matrix[i*len(v):][:len(v)], v)
	}
	return product
}

// dispersion returns by how much the curvature understates the variance of an estimate, as it does where residuals are
// alike or larger than assumed. It is the mean of what the sandwich estimator finds (White 1982), or of what any
// echoes show, and at least 1.
func (e estimate) dispersion() float64 {
	var sum, echoed, count float64
	for _, n := range e.normals {
		size := len(n.gradient)
		covariance := inverse(newLayout(make([]language.Parameter, size), 1).join([]normal{n}).Curvature, size)
		for _, part := range n.parts {
			part = floats.AddScaledTo(make([]float64, size), part, -1/float64(len(n.parts)), n.gradient)
			sum += floats.Dot(part, times(covariance, part))
		}
		for _, echo := range n.echoes {
			echoed += floats.Dot(echo, times(covariance, echo)) / float64(len(n.echoes))
		}
		count += float64(size)
	}
	sum = max(sum, echoed)
	if sum > count {
		return sum / count
	}
	return 1
}
