package sindy

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"condp/numerics/random"
)

func sample(times []float64, state func(t float64) []float64) Trajectory {
	trajectory := Trajectory{Times: times}
	for _, t := range times {
		trajectory.States = append(trajectory.States, state(t)...)
	}
	return trajectory
}

func TestPlanKeepsBurstsApart(t *testing.T) {
	times := Plan([]float64{0, 0.07, 5}, 0.8)
	want := []float64{0, 0.01, 0.06, 0.07, 0.17, 5, 5.6}
	got := []float64{times[0], times[1], times[6], times[7], times[8], times[14], times[20]}
	if len(times) != 21 || !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("times %v", times)
	}
}

func TestBurstsHaveOrderSix(t *testing.T) {
	for _, offsets := range [][]float64{{-3, -2, -1, 0, 1, 2, 3}, {-3.5, -2, -0.4, 0, 1, 1.3, 3}} {
		miss := func(step float64) float64 {
			times := floats.ScaleTo(make([]float64, len(offsets)), step, offsets)
			states, rates, err := Bursts{}.Differentiate(sample(times, func(t float64) []float64 { return []float64{math.Exp(t)} }))
			if err != nil {
				t.Fatal(err)
			}
			return math.Abs(rates[0] - states[0])
		}
		if order := math.Log2(miss(0.2) / miss(0.1)); math.Abs(order-6) > 0.2 {
			t.Errorf("offsets %v: order %.2f", offsets, order)
		}
	}
}

func TestDiscoverLeavesOutFailedForecasts(t *testing.T) {
	times := Plan(Anchors(0, 3, 8), 0.2)
	good := sample(times, func(t float64) []float64 { return []float64{math.Exp(-t), 7} })
	failed := sample(times, func(float64) []float64 { return []float64{math.NaN(), math.Inf(1)} })
	library := NewLibrary([]string{"x", "constant"}, Grid{}, 0)
	found, err := Discover([]Trajectory{failed, good}, Bursts{}, library, STLSQ{})
	if err != nil {
		t.Fatal(err)
	}
	if len(found[0].Terms) != 1 || found[0].Terms[0].Name != "x" || math.Abs(found[0].Terms[0].Coefficient+1) > 1e-9 || found[0].Residual > 1e-9 {
		t.Errorf("x' is %v", found[0])
	}
	if len(found[1].Terms) != 0 || found[1].Residual != 0 {
		t.Errorf("a constant's rate is %v", found[1])
	}
	for _, trajectories := range [][]Trajectory{nil, {failed}} {
		if _, err := Discover(trajectories, Bursts{}, library, STLSQ{}); !errors.Is(err, ErrNoData) {
			t.Errorf("got %v, want ErrNoData", err)
		}
	}
	for name, bad := range map[string]Trajectory{
		"short":     {times[:6], good.States[:12]},
		"ragged":    {times, good.States[1:]},
		"unordered": {make([]float64, len(times)), good.States},
	} {
		if _, err := Discover([]Trajectory{good, bad}, Bursts{}, library, STLSQ{}); err == nil {
			t.Errorf("a %s trajectory was accepted", name)
		}
	}
}

// planted returns random columns, and their sum with the given weights plus noise.
func planted(rows int, weights []float64, noise float64) (columns [][]float64, target []float64) {
	rng := random.NewKey(1, "planted").Rand()
	draw := func() []float64 {
		column := make([]float64, rows)
		for i := range column {
			column[i] = rng.NormFloat64()
		}
		return column
	}
	target = draw()
	floats.Scale(noise, target)
	for _, weight := range weights {
		columns = append(columns, draw())
		floats.AddScaled(target, weight, columns[len(columns)-1])
	}
	return columns, target
}

