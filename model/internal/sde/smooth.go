package sde

import (
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

// An adjoint is what later measurements say of the state at one point of a trace, as in the smoother of Bryson and
// Frazier (Bierman, Factorization Methods for Discrete Sequential Estimation, 1977): the smoothed mean is the
// filter's plus P·score, and its covariance is P − P·information·P. The score is linear in the
// innovations, and has a column for each set of them that the smoother is given.
type adjoint struct{ score, information dense.Matrix }

// smooth walks back along t with some sets of innovations, in standard deviations, and returns the adjoint at the start. It visits
// each tick with the adjoint just after it, and a measurement also with the score of its own error and that one's information.
func (f *Filter) smooth(t *Trace, innovations dense.Matrix, visit func(done tick, after adjoint, score []float64, information float64)) adjoint {
	n := f.n
	a, spare := adjoint{dense.New(n, innovations.Cols), dense.New(n, n)}, dense.New(n, innovations.Cols)
	score, weighted := make([]float64, innovations.Cols), make([]float64, n)
	for _, done := range slices.Backward(t.ticks) {
		if done.kind != measured {
			visit(done, a, nil, 0)
		}
		switch done.kind {
		case stepped:
			transition := linearStep{t.numbers[done.at:], n}.transition()
			kernels.MatMul(spare, transition, a.score, kernels.TransposeA)
			a.score, spare = spare, a.score
			kernels.MatMul(f.half, transition, a.information, kernels.TransposeA)
			kernels.MatMul(a.information, f.half, transition, kernels.Set)
		case measured:
			in := &t.Innovations[done.at]
			gain, byState := t.numbers[in.gain:][:n], t.numbers[in.gain+n:][:n]
			kernels.Scale(score, 1/in.sd, innovations.Row(done.at))
			for i, g := range gain {
				dense.AddScaled(score, -g, a.score.Row(i))
				weighted[i] = dense.Dot(gain, a.information.Row(i))
			}
			information := in.Weight() + dense.Dot(gain, weighted)
			visit(done, a, score, information)
			for i, slope := range byState {
				dense.AddScaled(a.information.Row(i), information*slope-weighted[i], byState)
				if slope != 0 {
					dense.AddScaled(a.score.Row(i), slope, score)
					dense.AddScaled(a.information.Row(i), -slope, weighted)
				}
			}
		}
	}
	return a
}

// Statistics set, for each variance, the squared score that the data show against the one that it
// would cause. The likelihood's slope by the variance is half their difference (Koopman and Shephard, Biometrika 79, 1992).
type Statistics struct{ Seen, Expected Variances }

// Tally adds a trace's statistics. Each row of innovations has one in standard deviations, and then
// its changes by independent moves of whatever is being estimated, each of one standard deviation.
func (f *Filter) Tally(sum Statistics, t *Trace, innovations dense.Matrix) {
	add := func(kind, i int, exposure, score, information float64) {
		sum.Seen[kind][i] += exposure * score * score
		sum.Expected[kind][i] += exposure * information
	}
	addError := func(in *Innovation, scale float64, score []float64, information float64) {
		information -= dense.Dot(score[1:], score[1:])
		add(Residual, in.Index, scale, score[0], information)
		add(ProportionalResidual, in.Index, scale*in.level, score[0], information)
	}
	if !f.stochastic {
		for i := range t.Innovations {
			if in := &t.Innovations[i]; in.Counts() {
				addError(in, in.Weight(), innovations.Row(i), 1)
			}
		}
		return
	}
	n := f.n
	net, effect := dense.New(n, n), make([]float64, n)
	first := f.smooth(t, innovations, func(done tick, after adjoint, score []float64, information float64) {
		if done.kind == measured {
			addError(&t.Innovations[done.at], 1, score, information)
			return
		}
		for i := range n {
			for j := range i + 1 {
				v := after.information.Row(i)[j] - kernels.Dot(after.score.Row(i)[1:], after.score.Row(j)[1:])
				net.Data[i*n+j], net.Data[j*n+i] = v, v
			}
		}
		t.eachPush(linearStep{t.numbers[done.at:], n}, done.length, effect, func(state int, exposure, z float64) {
			score, information := 0.0, 0.0
			for i, v := range effect {
				score += v * after.score.Data[i*after.score.Stride]
				information += v * dense.Dot(effect, net.Data[i*n:])
			}
			add(Process, state, exposure, score, information)
			add(ProportionalProcess, state, exposure*z*z, score, information)
		})
	})
	for i := 0; i < n && !t.Resumed; i++ {
		score := first.score.Row(i)
		add(Start, i, 1, score[0], first.information.Row(i)[i]-dense.Dot(score[1:], score[1:]))
	}
}
