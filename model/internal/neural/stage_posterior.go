package neural

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

const (
	// posteriorDraws gives a standard deviation to within 1/√(2·32), an eighth.
	posteriorDraws = 32
	// maxJointWeights bounds a Gram matrix to 8 MB. A larger layer has one for each of its rows.
	maxJointWeights = 1000
	// gapsPerFeature is the least data of a shard that the posterior rests on, however costly a gap is.
	gapsPerFeature = 2
	// bend is the prior size of what the field lacks, over its roughness. A cubic's bend at the ends of
	// its range is 17 times its roughness on values that crowd there, and more on any that thin out.
	// At 25 the bands of a pendulum and of a stiffening spring are too narrow beyond their data.
	bend = 40
	// roundOff, as a share of its diagonal, keeps a float64 Gram matrix definite.
	roundOff = 1e-12
)

var errNoPosterior = errors.New("the field's weights have no finite uncertainty; look for wrong units or stray huge values in the data")

// posteriorTask finds what the data leave unknown of the field. That has two parts.
//
// The first is a Laplace approximation in the last layer, and in the shared parameters of any
// equations. With J the derivatives of the filter's standardised residuals by those effective
// weights, and S their prior standard deviations, their covariance is
//
//	Σ = S·(I + S·JᵀJ·S)⁻¹·S
//
// The codes are white, so the curvature in all of W₀ and the W_k is about I ⊗ JᵀJ, and under a
// control u the covariance is (1 + |u|²)·Σ.
//
// The units level off where the data end, and the law need not, which no weight of theirs can
// show. So the second part is an unknown bend of each rate at each end of each channel's range:
//
//	Σ b·d², where b ~ N(0, (bend·r)²)
//
// Here d is the distance beyond that end, in half ranges, and r is the rate's [roughness].
//
// The model keeps draws D of all these, scaled so that DᵀD estimates their covariance. A
// forecast carries its derivative along each draw, as it does along each element of the control.
type posteriorTask struct{ *vector }

func (posteriorTask) Begin(*model.Params) {}

func (t posteriorTask) Bind(all []model.Window) model.Worker {
	training, _ := t.split(all, t.newtonEnvs())
	return posteriorWorker{t, newEngine(t.process), training}
}

// A run is some consecutive uncertain weights, which have a joint posterior.
type run struct {
	first int
	gram  kernels.Matrix[float64] // JᵀJ
}

// runs lays the runs out in sums, which it makes if they are nil.
func (t posteriorTask) runs(sums []float64) ([]run, []float64) {
	sizes := []int{t.uncertain()}
	if t.uncertain() > maxJointWeights {
		sizes = slices.Repeat([]int{t.last.Cols}, t.outputs)
		sizes[0] += t.last.Offset - t.firstUncertain()
	}
	if sums == nil {
		sums = make([]float64, sizes[0]*sizes[0]+(len(sizes)-1)*t.last.Cols*t.last.Cols)
	}
	runs, first, rest := make([]run, len(sizes)), 0, sums
	for i, n := range sizes {
		runs[i] = run{first, kernels.Dense(rest[:n*n], n, n)}
		first, rest = first+n, rest[n*n:]
	}
	return runs, sums
}

func (t posteriorTask) Revise(p *model.Params, sums []float64) (bool, error) {
	runs, _ := t.runs(sums)
	priors, r := t.priors(p.Weights, runs), random.NewKey(0, "posterior").Rand()
	draws := kernels.Dense(make([]float64, t.draws.Rows*t.draws.Cols), t.draws.Rows, t.draws.Cols)
	for i := range draws.Data {
		draws.Data[i] = r.NormFloat64() / math.Sqrt(float64(draws.Rows))
	}
	for _, run := range runs {
		n, factor, sds := run.gram.Rows, run.gram.Data, priors[run.first:]
		for i := range n {
			for j := range i + 1 {
				factor[i*n+j] *= sds[i] * sds[j]
			}
			factor[i*n+i] += 1 + roundOff*factor[i*n+i]
		}
		if !linear.Cholesky(factor, n) {
			return true, errNoPosterior
		}
		lower := blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: n, Stride: n, Data: factor}
		blas64.Trsm(blas.Right, blas.NoTrans, 1, lower, blas64.General{Rows: draws.Rows, Cols: n, Stride: draws.Cols, Data: draws.Data[run.first:]})
	}
	for i, v := range draws.Data {
		t.draws.Of(p.Weights)[i] = float32(v * priors[i%draws.Cols])
	}
	return true, nil
}

