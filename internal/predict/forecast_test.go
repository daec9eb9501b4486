package predict

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/dataset"
	"condp/model"
	"condp/schemas/table"
)

func dosed() dataset.Trajectory {
	return dataset.Trajectory{
		Env: "e", Name: "0", Times: []float64{1, 2, 4}, Values: []float64{math.NaN(), 7, 8}, Start: 1,
		DoseTimes: []float64{1, 4}, Doses: []float64{5, 6}, InputTimes: []float64{1, 4}, Inputs: []float64{0, 3}, Covariates: []float64{70}, InputsUntil: []float64{4},
	}
}

func TestDriversReachWindowsAndQueriesWithNoMeasurement(t *testing.T) {
	data := table.Table(t.TempDir())
	if err := table.Write(t.Context(), data.Part(0), []dataset.Trajectory{dosed()}); err != nil {
		t.Fatal(err)
	}
	stored, err := table.Read[dataset.Trajectory](t.Context(), data.Part(0))
	if err != nil {
		t.Fatal(err)
	}
	in := Question{GivenUntil: new(1.5)}.inquire(AllModelled(dataset.Layout{Channels: []string{"y"}}, ByEnvironment(stored))[0], nil)
	if err := table.Write(t.Context(), data.Part(1), []model.Window{{Trajectory: in.queries[0].Context}}); err != nil {
		t.Fatal(err)
	}
	windows, err := table.Read[model.Window](t.Context(), data.Part(1))
	if err != nil {
		t.Fatal(err)
	}
	const want = "{e 0 [] [] 1 [1 4] [5 6] [] [1 4] [0 3] [70] [4] [] [] 0} [1 2 4] [70]"
	if got := fmt.Sprint(windows[0].Trajectory, in.queries[0].Times, in.evidence().Covariates); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyThePastChangesAFingerprint(t *testing.T) {
	first := fingerprint(model.Trajectory(dosed()).Measured())
	for i, c := range []struct {
		change func(*dataset.Trajectory)
		same   bool
	}{
		{func(t *dataset.Trajectory) { t.Doses[1]++ }, true},
		{func(t *dataset.Trajectory) { t.Inputs[1]++ }, true},
		{func(t *dataset.Trajectory) { t.Doses[0]++ }, false},
		{func(t *dataset.Trajectory) { t.Inputs[0]++ }, false},
		{func(t *dataset.Trajectory) { t.Covariates[0]++ }, false},
	} {
		other := dosed()
		c.change(&other)
		if (fingerprint(model.Trajectory(other).Measured()) == first) != c.same {
			t.Errorf("change %d: want the same fingerprint: %v", i, c.same)
		}
	}
}

func TestALogScaleComesBackLogNormal(t *testing.T) {
	layout := dataset.Layout{Channels: []string{"x", "y"}, Log: []bool{false, true}}
	seen := Modelled(layout, dataset.Trajectory{Times: []float64{0}, Values: []float64{3, 20}})
	answer := model.Forecast{Mean: seen.Values, SD: []float64{0.5, 0.5}, StateSD: []float64{0.5, 0.5}, Status: []model.Status{model.OK}}
	f := WithBand(model.Query{Times: seen.Times}, answer, 0.9)
	unlog(layout, f)
	x, y := distuv.Normal{Mu: 3, Sigma: 0.5}, distuv.LogNormal{Mu: math.Log(20), Sigma: 0.5}
	got := slices.Concat(f.Mean, f.SD, f.SDState, f.Lower, f.Upper)
	want := []float64{3, y.Mean(), 0.5, y.StdDev(), 0.5, y.StdDev(), x.Quantile(0.05), y.Quantile(0.05), x.Quantile(0.95), y.Quantile(0.95)}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12*b }) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestOnlyASupportEndsAForecastAtZero(t *testing.T) {
	context := model.Trajectory{Times: []float64{0, 1, 2}, Values: []float64{20, 9, 1}}
	training := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{context})
	for name, c := range map[string]struct {
		clips    bool
		positive []bool
		support  []model.Support
		stateSD  float64
		want     string
	}{
		"positive data":   {want: "[-3.5] [ok]"},
		"its own support": {support: []model.Support{model.NonNegative}, want: "[0] [ok]"},
		"a log scale":     {positive: []bool{true}, want: "[0] [ok]"},
		"version 1":       {clips: true, want: "[0] [ok]"},
		"an open state":   {stateSD: 12, want: "[-3.5] [extrapolated]"},
		"no deviation":    {stateSD: math.NaN(), want: "[-3.5] [extrapolated]"},
	} {
		m, layout := &Model{Summary: training, clips: c.clips}, dataset.Layout{Channels: []string{"room"}, Positive: c.positive}
		f := model.Forecast{Mean: []float64{-3.5}, SD: []float64{13}, StateSD: []float64{c.stateSD}, Status: []model.Status{model.OK}, Support: c.support}
		out := m.Present(layout, model.Query{Context: context, Times: []float64{3}}, f, DefaultLevel)
		if got := fmt.Sprint(out.Mean, out.Status); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
