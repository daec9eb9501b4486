package assess

import (
	"math"
	"slices"
	"testing"
	"time"

	"condp/internal/calendar"
	"condp/model"
	"condp/numerics/random"
)

var daily = calendar.Calendar{Unit: "d", Origin: new(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))}

// A fleet is some series with unit noise, a random walk, and a cycle with a phase of its own.
type fleet struct {
	calendar          calendar.Calendar
	step              calendar.Step
	series, length    int
	walk, trend, gaps float64
	cycles            map[float64]float64 // the size of each period
}

func (f fleet) season(seed uint64) int {
	r := random.NewKey(seed, "seasons").Rand()
	if f.step.Length == 0 {
		f.step.Length = 1
	}
	n, _ := NewNaive(Naive{Calendar: f.calendar, Step: f.step.Length, Backtest: true}, model.Shape{Channels: 1}, func(visit func(model.Trajectory)) error {
		for range f.series {
			t, level, phase, size := model.Trajectory{}, 0.0, r.Float64(), math.Exp(3*r.NormFloat64())
			for i := range f.length {
				level += f.walk*r.NormFloat64() + f.trend
				v := level + r.NormFloat64()
				for period, height := range f.cycles {
					v += height * math.Sin(2*math.Pi*(float64(i)/period+phase))
				}
				if r.Float64() >= f.gaps {
					t.Times, t.Values = append(t.Times, f.calendar.Add(0, f.step, i)), append(t.Values, size*v)
				}
			}
			visit(t)
		}
		return nil
	})
	return n.Seasons[0]
}

func TestPlantedSeasonsAreFound(t *testing.T) {
	type cycles = map[float64]float64
	months, hours := calendar.Step{Length: yearDays / 12, Months: 1}, calendar.Step{Length: 1.0 / 24}
	for name, c := range map[string]struct {
		fleet
		want []int
	}{
		"a faint week":           {fleet{calendar: daily, series: 40, length: 90, walk: 0.1, cycles: cycles{7: 0.7}}, []int{7}},
		"a week with gaps":       {fleet{calendar: daily, series: 5, length: 90, gaps: 0.3, cycles: cycles{7: 3}}, []int{7}},
		"two years on a trend":   {fleet{calendar: daily, step: months, series: 1, length: 24, trend: 9, cycles: cycles{12: 8}}, []int{12}},
		"a day":                  {fleet{calendar: daily, step: hours, series: 3, length: 600, cycles: cycles{24: 5}}, []int{24}},
		"a day and a week":       {fleet{calendar: daily, step: hours, series: 3, length: 600, cycles: cycles{24: 5, 168: 5}}, []int{168}},
		"a year of days":         {fleet{calendar: daily, series: 3, length: 1200, cycles: cycles{365.25: 9}}, []int{365}},
		"undated":                {fleet{series: 1, length: 200, walk: 0.1, cycles: cycles{13: 5}}, []int{13}},
		"undated, long":          {fleet{series: 20, length: 400, cycles: cycles{50: 3}}, []int{49, 50, 51}},
		"not a whole number":     {fleet{series: 9, length: 200, cycles: cycles{10.5: 20}}, []int{21}},
		"not of the calendar":    {fleet{calendar: daily, series: 9, length: 200, cycles: cycles{10: 4}}, []int{10}},
		"noise":                  {fleet{calendar: daily, series: 30, length: 100}, []int{0}},
		"walks":                  {fleet{calendar: daily, series: 30, length: 100, walk: 1}, []int{0}},
		"a lone walk":            {fleet{series: 1, length: 300, walk: 1}, []int{0}},
		"a lone noise":           {fleet{series: 1, length: 300}, []int{0}},
		"too short to have one":  {fleet{calendar: daily, series: 30, length: 5, cycles: cycles{7: 9}}, []int{0}},
		"a lone walk, by months": {fleet{calendar: daily, step: months, series: 1, length: 60, walk: 1}, []int{0}},
	} {
		const trials, mostWrong = 20, 1
		var wrong []int
		for seed := range uint64(trials) {
			if got := c.season(seed); !slices.Contains(c.want, got) {
				wrong = append(wrong, got)
			}
		}
		if len(wrong) > mostWrong {
			t.Errorf("%s: found %v in %d trials, want %v", name, wrong, trials, c.want)
		}
	}
}

func TestSeasonalForecastsAndTheirScale(t *testing.T) {
	nan := math.NaN()
	whole := model.Trajectory{Times: []float64{0, 1, 2, 3, 4, 6, 7, 8, 9}, Values: []float64{1, 5, 9, 2, 8, 4, 7, 7, 7}}
	shown := model.Trajectory{Times: whole.Times, Values: []float64{1, 5, 9, 2, 8, 4, nan, nan, nan}}
	n := Naive{Step: 1, Backtest: true, Seasons: []int{3}, Means: []curve{{[]float64{0}, []float64{0}}}}
	var points []Point
	var seasonal []float64
	for _, p := range n.Withheld(whole, shown) {
		p.Mean = 10
		points, seasonal = append(points, p), append(seasonal, p.Seasonal)
	}
	if want := []float64{8, 9, 4}; !slices.Equal(seasonal, want) { // The time 5 is missing, so 2 stands in for it.
		t.Errorf("the seasonal forecasts are %v, want %v", seasonal, want)
	}
	points = append(points, Point{Env: "constant", Mean: 1})
	if got := Validate("y", 0.95, Compare(points)).MASE; got != 1.5 { // errors of 3, where the season's were 1, 3 and 2
		t.Errorf("MASE is %v, want 1.5", got)
	}
}

func TestADayKeepsItsHoursWhenTheClocksChange(t *testing.T) {
	berlin := calendar.Calendar{Unit: "h", Zone: "Europe/Berlin", Origin: new(time.Date(2024, 3, 30, 12, 0, 0, 0, time.UTC))}
	if got := (clock{berlin, 1}).slots([]float64{0, 23, 47}); !slices.Equal(got, []int{0, 24, 48}) {
		t.Errorf("three days' 13:00 are at the steps %v", got)
	}
}

func TestAModelThatMissesTheSeasonIsNaive(t *testing.T) {
	week := func(time float64) float64 { return []float64{9, -7, 2, 8, -9, -5, 2}[int(time)%7] }
	noise := model.Noise{Additive: 5}
	data := trial{envs: 4, times: 70, next: func(time, _, normal float64) float64 { return week(time) + normal }}.draw(0)
	for share, want := range map[float64]bool{0.5: true, 1: false} {
		found := findings(following(func(time float64) float64 { return share * week(time) }, noise), nil, data)
		if slices.Contains(found, model.Naive) != want {
			t.Errorf("with %v of the weekly pattern, the findings are %v", share, found)
		}
	}
}
