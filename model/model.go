// Package model defines what every model of dynamics provides, and the data
// that it sees. Its subpackages hold the models and their common trainer.
package model

import (
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/internal/curve"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

// Settings choose a model and its size. A zero field takes the model's default.
type Settings struct {
	Name     string  `json:"name"`
	CodeSize int     `json:"code_size"` // the length of the code ξ and the control u
	Width    int     `json:"width"`     // of the field's network
	Hidden   int     `json:"hidden"`    // states that no channel measures
	Effort   float64 `json:"effort"`    // multiplies every training budget; 1 by default
	Rate     float64 `json:"rate"`      // the peak learning rate, of a model that has only one
	// RoundSteps is how many steps a shard takes on CoNDP's field between two averages.
	RoundSteps int `json:"round_steps"`
	// Shards is how many will train the model, which may divide its batches among them.
	Shards int `json:"shards"`
	// Depth and Activation are those of the hidden layers of a UDE's networks.
	Depth      int    `json:"depth,omitempty"`
	Activation string `json:"activation,omitempty"`
	// Objective is "simulation" for whole trajectories with no process noise, or "prediction" for process noise. If it is empty, the likelihood chooses.
	Objective string `json:"objective,omitempty"`
	// DoseOrder says whether a measurement at a dose's time comes "before" or "after" it. If it is empty, the likelihood chooses.
	DoseOrder string `json:"dose_order,omitempty"`
	// AlwaysTuned promises that every query will have a tuned code, so that no time goes into forecasting without one.
	AlwaysTuned bool `json:"always_tuned,omitempty"`
	// Censored is set if the data have values of which only a limit is known, as a file's <50. Each is a NaN that holds its
	// limit, so a model that knows nothing of them would take them for missing, and is refused.
	Censored bool `json:"censored,omitempty"`
	// Calendar is set if the times are dates.
	Calendar *calendar.Calendar `json:"calendar,omitempty"`
	// Field is set for a user's own grid. Any other is periodic, and is left to the neural field.
	Field struct {
		Channels []string   `json:"channels,omitempty"` // their names in a law
		Spacing  [2]float64 `json:"spacing,omitzero"`   // along x and y; zero means 1
		Boundary string     `json:"boundary,omitempty"` // periodic, walls or fixed. If it is empty, a fit finds it
	} `json:"field,omitzero"`
	// Equations are given only to a model that can use them.
	Equations *Equations `json:"equations,omitempty"`
	// Held has values, by name, at which a trained model of equations is to keep some of their parameters. It is never stored.
	Held map[string]float64 `json:"-"`
	// Truth is given to the oracle, and to no other model.
	Truth *Truth `json:"truth,omitempty"`
}

// Truth names the equations that made a dataset. It holds no environment's own parameters.
type Truth struct {
	System string                `json:"system"`
	Fixed  map[string]float64    `json:"fixed"` // the same in every environment; others have their defaults
	Free   map[string][2]float64 `json:"free"`  // those that vary, each with a range that holds all its values
	// Equations are those of a user's own system, which System then only names.
	Equations *Equations `json:"equations,omitempty"`
}

// A Model is an architecture sized to a dataset. It holds no weights, and is
// safe for concurrent use.
type Model interface {
	// Blocks names the consecutive parts of the flat weights.
	Blocks() []Block
	// CodeSize returns the length of an environment's code.
	CodeSize() int
	// Start returns untrained parameters.
	Start(seed uint64) Params
	// Stages returns the steps of the training, in order.
	Stages() []Stage
	// Predictor binds trained weights, which it does not change.
	Predictor(weights []float32) Predictor
}

// A Block is a named matrix within the flat weights.
type Block struct {
	Name string `json:"name"`
	Rows int    `json:"rows"`
	Cols int    `json:"cols"`
	// Float64 is true of a matrix in that precision, each of whose values takes several of the weights.
	Float64 bool `json:"float64,omitempty"`
}

// Len returns how many of the flat weights b takes.
func (b Block) Len() int {
	if b.Float64 {
		return flat.Pieces * b.Rows * b.Cols
	}
	return b.Rows * b.Cols
}

// Params is what training changes.
type Params struct {
	Weights []float32 // shared by all environments
	Codes   []float32 // CodeSize values for each training environment
	Memo    []float32 // the stages' own notes: not averaged, and dropped when training ends
}

// A Predictor is a trained model. It keeps scratch memory, so each goroutine
// needs its own. Calls take batches for speed, a few hundred trajectories at
// best; no result depends on what else is in its batch.
type Predictor interface {
	// Adapt returns each environment's code, tuned to its trajectories.
	Adapt(envs []Evidence) []Adapted
	// Forecast answers each query.
	Forecast(queries []Query) []Forecast
}

// A Carrier is a Predictor whose filter can stop after a measurement, and go on from there another day. It
// takes a [Trajectory.Past] wherever it takes a trajectory, even one with no measurement, and is asked for no time before that.
type Carrier interface {
	// Carry returns the Past that stands for all of t, its own Past included, at its last time, at which something was measured.
	// Its length does not depend on t's, and it stays valid when the code is tuned further. It is nil if there is none.
	Carry(t Trajectory, code Code) []float64
}

// A Sizer is a Predictor that may have chosen its own form.
type Sizer interface {
	// Candidates returns the forms that were tried, if any were.
	Candidates() []Candidate
}

// A Candidate is a form of a model, and how it did on held-out data.
type Candidate struct {
	Terms    string // the family of the field's terms
	Hidden   int    // states
	Wiring   string // how those started out; empty if there are none
	CodeSize int
	Weights  int     // of the field
	Freedom  float64 // how many of those the data determine, and not their priors; NaN if unknown
	Error    float64 // a proper score of its forecasts, in the channels' standard deviations
	Share    float64 // in the model's forecasts
}

// A Code is a Gaussian belief about an environment's ξ.
type Code struct {
	Mean      []float64
	Precision []float64 // the inverse covariance, row-major; nil if the model has no measure of it
}

// Evidence is what is known of one environment.
type Evidence struct {
	Trajectories []Trajectory
	Covariates   []float64 // the environment's, even if it has no trajectory with a measurement
	Prior        *Code     // a code from other data, to update; nil starts afresh
}

// Adapted is the outcome of tuning one code.
type Adapted struct {
	Code
	// Contradicts reports that the trajectories are too unlikely under
	// Evidence.Prior to come from the same environment.
	Contradicts bool
	Estimates   []Estimate // of the parameters of the model's equations, if it has any
}

// A Query asks for one trajectory's states.
type Query struct {
	Context  Trajectory // what was measured; it may be empty
	Times    []float64  // finite, in any order: before, among or after the context's
	Code     *Code      // nil leaves the environment to the context encoder alone
	Tuned    bool       // Code was tuned on Context, which must not count twice
	MeanOnly bool       // skip the bands, which cost several times the mean
	Exact    bool       // the context's values have no noise: the state is set to each, and goes on from there
	// Draws asks for so many joint draws of the states, which a model need not give, and none
	// does with MeanOnly. Key is their stream, and is the same for all trajectories of an environment.
	Draws     int
	Key       random.Key
	FirstDraw int     // the number of the first, so that many can be made in batches
	Widening  float64 // the share by which all that is random in them is to grow
	// PathsFrom, if it is set, asks for each draw's path too, from one of Times on. A model need not give those either.
	PathsFrom *float64
	// Derived names outputs, hidden states or parameters of the model's equations. Each state has them after its channels.
	Derived []string
	Skews   bool // asks where the band is too symmetric, which a model need not say
}

// A Forecast holds a state for each of a query's times, in the user's units.
// Where the status is Failed, the values are NaN.
type Forecast struct {
	Mean    []float64
	SD      []float64   // of a new measurement; nil if the query was MeanOnly
	StateSD []float64   // of the state itself, without measurement noise
	Status  []Status    // one for each time
	Cause   string      // of a failure, if the model knows one beside divergence
	Control []float64   // the mean of the control u
	Draws   [][]float64 // each like Mean; nil if none were asked for, or the model has none
	Support []Support   // of each channel; nil if all are Real
	// Errors has each channel's error model, on the scale of the values, if the draws went through the solver and so have their own shape.
	Errors []Noise
	Paths  []curve.Path // of each draw, along the solver's own steps. A draw differs from its path's Asked by what later values add
	// Skews has, for each value, the share by which its band should give way to that of draws. It is nil if all are zero.
	Skews []float64
}

// FailedForecast returns an answer to q in which every time has failed, for a
// model to fill in those that it reaches. A state has width values.
func FailedForecast(q Query, width int) Forecast {
	f := Forecast{Mean: slices.Repeat([]float64{math.NaN()}, len(q.Times)*width), Status: slices.Repeat([]Status{Failed}, len(q.Times))}
	if !q.MeanOnly {
		f.SD, f.StateSD = slices.Clone(f.Mean), slices.Clone(f.Mean)
	}
	return f
}

// Noise returns the standard deviation of measuring value i.
func (f Forecast) Noise(i int) float64 {
	return math.Sqrt(max(f.SD[i]*f.SD[i]-f.StateSD[i]*f.StateSD[i], 0))
}

// Measure takes a draw of value i that went through the solver into its support, and measures it with a standard normal error.
func (f Forecast) Measure(i int, drawn, normal float64) (state, measured float64) {
	c, least := i%len(f.Errors), math.Inf(-1)
	if f.Support != nil && f.Support[c] != Real {
		least = 0
	}
	state, e := max(drawn, least), f.Errors[c]
	if e.Kind == "log" {
		return state, state * math.Exp(e.Proportional*normal)
	}
	return state, max(state+math.Hypot(e.Additive, e.Proportional*state)*normal, least)
}

// Status says how far a forecast can be trusted.
type Status uint8

// The statuses, from best to worst.
const (
	OK           Status = iota
	Extrapolated        // far outside what training saw
	Failed              // the solution diverged, or nothing was measured to start from
)

// String returns the status as the tables spell it.
func (s Status) String() string { return [...]string{"ok", "extrapolated", "failed"}[s] }
