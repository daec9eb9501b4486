package filter

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"condp/numerics/random"
)

const width = 2

// A spiral is z' = −decay·z + turn·(−z₁, z₀), with a control added to z at a
// steady rate. The control holds the parameters, and the filter's rows are exact
// because they leave the covariances alone.
type spiral struct{ decay, turn float64 }

func (s spiral) transition(span float64) *mat.Dense {
	sin, cos := math.Sincos(s.turn * span)
	a := mat.NewDense(width, width, []float64{cos, -sin, sin, cos})
	a.Scale(math.Exp(-s.decay*span), a)
	return a
}

func (s spiral) Advance(legs []*Leg) {
	for _, leg := range legs {
		a := s.transition(leg.Span).RawMatrix().Data
		move := func(x, y *float32) {
			*x, *y = float32(a[0]*float64(*x)+a[1]*float64(*y)), float32(a[2]*float64(*x)+a[3]*float64(*y))
		}
		move(&leg.State[0], &leg.State[1])
		params := len(leg.Sensitivity) / width
		for p := range params {
			move(&leg.Sensitivity[p], &leg.Sensitivity[params+p])
			leg.Sensitivity[p*params+p] += float32(leg.Span)
		}
		for i, u := range leg.Control {
			leg.State[i] += u * float32(leg.Span)
		}
		for i := range leg.Transition {
			leg.Transition[i] = float32(a[i])
		}
	}
	slices.Reverse(legs) // as Dynamics may
}

// A setting is a filter, and dynamics for which it is exact.
type setting struct {
	spiral
	block int
	exact bool
}

var (
	coupled  = setting{spiral{0.3, 1.1}, width, false}
	settings = map[string]setting{
		"coupled": coupled, "coupled and pinned": {coupled.spiral, width, true},
		"diagonal": {spiral{}, 1, false}, "diagonal and pinned": {spiral{}, 1, true},
	}
)

func (s setting) newFilter(params int) *Filter {
	f := &Filter{Width: width, Block: s.block, Exact: s.exact, Params: params, Measurement: []float64{0.04, 0.01}, Process: []float64{0.03, 0.08}}
	if s.exact {
		f.Measurement = []float64{1e-10, 1e-10}
	}
	return f
}

// simulate draws a track under f's noise, and leaves a share of its values unmeasured.
func (s spiral) simulate(r *rand.Rand, f *Filter, points int, unmeasured float64) *Track {
	t, time := &Track{Control: []float32{0.2, -0.1}}, 0.0
	leg := &Leg{State: []float32{float32(r.NormFloat64()), float32(r.NormFloat64())}, Control: t.Control}
	for range points {
		t.Times = append(t.Times, time)
		for i, v := range leg.State {
			v += float32(math.Sqrt(f.Measurement[i]) * r.NormFloat64())
			if r.Float64() < unmeasured {
				v = float32(math.NaN())
			}
			t.Values = append(t.Values, v)
		}
		leg.Span = 0.1 + r.Float64()
		time += leg.Span
		s.Advance([]*Leg{leg})
		for i, q := range f.Process {
			leg.State[i] += float32(math.Sqrt(q*leg.Span) * r.NormFloat64())
		}
	}
	return t
}

// track has complete, partial and empty measurements.
func (s setting) track(seed uint64) *Track {
	t := s.simulate(random.NewKey(seed, "track").Rand(), s.newFilter(0), 9, 0)
	for _, i := range []int{1, 4, 8, 9, 11, 16} {
		t.Values[i] = float32(math.NaN())
	}
	return t
}

func unfiltered(t *Track) *Track {
	return &Track{Times: t.Times, Values: slices.Clone(t.Values), Control: slices.Clone(t.Control)}
}

// posterior returns the joint Gaussian of all of a track's states, given its
// first so many values. It builds the joint precision and inverts it whole.
func (s spiral) posterior(t *testing.T, f *Filter, track *Track, given int) (*mat.VecDense, *mat.SymDense) {
	t.Helper()
	n := len(track.Values)
	precision, pull := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	// believe adds the knowledge that row·states is value, with some variance.
	believe := func(row *mat.VecDense, value, variance float64) {
		precision.SymRankOne(precision, 1/variance, row)
		pull.AddScaledVec(pull, value/variance, row)
	}
	for at, v := range track.Values {
		k, i, row := at/width, at%width, mat.NewVecDense(n, nil)
		row.SetVec(at, 1)
		if at < given && !math.IsNaN(float64(v)) {
			believe(row, float64(v), f.Measurement[i])
		}
		if k == 0 {
			believe(row, 0, priorVariance)
			continue
		}
		span := track.Times[k] - track.Times[k-1]
		for j, a := range s.transition(span).RawRowView(i) {
			row.SetVec((k-1)*width+j, -a)
		}
		believe(row, float64(track.Control[i])*span, f.Process[i]*span)
	}
	var factor mat.Cholesky
	mean, covariance := mat.NewVecDense(n, nil), mat.NewSymDense(n, nil)
	if !factor.Factorize(precision) || factor.InverseTo(covariance) != nil {
		t.Fatal("the joint precision is singular")
	}
	mean.MulVec(covariance, pull)
	return mean, covariance
}

