package systems_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"condp/internal/recovery"
	"condp/numerics/random"
	"condp/numerics/sindy"
	"condp/numerics/systems"
)

func TestWrittenLotkaVolterraIsTheBuiltInOne(t *testing.T) {
	written, err := systems.Written("x' = x*(alpha - beta*y)\ny' = -gamma*y + delta*y*x", nil, map[string][2]float64{"x": {1, 2}, "y": {1, 2}})
	if err != nil {
		t.Fatal(err)
	}
	builtIn, _ := systems.Lookup("lv")
	var paths [2][]float64
	for i, s := range []systems.System{written, builtIn} {
		start, _ := s.Start(builtIn.Defaults(), random.NewKey(1, "start").Rand())
		if paths[i], err = s.Simulate(builtIn.Defaults(), start, []float64{0, 7, 20}); err != nil {
			t.Fatal(err)
		}
	}
	for i, want := range paths[1] {
		if !(math.Abs(paths[0][i]-want) < 1e-8) {
			t.Fatalf("got %v, want %v", paths[0], paths[1])
		}
	}
	if got, want := fmt.Sprint(written.Truth(builtIn.Defaults())), fmt.Sprint(builtIn.Truth(builtIn.Defaults())); got != want {
		t.Errorf("the truth is %s, want %s", got, want)
	}
}

func TestWrittenStatesMayBeHiddenAndTiny(t *testing.T) {
	s, err := systems.Written("x' = v\nv' = -w^2*x\nx(0) = 0\nv(0) = 1e-9*w\nhidden v\nlead = x + 1e-9*t\nparameter w = 3", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	start, _ := s.Start(s.Defaults(), random.NewKey(1, "start").Rand())
	got, err := s.Simulate(s.Defaults(), start, []float64{0, 5})
	if err != nil || len(got) != 4 || math.Abs(got[2]/1e-9-math.Sin(15)) > 1e-8 || math.Abs(got[3]/1e-9-math.Sin(15)-5) > 1e-8 {
		t.Errorf("got %v of %v, and %v", got, s.Channels(), err)
	}
	if truth := s.Truth(s.Defaults()); !truth[0].Inexpressible || !truth[1].Inexpressible {
		t.Errorf("terms of the channels are said to give %v", truth)
	}
}

func TestWrittenTermsBeyondPolynomialsAreTrueOnceFound(t *testing.T) {
	s, err := systems.Written("x' = 1 - g*sin(x)\nx(0) = 0", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, known := range map[string]bool{"sin(x)": true, "x": false} {
		found := []sindy.Equation{{Channel: "x", Terms: []sindy.Term{{Name: name, Coefficient: -2.5}, {Name: "1", Coefficient: 1}}}}
		if got := recovery.Compare(found, s.Truth(systems.Params{"g": 2}))[0]; got.Known != known || known && got.AbsError != 0.5 {
			t.Errorf("with %s found, got %+v", name, got)
		}
	}
}

func TestWrittenPulsesAndSwitchesMatchTheirClosedForms(t *testing.T) {
	// Each is y' = -0.1 y + a pulse, from y = 2, and wants what the pulse has added 16 later.
	box := func(from, to float64) float64 { return 10 * (math.Exp(-0.1*(16-to)) - math.Exp(-0.1*(16-from))) }
	for _, c := range []struct {
		pulse        string
		origin, want float64
	}{
		{"1000*(t > 13.3)*(t <= 13.301)", 0, 1000 * box(13.3, 13.301)},
		{"if(abs(t - 5) < 1e-4, 1e4, 0)", 0, 1e4 * box(5-1e-4, 5+1e-4)},
		{"sign(t) - sign(t - 16)", 0, 2 * box(0, 16)},
		{"1000*(t >= 1e6 + 3)*(t < 1e6 + 3.0078125)", 1e6, 1000 * box(3, 3.0078125)},
		{"400*exp(-((t - 13.3)/0.001)^2)", 0, 0.4 * math.Sqrt(math.Pi) * math.Exp(-0.27+0.0001*0.0001/4)},
		{"(sin(pi*t/4) > cos(pi/400))*10", 0, 10 * (box(1.99, 2.01) + box(9.99, 10.01))},
		{"if(y < 1, 0.05, 0)", 0, 0.05 * box(10*math.Ln2, 16)},
	} {
		s, err := systems.Written("y' = -0.1*y + "+c.pulse+"\ny(0) = 2", nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := s.Simulate(nil, []float64{2}, []float64{c.origin, c.origin + 3, c.origin + 16})
		if want := 2*math.Exp(-1.6) + c.want; err != nil || !(math.Abs(got[2]-want) < 1e-8) {
			t.Errorf("with %s, y is %v, with %v; want %g at the end", c.pulse, got, err, want)
		}
	}
}

func TestWrittenMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"x' = nn()":        "model.equations",
		"x' = 2x":          "line 1, column 7",
		"x' = y\ny' = 1":   "y has no start",
		"z' = 1":           `starts has "x"`,
		"x' = 1\nx(0)=1":   "no effect",
		"x' = 1\nhidden x": "at least one",
	} {
		if _, err := systems.Written(text, nil, map[string][2]float64{"x": {0, 1}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
