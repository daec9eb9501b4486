package model

import "condp/numerics/equation"

// Equations are what the user knows of the law, and the names that they may use.
type Equations struct {
	Text    string           `json:"text"`
	Columns equation.Columns `json:"columns"`
	Logged  []bool           `json:"logged,omitempty"` // of each channel, whether the data hold its logarithm; nil for none
}

// Law reads the equations. With no text, every channel's rate is unknown.
func (e Equations) Law() (*equation.Law, error) {
	if e.Text == "" {
		for _, name := range e.Columns.Channels {
			e.Text += equation.Quote(name) + "' = nn()\n"
		}
	}
	system, err := equation.Parse(e.Text)
	if err != nil {
		return nil, err
	}
	return system.Bind(e.Columns)
}

// A Misfit says how closely equations follow the data that they were fitted to.
type Misfit struct {
	Noise []float64 // each channel's standard deviation about its predictions
	// Drifts reports that no single solution follows a whole trajectory, as with chaos or
	// a wrong law. The predictions are then from one measurement to the next few.
	Drifts bool
}

// A Critic is a Predictor that knows its misfit.
type Critic interface{ Misfit() Misfit }

// An Estimate is the value of a parameter of the equations, in one environment.
type Estimate struct {
	Name      string
	Value, SD float64 // NaN if the environment could not be fitted
	Shared    bool    // by all environments
}