func checkNear(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*(1+math.Abs(want))) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func checkNode(t *testing.T, f *Filter, track *Track, k int, mean *mat.VecDense, covariance *mat.SymDense) {
	t.Helper()
	node := track.Nodes[k]
	for i := range width {
		checkNear(t, fmt.Sprintf("node %d, state %d", k, i), float64(node.State[i]), mean.AtVec(k*width+i), 1e-5)
		for j := range f.Block {
			want := covariance.At(k*width+i, k*width+i-i%f.Block+j)
			checkNear(t, fmt.Sprintf("node %d, covariance %d,%d", k, i, j), node.Covariance[i*f.Block+j], want, 1e-6)
		}
	}
}

func eachSetting(t *testing.T, body func(*testing.T, setting)) {
	for name, s := range settings {
		t.Run(name, func(t *testing.T) { body(t, s) })
	}
}

func TestFilterMatchesTheJointGaussian(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		f, track := s.newFilter(0), s.track(1)
		f.Run(s, []*Track{track})
		for k := range track.Nodes {
			mean, covariance := s.posterior(t, f, track, (k+1)*width)
			checkNode(t, f, track, k, mean, covariance)
		}
	})
}

func TestSmootherMatchesTheJointGaussian(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		f, track := s.newFilter(0), s.track(1)
		f.Run(s, []*Track{track})
		f.Smooth(track)
		mean, covariance := s.posterior(t, f, track, len(track.Values))
		for k := range track.Nodes {
			checkNode(t, f, track, k, mean, covariance)
		}
	})
}

func TestLossSumsOverTheValues(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		f, track := s.newFilter(0), s.track(1)
		f.Run(s, []*Track{track})
		loss, count := 0.0, 0
		for at, v := range track.Values {
			if at >= width && !math.IsNaN(float64(v)) {
				mean, covariance := s.posterior(t, f, track, at)
				miss, variance := float64(v)-mean.AtVec(at), covariance.At(at, at)+f.Measurement[at%width]
				loss, count = loss+math.Log(variance)/2+PseudoHuber(miss*miss/variance), count+1
			}
		}
		checkNear(t, "the loss", track.Loss, loss, 1e-5)
		if track.Count != count || track.Lost {
			t.Errorf("counted %d values of %d; lost: %v", track.Count, count, track.Lost)
		}
	})
}

func TestRowsMatchFiniteDifferences(t *testing.T) {
	const params, h = width, 0.01
	eachSetting(t, func(t *testing.T, s setting) {
		f, track := s.newFilter(params), s.track(2)
		f.Run(s, []*Track{track})
		if track.Count == 0 || len(track.Rows) != track.Count*(params+1) {
			t.Fatalf("%d elements in the rows of %d values", len(track.Rows), track.Count)
		}
		for p := range params {
			above, below := unfiltered(track), unfiltered(track)
			above.Control[p] += h
			below.Control[p] -= h
			f.Run(s, []*Track{above, below})
			slope := 0.0
			for at := 0; at < len(track.Rows); at += params + 1 {
				derivative, residual := float64(track.Rows[at+p]), float64(track.Rows[at+params])
				want := float64(above.Rows[at+params]-below.Rows[at+params]) / (2 * h)
				checkNear(t, fmt.Sprintf("row %d by parameter %d", at/(params+1), p), derivative, want, 1e-3)
				slope += Trust(residual*residual) * residual * derivative
			}
			checkNear(t, fmt.Sprintf("the loss by parameter %d", p), slope, (above.Loss-below.Loss)/(2*h), 1e-2)
		}
	})
}

func TestATrackIgnoresTheOthers(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		r, f, alone, among := random.NewKey(1, "others").Rand(), s.newFilter(width), s.track(3), s.track(3)
		s.newFilter(width).Run(s, []*Track{alone})
		for range 2 { // the second run reuses all memory
			f.Run(s, []*Track{s.simulate(r, f, 14, 0.3), among, {}, s.simulate(r, f, 1, 0)})
			if among.Loss != alone.Loss || !slices.Equal(among.Rows, alone.Rows) {
				t.Errorf("the loss is %v among others and %v alone, or the rows differ", among.Loss, alone.Loss)
			}
			for k, node := range among.Nodes {
				if want := alone.Nodes[k]; !slices.Equal(node.State, want.State) || !slices.Equal(node.Covariance, want.Covariance) {
					t.Errorf("node %d is %+v among others, and %+v alone", k, node, want)
				}
			}
		}
	})
}

