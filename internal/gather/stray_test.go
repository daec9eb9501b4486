package gather

import (
	"math"
	"slices"
	"testing"

	"condp/model"
)

func recording(times ...float64) model.Trajectory {
	slices.Sort(times)
	return model.Trajectory{Times: times, Values: make([]float64, len(times))}
}

func TestWhichTimesAreStray(t *testing.T) {
	none := math.NaN()
	usual := func(more ...float64) model.Trajectory { return recording(append(more, 0, 1, 2, 4, 8)...) }
	among := func(odd ...model.Trajectory) []model.Trajectory { return append(odd, usual(), usual(), usual()) }
	asking, bridged, dosed := usual(1e6), usual(5e5, 1e6), recording(0, 720, 720.5, 721, 722)
	asking.Values[5], bridged.Values[5], dosed.Values[0] = none, none, none
	for name, c := range map[string]struct {
		recordings []model.Trajectory
		stray      float64
	}{
		"a date":                    {among(usual(20240301)), 20240301},
		"a date in a lone one":      {[]model.Trajectory{usual(45352)}, 45352},
		"two dates":                 {among(usual(20240301, 20240302), usual(45352)), 20240301},
		"a lost decimal point":      {among(usual(800)), 800},
		"a code for no time":        {among(usual(-999)), -999},
		"zero among epoch seconds":  {[]model.Trajectory{recording(0, 1.7e9, 1.7e9+60, 1.7e9+120)}, 0},
		"one of two points":         {[]model.Trajectory{recording(0, 5), recording(0, 6), recording(0, 2024)}, 2024},
		"a row of its own":          {among(recording(20240301)), 20240301},
		"decades of time":           {[]model.Trajectory{recording(0, 0.4, 4, 40, 4e3, 4e5)}, none},
		"a last reading of all":     {[]model.Trajectory{usual(1440), usual(1440), usual(1440)}, none},
		"a follow-up of some":       {among(usual(400), usual(400)), none},
		"recordings on other dates": {among(recording(9000, 9001, 9002)), none},
		"a question":                {among(asking), none},
		"a time that is meant":      {among(bridged), none},
		"a dose long before":        {[]model.Trajectory{dosed}, none},
	} {
		var survey TimeSurvey
		for _, r := range c.recordings {
			survey.Add(r)
		}
		if got, found := survey.stray(0); found == math.IsNaN(c.stray) || found && got.Time != c.stray {
			t.Errorf("%s: found %v (%v), want %v", name, got.Time, found, c.stray)
		}
	}
}
