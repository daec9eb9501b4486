// Package spec defines the TOML file that describes a simulated experiment.
package spec

import (
	"cmp"
	"math"

	"condp/internal/setting"
	"condp/schemas/fault"
)

// A Spec says what to simulate, what to hide from the model, and what to train.
type Spec struct {
	System string `toml:"system" json:"system"`

	// A user's own system, which System then only names.
	Equations string                `toml:"equations" json:"equations,omitempty"`
	Channels  []string              `toml:"channels" json:"channels,omitempty"` // none leaves them to the equations
	Starts    map[string][2]float64 `toml:"starts" json:"starts,omitempty"`     // of each state, drawn uniformly between the two

	Parameters map[string]float64 `toml:"parameters" json:"parameters,omitempty"` // the same in every environment
	Training   Group              `toml:"training" json:"training"`
	New        Group              `toml:"new" json:"new"`
	Sampling   Sampling           `toml:"sampling" json:"sampling"`
	Mask       Mask               `toml:"mask" json:"mask"`
	Model      Model              `toml:"model" json:"model"`
	Discovery  Discovery          `toml:"discovery" json:"discovery"`
}

// A Group describes the training environments, or the new ones.
type Group struct {
	Environments     int                   `toml:"environments" json:"environments"`
	Trajectories     int                   `toml:"trajectories" json:"trajectories"` // to train or tune on, in each
	TestTrajectories int                   `toml:"test_trajectories" json:"test_trajectories"`
	Parameters       map[string][2]float64 `toml:"parameters" json:"parameters,omitempty"` // drawn uniformly between the two
	// Levels, unless 0, replaces the draws: the environments take in turn so many
	// evenly spaced values of each range.
	Levels int `toml:"levels" json:"levels"`
}

// Sampling sets a trajectory's times: a context half, and a target half from t₀.
type Sampling struct {
	Points int     `toml:"points" json:"points"` // in each half
	Half   float64 `toml:"half" json:"half"`     // how long a half lasts, and so t₀
	Jitter float64 `toml:"jitter" json:"jitter"` // the share of its grid cell over which a time is spread
	// Horizon, unless 0, is the time up to which the targets go on. No model then sees anything after t₀.
	Horizon float64 `toml:"horizon" json:"horizon,omitempty"`
}

// Times returns how many times a trajectory has.
func (s Sampling) Times() int {
	if s.Horizon == 0 {
		return 2 * s.Points
	}
	return int(math.Round(s.Horizon/s.Half*float64(s.Points))) + 1
}

// Mask says what a model may not see, and how noisy the rest is.
type Mask struct {
	TrainRatio       float64 `toml:"train_ratio" json:"train_ratio"` // ρ of training trajectories
	TestRatio        float64 `toml:"test_ratio" json:"test_ratio"`   // ρ of tuning trajectories and test contexts
	Context          int     `toml:"context" json:"context"`         // the points before t₀ that a test keeps, before ρ thins them; 0 is all
	DropEnvironments float64 `toml:"drop_environments" json:"drop_environments"`
	DropChannels     float64 `toml:"drop_channels" json:"drop_channels"`
	DropRuns         int     `toml:"drop_runs" json:"drop_runs"`
	RunLength        int     `toml:"run_length" json:"run_length"`
	Noise            float64 `toml:"noise" json:"noise"` // a standard deviation, in raw units
	// RelativeNoise adds to Noise, as a share of each channel's mean size in a trajectory.
	RelativeNoise float64 `toml:"relative_noise" json:"relative_noise,omitempty"`
}

// Model chooses a model and its size. A zero number takes the model's default.
type Model struct {
	Name     string  `toml:"name" json:"name"`
	CodeSize int     `toml:"code_size" json:"code_size"`
	Width    int     `toml:"width" json:"width"`
	Hidden   int     `toml:"hidden" json:"hidden"`
	Effort   float64 `toml:"effort" json:"effort"`
	Rate     float64 `toml:"rate" json:"rate"`

	RoundSteps int `toml:"round_steps" json:"round_steps"`

	// Equations is the text of what is known of the law, for the models that can use it.
	Equations string `toml:"equations" json:"equations,omitempty"`
	// EquationsFile is where that text came from, for messages.
	EquationsFile string `toml:"-" json:"-"`
	// Depth and Activation are those of the hidden layers of a UDE's networks.
	Depth      int    `toml:"depth" json:"depth,omitempty"`
	Activation string `toml:"activation" json:"activation,omitempty"`

	// Objective is simulation or prediction. If it is empty or auto, the likelihood chooses.
	Objective string `toml:"objective" json:"objective,omitempty"`
	// DoseOrder says whether a measurement at a dose's time comes before or after it. Empty or auto are as for Objective.
	DoseOrder string `toml:"-" json:"dose_order,omitempty"`
	// Unnamed is true if the user left the choice of the model to condp.
	Unnamed bool `toml:"-" json:"-"`
}

// Auto leaves a choice to the likelihood.
const Auto = "auto"

// Plain returns m with its defaults unsaid, so that saying one does not make another run.
func (m Model) Plain() Model {
	if m.Objective == Auto {
		m.Objective = ""
	}
	if m.DoseOrder == Auto {
		m.DoseOrder = ""
	}
	return m
}

// Default returns the values that a spec has unless it says otherwise.
func Default() Spec {
	return Spec{
		Sampling:  Sampling{Jitter: 0.8},
		Mask:      Mask{TrainRatio: 1, TestRatio: 1, RunLength: 3},
		Model:     Model{Name: "condp", Effort: 1},
		Discovery: Discovery{Starts: 8, Anchors: 16, Degree: 3},
	}
}

// ParseModel returns the named model's settings after overrides, which may set
// only the keys of a spec's [model] table.
func ParseModel(name string, overrides []string) (Model, error) {
	s := struct{ Model Model }{Default().Model}
	s.Model.Name = name
	if err := setting.Override(&s, overrides, "The keys are model.code_size, model.width, model.depth, model.activation, model.hidden, model.objective, model.effort, model.rate and model.round_steps."); err != nil {
		return Model{}, err
	}
	return s.Model, s.Model.Check()
}

// Check reports a value of m that is out of range. It leaves the sizes to the model, which knows its own limits.
func (m Model) Check() error {
	return fault.Input(cmp.Or(setting.Within("model.effort", m.Effort, 0, setting.MaxMagnitude), setting.Within("model.rate", m.Rate, 0, setting.MaxMagnitude)))
}
