package monitor

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"condp/schemas/table"
)

func TestOnlyAStepThatStaysIsOne(t *testing.T) {
	for name, c := range map[string]struct {
		errors []float64
		want   bool
	}{
		"a step down":         {[]float64{-9, -10, -8, -9, -11, -10}, true},
		"a slip":              {[]float64{10, 0, 1, 0, 1, 0}, false},
		"two slips":           {[]float64{10, 10, 2, 10, 10, 2}, false},
		"swings":              {[]float64{10, -10, 10, 10, 10, 10}, false},
		"a burst that passed": {[]float64{10, 10, 10, 1, 0, -1}, false},
		"a failed forecast":   {slices.Repeat([]float64{math.NaN()}, 6), false},
	} {
		if got := Steps(c.errors, c.errors); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestNoiseSeldomCreepsAndASmallShiftSoonDoes(t *testing.T) {
	r, alarms, found := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range 2000 {
		zs := make([]float64, 16)
		for i := range zs {
			zs[i] = r.NormFloat64()
		}
		if Creeps(zs) >= 0 || Strays(zs) >= 0 {
			alarms++
		}
		for i := 6; i < len(zs); i++ {
			zs[i] -= 2.5
		}
		if from := Creeps(zs); 3 <= from && from <= 9 {
			found++
		}
	}
	if alarms > 1 || found < 1800 {
		t.Errorf("of 2000, %d were false alarms and %d shifts were found", alarms, found)
	}
}

func TestSilence(t *testing.T) {
	workingDays := []float64{0, 1, 2, 3, 4, 7, 8, 9, 10, 11, 14, 15, 16, 17, 18}
	patience := Patience(workingDays, math.NaN())
	status := func(r Reading, silence float64) string {
		h := table.Health{Status: OK, LastTime: new(18.0), Silence: silence}
		r.Judge(&h, false, patience)
		return h.Status
	}
	mistyped := Clock{Lasts: []float64{22, 22, 9999}, Advances: []float64{1, 1, 9978}}
	got := []string{status(mistyped.Read(true), 0), status(Clock{Lasts: []float64{23}}.Read(true), 0), status(mistyped.Read(false), 3), status(mistyped.Read(false), 4), status(Clock{}.Read(true), 5)}
	if want := []string{OK, Stale, OK, Stale, Stale}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOneLongRecordingDoesNotCondemnAFleet(t *testing.T) {
	var c Census
	c.Add(table.Health{Status: Shifted, Checked: 1000, Outside: 1000})
	for range 30 {
		c.Add(table.Health{Status: OK, Checked: 20, Outside: 1})
	}
	if c.Degraded() {
		t.Error("one environment has condemned the fleet")
	}
	for range 30 {
		c.Add(table.Health{Status: OK, Checked: 20, Outside: 8})
	}
	if !c.Degraded() {
		t.Error("half of the fleet has lost its forecasts unnoticed")
	}
}