// A fragile spiral blows up across any gap longer than 5.
type fragile struct{ spiral }

func (d fragile) Advance(legs []*Leg) {
	d.spiral.Advance(legs)
	for _, leg := range legs {
		if leg.Span > 5 {
			leg.State[0] = float32(math.Inf(1))
		}
	}
}

func TestALostTrackStartsAfresh(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		f, sound, lost := s.newFilter(width), s.track(1), s.track(1)
		for k := 3; k < len(lost.Times); k++ {
			lost.Times[k] += 5
		}
		f.Run(fragile{s.spiral}, []*Track{sound, lost})
		if sound.Lost || !lost.Lost || !(lost.Loss > sound.Loss) || math.IsInf(lost.Loss, 0) || !Finite(lost.Rows) {
			t.Errorf("lost: %v and %v, with losses %v and %v", sound.Lost, lost.Lost, sound.Loss, lost.Loss)
		}
		f.Smooth(lost)
		for k, node := range lost.Nodes {
			if !Finite(node.State) {
				t.Errorf("node %d is %v", k, node.State)
			}
		}
	})
}

func TestNothingCrossesAGapBeyondTheHorizon(t *testing.T) {
	eachSetting(t, func(t *testing.T, s setting) {
		const cut = 4
		f, whole := s.newFilter(0), s.track(1)
		f.Horizon = 10
		for k := cut; k < len(whole.Times); k++ {
			whole.Times[k] += 1000
		}
		first := &Track{Times: whole.Times[:cut], Values: whole.Values[:cut*width], Control: whole.Control}
		second := &Track{Times: whole.Times[cut:], Values: whole.Values[cut*width:], Control: whole.Control}
		f.Run(s, []*Track{whole, first, second})
		together, apart := make([]NoiseEvidence, width), make([]NoiseEvidence, width)
		f.WeighNoise(together, whole)
		f.WeighNoise(apart, first)
		f.WeighNoise(apart, second)
		for i, e := range together {
			if got, want := e.Process.Expected, apart[i].Process.Expected; !(math.Abs(got-want) < 1e-6*want) {
				t.Errorf("the evidence on the process noise weighs %v, and that of the two parts %v", got, want)
			}
		}
		f.Smooth(whole)
		f.Smooth(first)
		for k, node := range first.Nodes {
			if !slices.Equal(whole.Nodes[k].State, node.State) {
				t.Errorf("state %d is %v, and without the later part %v", k, whole.Nodes[k].State, node.State)
			}
		}
	})
}

func TestNoiseEvidenceRecoversPlantedVariances(t *testing.T) {
	r, truth := random.NewKey(1, "noise").Rand(), coupled.newFilter(0)
	truth.Measurement, truth.Process = []float64{0.2, 0.02}, []float64{0.03, 0.12}
	var tracks []*Track
	for range 30 {
		tracks = append(tracks, coupled.simulate(r, truth, 40, 0.2))
	}
	f := coupled.newFilter(0)
	f.Measurement, f.Process = []float64{0.01, 1}, []float64{1, 0.005}
	for range 40 {
		evidence := make([]NoiseEvidence, width)
		f.Run(coupled, tracks)
		for _, track := range tracks {
			f.WeighNoise(evidence, track)
		}
		for i, e := range evidence {
			f.Measurement[i] *= e.Measurement.Seen / e.Measurement.Expected
			f.Process[i] *= e.Process.Seen / e.Process.Expected
		}
	}
	// A heavy-tailed likelihood reads Gaussian noise as somewhat smaller than it is.
	got, want := slices.Concat(f.Measurement, f.Process), slices.Concat(truth.Measurement, truth.Process)
	for i := range want {
		if ratio := got[i] / want[i]; !(ratio > 0.4 && ratio < 1.5) {
			t.Fatalf("the variances are %.3g, want about %.3g", got, want)
		}
	}
}

func TestTrustIsTwiceTheLossesSlope(t *testing.T) {
	const h = 1e-5
	for _, square := range []float64{0.01, 1, 7, 300} {
		checkNear(t, fmt.Sprintf("Trust(%g)", square), Trust(square), (PseudoHuber(square+h)-PseudoHuber(square-h))/h, 1e-6)
	}
}
