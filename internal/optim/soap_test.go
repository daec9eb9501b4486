package optim

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"condp/numerics/random"
)

// A regression fits polynomials on [0, 1] in monomials, whose Gram matrix is
// Hilbert's: a row of weights for each polynomial.
type regression struct {
	Matrix
	points                              *rand.Rand
	truth, weights, grad, rates, decays []float32
}

func newRegression() *regression {
	m := Matrix{Offset: 2, Rows: 3, Cols: 6}
	r, n := random.NewKey(1, "regression").Rand(), m.Offset+m.Rows*m.Cols
	return &regression{m, r, normals(r, n), filled(n, 0), filled(n, 0), filled(n, 1), filled(n, 0)}
}

// loss returns the integral of the squared error.
func (p *regression) loss() (loss float64) {
	for at := p.Offset; at < len(p.weights); at += p.Cols {
		for i := range p.Cols {
			for j := range p.Cols {
				loss += float64(p.weights[at+i]-p.truth[at+i]) * float64(p.weights[at+j]-p.truth[at+j]) / float64(i+j+1)
			}
		}
	}
	return loss
}

// step descends the squared error at a random batch of points.
func (p *regression) step(s stepper, rate float64) {
	const batch = 16
	clear(p.grad)
	for range batch {
		x := p.points.Float32()
		for at := p.Offset; at < len(p.weights); at += p.Cols {
			var miss float32
			for i := at + p.Cols - 1; i >= at; i-- {
				miss = miss*x + p.weights[i] - p.truth[i]
			}
			for i := range p.Cols {
				p.grad[at+i] += miss
				miss *= x
			}
		}
	}
	s.Step(p.weights, p.grad, p.rates, p.decays, rate)
}

func (p *regression) newSOAP() *SOAP { return NewSOAP(len(p.weights), []Matrix{p.Matrix}) }

func TestSOAPBeatsAdamWOnCorrelatedInputs(t *testing.T) {
	const steps = 1500
	// Each optimiser gets the rate that suits it best.
	best := func(start func(*regression) stepper) float64 {
		lowest := math.Inf(1)
		for _, rate := range []float64{0.01, 0.03, 0.1, 0.3} {
			p := newRegression()
			s := start(p)
			for step := range steps {
				p.step(s, rate*WarmCosine((float64(step)+0.5)/steps))
			}
			lowest = min(lowest, p.loss())
		}
		return lowest
	}
	adam := best(func(p *regression) stepper { return NewAdamW(len(p.weights)) })
	soap := best(func(p *regression) stepper { return p.newSOAP() })
	if !(soap < adam/5) {
		t.Errorf("SOAP reaches %.3g and AdamW %.3g", soap, adam)
	}
}

func TestSOAPIsAdamWOutsideItsBases(t *testing.T) {
	const n = maxSide + 5
	for _, matrices := range [][]Matrix{nil, {{2, 1, maxSide + 1}}} {
		r := random.NewKey(1, "plain").Rand()
		soap, adam, got := NewSOAP(n, matrices), NewAdamW(n), normals(r, n)
		want, rates, decays := slices.Clone(got), filled(n, 0.5), filled(n, 0.3)
		for range 2 * refreshEvery {
			grad := normals(r, n)
			soap.Step(got, grad, rates, decays, 0.01)
			adam.Step(want, grad, rates, decays, 0.01)
		}
		requireNear(t, got, want, 1e-5)
	}
}

func TestSOAPResumesFromItsState(t *testing.T) {
	steady, resumed := newRegression(), newRegression()
	one, last := steady.newSOAP(), resumed.newSOAP()
	for range 3 * refreshEvery {
		steady.step(one, 0.05)
		next := resumed.newSOAP()
		copy(next.State, last.State)
		resumed.step(next, 0.05)
		last = next
	}
	if !slices.Equal(steady.weights, resumed.weights) || !slices.Equal(one.State, last.State) {
		t.Errorf("resumed at every step: %v\nuninterrupted: %v", resumed.weights, steady.weights)
	}
}

func TestSOAPAllocatesNothing(t *testing.T) {
	p := newRegression()
	s := p.newSOAP()
	n := testing.AllocsPerRun(3, func() {
		for range refreshEvery {
			p.step(s, 0.05)
		}
	})
	if n > 0 {
		t.Errorf("%v allocations in %d steps", n, refreshEvery)
	}
}

func TestSOAPPassesOverFrozenWeights(t *testing.T) {
	const n, live = 3*runLength + 7, 2*runLength - 3
	r := random.NewKey(1, "frozen").Rand()
	soap, adam, got := NewSOAP(n, nil), NewAdamW(n), normals(r, n)
	want, rates, decays := slices.Clone(got), filled(n, 0), filled(n, 0.3)
	rates[live], rates[n-1] = 1, 0.5
	for range 3 {
		grad := normals(r, n)
		soap.Step(got, grad, rates, decays, 0.01)
		adam.Step(want, grad, rates, decays, 0.01)
	}
	requireNear(t, got, want, 1e-5)
}