func expectSolution(t *testing.T, o STLSQ, columns [][]float64, target, want []float64, tolerance float64) {
	t.Helper()
	got := o.Solve(columns, [][]float64{target})[0]
	for j := range want {
		if !(math.Abs(got[j]-want[j]) <= tolerance*math.Abs(want[j])) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestSTLSQ(t *testing.T) {
	weights := []float64{0, 2, 0, 0, -1, 0, 0.5, 0}
	t.Run("noise", func(t *testing.T) {
		columns, target := planted(2000, weights, 0.2)
		expectSolution(t, STLSQ{}, columns, target, weights, 0.03)
	})
	t.Run("nothing but noise", func(t *testing.T) {
		columns, target := planted(200, make([]float64, 8), 1)
		expectSolution(t, STLSQ{}, columns, target, make([]float64, 8), 0)
	})
	t.Run("a weak term in clean data", func(t *testing.T) {
		weak := []float64{1, 0, 0.005, 0}
		columns, target := planted(200, weak, 1e-5)
		expectSolution(t, STLSQ{}, columns, target, weak, 1e-3)
	})
	t.Run("a fixed threshold", func(t *testing.T) {
		columns, target := planted(2000, weights, 0.01)
		expectSolution(t, STLSQ{Threshold: 0.1}, columns, target, weights, 0.01)
		expectSolution(t, STLSQ{Threshold: 0.3}, columns, target, []float64{0, 2, 0, 0, -1, 0, 0, 0}, 0.05)
	})
	t.Run("units", func(t *testing.T) {
		columns, target := planted(200, weights, 1e-6)
		want := floats.ScaleTo(make([]float64, len(weights)), 1e-9, weights)
		floats.Scale(1e-9, target)
		for j, column := range columns {
			unit := math.Pow(1e4, float64(j-4))
			floats.Scale(unit, column)
			want[j] /= unit
		}
		expectSolution(t, STLSQ{}, columns, target, want, 1e-5)
	})
	t.Run("useless columns", func(t *testing.T) {
		columns, target := planted(200, weights, 0)
		constant := func(value float64) []float64 { return slices.Repeat([]float64{value}, 200) }
		sum := floats.AddTo(make([]float64, 200), columns[0], columns[1])
		columns = append(columns, columns[1], sum, constant(0), constant(1), constant(2), constant(math.Inf(1)))
		expectSolution(t, STLSQ{}, columns, target, slices.Concat(weights, make([]float64, 6)), 1e-10)
		expectSolution(t, STLSQ{}, [][]float64{constant(0)}, target, []float64{0}, 0)
	})
	t.Run("fewer rows than columns", func(t *testing.T) {
		few := []float64{0, 2, 0, 0, 0, 0, 0, 0}
		columns, target := planted(5, few, 0)
		expectSolution(t, STLSQ{}, columns, target, few, 1e-10)
	})
}

func TestFieldTermsOnAnUnevenGrid(t *testing.T) {
	g := Grid{NX: 15, NY: 20, DX: 0.3, DY: 0.7}
	kx, ky := 2*math.Pi/(15*g.DX), 2*2*math.Pi/(20*g.DY)
	square := kx*kx + ky*ky
	dxx, dyy := 2*math.Cos(kx*g.DX)-2, 2*math.Cos(ky*g.DY)-2
	nine := dxx/(g.DX*g.DX) + dyy/(g.DY*g.DY) + dxx*dyy/(4*g.DX*g.DY)

	state, want := make([]float64, g.Points()), map[string][]float64{}
	for p := range state {
		x, y := 2*math.Pi*float64(p/g.NY)/15, 2*math.Pi*float64(p%g.NY)/20
		u, cos := math.Sincos(x + 2*y)
		state[p] = u
		for name, value := range map[string]float64{
			"1": 1, "u": u, "u^2": u * u, "u^3": u * u * u,
			"u_x": kx * cos, "u_y": ky * cos, "u_xx": -kx * kx * u, "u_xy": -kx * ky * u,
			"lap(u)": -square * u, "lap9(u)": nine * u, "u*u_x": kx * u * cos, "u*u_y": ky * u * cos,
			"psi(u)_y*u_x": kx * ky * cos * cos / square, "psi(u)_x*u_y": kx * ky * cos * cos / square,
			"sin(x)": math.Sin(x), "cos(x)": math.Cos(x), "sin(y)": math.Sin(y), "cos(y)": math.Cos(y),
			"sin(x+y)": math.Sin(x + y), "cos(x+y)": math.Cos(x + y), "sin(x-y)": math.Sin(x - y), "cos(x-y)": math.Cos(x - y),
		} {
			want[name] = append(want[name], value)
		}
	}
	library := NewLibrary([]string{"u"}, g, 0)
	values := make([]float64, len(want)*g.Points())
	library.Evaluate(values, state)
	for j, name := range library.Terms() {
		if !floats.EqualApprox(values[j*g.Points():][:g.Points()], want[name], 1e-12) {
			t.Errorf("%s differs from its closed form", name)
		}
	}
}

func TestDiscoverDriftAndDiffusionOnALine(t *testing.T) {
	const n, speed, diffusion = 25, 0.4, 0.05
	trajectory := sample(Plan(Anchors(0, 4, 4), 0.2), func(t float64) []float64 {
		u := make([]float64, n)
		for p := range u {
			for k := 1.0; k <= 5; k++ {
				u[p] += math.Exp(-diffusion*k*k*t) * math.Sin(k*(2*math.Pi*float64(p)/n-speed*t)+k*k)
			}
		}
		return u
	})
	found, err := Discover([]Trajectory{trajectory}, Bursts{}, NewLibrary([]string{"u"}, Grid{NX: 1, NY: n, DY: 2 * math.Pi / n}, 0), STLSQ{})
	if err != nil {
		t.Fatal(err)
	}
	want := []Term{{"u_y", -speed}, {"lap(u)", diffusion}}
	near := func(a, b Term) bool { return a.Name == b.Name && math.Abs(a.Coefficient-b.Coefficient) < 1e-8 }
	if !slices.EqualFunc(found[0].Terms, want, near) {
		t.Errorf("found %v, want %v", found[0].Terms, want)
	}
}
