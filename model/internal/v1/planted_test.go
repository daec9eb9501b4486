package v1_test

import (
	"math"

	"condp/model"
	"condp/numerics/equation"
)

// A planting is a kind of data and of settings, which decide the forms that version 1 tried and the terms of each.
type planting struct {
	name                         string
	channels, inputs, covariates int
	trajectories                 int
	dosed                        bool
	settings                     model.Settings
}

var plantings = []planting{
	{name: "all fifteen forms", channels: 2, covariates: 2, trajectories: 4},
	{name: "doses and inputs", channels: 3, inputs: 2, covariates: 1, trajectories: 4, dosed: true},
	{name: "too few trajectories for a clock", channels: 1, covariates: 1, trajectories: 3, settings: model.Settings{Effort: 0.5}},
	{name: "hidden states given", channels: 1, inputs: 1, trajectories: 4, settings: model.Settings{Hidden: 3}},
	{name: "own products only", channels: 6, covariates: 1, trajectories: 4},
	{name: "uncoupled channels", channels: 11, trajectories: 4, dosed: true},
	{name: "too many effects", channels: 3, covariates: 9, trajectories: 4},
}

// wobble stands in for a random number between −1 and 1.
func wobble(i, j int) float64 { return math.Sin(float64(7*i*i + 3*j*j + i*j + 1)) }

// trajectory has channels and covariates of each kind that has its own units: amounts, signed, and far from zero.
func (p planting) trajectory(env int) model.Trajectory {
	zeros := []float64{1, 0, 300}
	t := model.Trajectory{Times: []float64{0.2, 0.5, 0.9, 1.6, 3, 5}}
	for i := range len(t.Times) * p.channels {
		t.Values = append(t.Values, zeros[i%p.channels%3]+wobble(env, i))
	}
	if p.dosed {
		t.DoseTimes, t.Doses = []float64{0, 0.7}, []float64{2, 3 + float64(env)}
	}
	if p.inputs > 0 {
		t.InputTimes = []float64{0, 0.6}
	}
	for i := range len(t.InputTimes) * p.inputs {
		t.Inputs = append(t.Inputs, zeros[i%p.inputs]+wobble(env+9, i))
	}
	for j := range p.covariates {
		t.Covariates = append(t.Covariates, zeros[j%3]+wobble(env+5, j))
	}
	return t
}

func (p planting) summary() (data model.Summary) {
	for env := range p.trajectories {
		data.Merge(model.Summarise(model.Shape{Channels: p.channels}, []model.Trajectory{p.trajectory(env)}))
	}
	return data
}

// A pin is what the release made of one form, when it had all the share and planted numbers.
type pin struct {
	Terms   string    `json:"terms"`
	Hidden  int       `json:"hidden"`
	Wiring  string    `json:"wiring"`
	Weights int       `json:"weights"`
	Mean    []float64 `json:"mean"`
	SD      []float64 `json:"sd"`
}

const plantedCodeSize = 2

// verdict returns weights of version 1 in which each form has the given share, and planted numbers if that is not zero.
func (p planting) verdict(forms []pin, shares map[int]float32) (weights []float32) {
	add := func(rows, cols int, value func(i, j int) float64) {
		for i := range rows * cols {
			weights = append(weights, float32(math.Round(4096*value(i/cols, i%cols))/4096)) // which no CPU rounds differently
		}
	}
	diagonal := func(size float64) func(i, j int) float64 {
		return func(i, j int) float64 {
			if i != j {
				return 0
			}
			return size * (2 + wobble(i, 0))
		}
	}
	add(p.channels, 1, func(c, _ int) float64 { return 1 + float64(c)/8 })
	for i, f := range forms {
		weights = append(weights, plantedCodeSize, 3, 0.5, shares[i])
		if shares[i] == 0 {
			weights = append(weights, 0)
			continue
		}
		weights = append(weights, 1, plantedCodeSize, 3)
		add(1+p.covariates, f.Weights, func(j, k int) float64 { return 0.3 * wobble(k, j) / float64(1+4*j) })
		add(f.Weights, f.Weights, func(j, k int) float64 { return 0.02 * wobble(j, k) })
		add(f.Weights, f.Weights, diagonal(0.4))
		add(f.Weights*(1+p.covariates), f.Weights*(1+p.covariates), diagonal(0.05))
		add(5, p.channels+f.Hidden, func(kind, state int) float64 { return 0.02 * (1.5 + wobble(kind, state)) })
	}
	return weights
}

// ask forecasts the first and the last channel of a new environment, whose code has so many elements.
func (p planting) ask(predictor model.Predictor, codeSize int) (mean, sd []float64) {
	code := model.Code{Mean: make([]float64, codeSize)}
	for k := range code.Mean {
		code.Mean[k] = wobble(k, 2)
	}
	f := predictor.Forecast([]model.Query{{Context: p.trajectory(7).Slice(0, 2), Times: []float64{2}, Code: &code}})[0]
	return []float64{f.Mean[0], f.Mean[p.channels-1]}, []float64{f.SD[0], f.SD[p.channels-1]}
}

// plantedLaw has every operation, and every kind of line and of bound, that the sizes of version 1 depend on.
// Its columns are those of the second planting.
var plantedLaw = model.Equations{
	Text: `a' = -k*a/(K + a) + gain*u*exp(-decay*t) + nn(a, h, v, w, t)
h' = sqrt(b*abs(c)) - max(h, least)^power/w + nn(a, h, v, w, t) + min(0, tanh(q*h))
c' = sin(omega*t)*swing - log(s*c) + cos(h)^2*nn(c)
y = h/volume
h(0) = first
dose*share -> a
shared K = 0.3 in [0, inf]
parameter share in [0, 1]
parameter q in [-inf, 0]
parameter power = 1.5
parameter s in [1000, inf]
parameter b in [-5, -4]
`,
	Columns: equation.Columns{Channels: []string{"a", "y", "c"}, Inputs: []string{"u", "v"}, Covariates: []string{"w"}, Dosed: true},
	Logged:  []bool{true, false, false},
}