// priors returns the standard deviation of each uncertain weight before the data, and then that
// of each bend. A weight has its own size, and that of a bend besides, as a pruned one need not be zero.
func (t posteriorTask) priors(weights []float32, runs []run) []float64 {
	sds, cols := make([]float64, t.last.Offset-t.firstUncertain()), t.last.Cols
	sizes := t.field.GroupSizes(weights)[t.field.Shared:]
	var bends []float64
	for row := range t.outputs {
		run := runs[min(row, len(runs)-1)]
		at := len(sds) - run.first
		unseen := bend * t.roughness(weights, row, run.gram.Block(at, at, cols, cols))
		for i := row * cols; i < (row+1)*cols; i++ {
			sds = append(sds, math.Hypot(unseen, math.Hypot(sizes[i], sizes[t.field.Controlled+i])))
		}
		bends = append(bends, slices.Repeat([]float64{unseen}, t.ends())...)
	}
	for i := range sds {
		if t.isParameter(t.firstUncertain() + i) {
			sds[i] = vagueParameter
		}
	}
	return append(sds, bends...)
}

// roughness returns the root mean square, over the data, of the part of a row of the field that
// no monomials could give. It is at least what the data could just detect. gram is the row's JᵀJ.
func (t posteriorTask) roughness(weights []float32, row int, gram kernels.Matrix[float64]) float64 {
	n := t.firstUnit()
	var information model.Tally // on a feature of unit size
	factor := make([]float64, n*n)
	for i := range n {
		copy(factor[i*n:], gram.Row(i)[:i+1])
		if own := factor[i*n+i]; own > 0 {
			information.Add(model.Tally{Sum: own, Count: 1})
		}
		factor[i*n+i] += roundOff * (1 + factor[i*n+i])
	}
	if information.Count == 0 || !linear.Cholesky(factor, n) {
		return 0
	}
	squares, products := 1.0, make([]float64, gram.Rows)
	for k := range t.codeSize + 1 {
		units := flat.Converted[float64](t.last.Of(weights)[(k*t.outputs+row)*t.last.Cols:][n:t.last.Cols])
		for i := range products {
			products[i] = kernels.Dot(gram.Row(i)[n:], units)
		}
		linear.SolveLower(factor, n, products)
		squares += max(kernels.Dot(products[n:], units)-kernels.Dot(products[:n], products[:n]), 0)
	}
	return math.Sqrt(squares / information.Mean())
}

type posteriorWorker struct {
	task posteriorTask
	*engine
	training windows
}

// Survey returns JᵀJ of each run. It is summed in float64, as the weak directions matter most here.
func (w posteriorWorker) Survey(p model.Params) model.Survey {
	j := job{weights: p.Weights, effective: w.task.uncertainWeights()}
	runs, sums := w.task.runs(nil)
	size, independence := len(j.effective)+1, w.independence(p.Weights)
	gaps := max(w.newtonGaps(p.Weights, 1), gapsPerFeature*w.task.last.Cols)
	var values []float64
	w.use(j)
	w.loss(w.training.fixedSample(gaps), p, func(_ int, group []*filter.Track) {
		for _, t := range group {
			weighRows(t, size, independence)
			values = flat.Resized(values, len(t.Rows))
			for i, v := range t.Rows {
				values[i] = float64(v)
			}
			for _, run := range runs {
				part := kernels.Dense(values, t.Count, size).Block(0, run.first, t.Count, run.gram.Cols)
				kernels.MatMul(run.gram, part, part, kernels.TransposeA|kernels.Accumulate)
			}
		}
	})
	return model.Survey{Sums: sums}
}

// hasPosterior is false of a grid, and of a model that was stored in version 1.
func (m *process) hasPosterior() bool { return m.draws.Rows > 0 }

// trustedReach returns the standardised state out to which trained weights are worth following: where the
// largest bend, which grows with the square of the distance, overtakes a rate that grows in proportion to it.
func (b *vector) trustedReach(weights []float32) float64 {
	rows := b.outputs
	if b.known != nil {
		rows = len(b.known.Parts)
	}
	largest := 0.0
	for row := range rows {
		squares := 0.0
		for draw := range slices.Chunk(b.draws.Of(weights), b.draws.Cols) {
			bends := draw[b.uncertain()+row*b.ends():][:b.ends()]
			squares += float64(kernels.Dot(bends, bends))
		}
		largest = max(largest, math.Sqrt(squares/float64(b.ends())))
	}
	return max(b.Reach, 1) * min(1+1/largest, runaway)
}

// leverage returns the factor on the variance of the weights under a control.
func leverage(control []float64) float64 { return 1 + kernels.Dot(control, control) }
