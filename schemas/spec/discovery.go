package spec

import (
	"slices"
)

// The methods of discovery.
const (
	STLSQ   = "stlsq"
	Genetic = "genetic"
	Refit   = "refit"
)

// Methods returns the methods of discovery, in the order in which they work.
func Methods() []string { return []string{STLSQ, Genetic, Refit} }

// Discovery says how equations are sought in the forecasts.
type Discovery struct {
	Starts    int     `toml:"starts" json:"starts"`   // trajectories used in each environment
	Anchors   int     `toml:"anchors" json:"anchors"` // times at which each is differentiated
	Degree    int     `toml:"degree" json:"degree"`
	Threshold float64 `toml:"threshold" json:"threshold"` // zero lets the optimiser choose

	// Methods, if there are any, are applied to every environment and judged by simulation. With none,
	// STLSQ alone is applied to the new ones.
	Methods []string `toml:"methods" json:"methods,omitempty"`
	Add     []string `toml:"add" json:"add,omitempty"`       // terms for the library
	Forbid  []string `toml:"forbid" json:"forbid,omitempty"` // terms or functions
	Effort  float64  `toml:"effort" json:"effort,omitempty"` // multiplies the budgets; 0 means 1
}

// Uses reports whether d applies a method.
func (d Discovery) Uses(method string) bool {
	return slices.Contains(d.Methods, method) || len(d.Methods) == 0 && method == STLSQ
}
