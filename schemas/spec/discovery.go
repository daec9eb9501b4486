package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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

// DefaultDiscovery returns the settings of a spec that has none.
func DefaultDiscovery() Discovery { return Discovery{Starts: 8, Anchors: 16, Degree: 3} }

// Uses reports whether d applies a method.
func (d Discovery) Uses(method string) bool {
	return slices.Contains(d.Methods, method) || len(d.Methods) == 0 && method == STLSQ
}

// Check reports a value that is out of range, and calls it by its key after a prefix.
func (d Discovery) Check(prefix string) error {
	const maxTerms = 256
	for _, method := range d.Methods {
		if !slices.Contains(Methods(), method) {
			return fmt.Errorf("%smethods has %q; choose from %s", prefix, method, strings.Join(Methods(), ", "))
		}
	}
	return cmp.Or(
		within(prefix+"starts", d.Starts, 1, 1000),
		within(prefix+"anchors", d.Anchors, 1, 1000),
		within(prefix+"degree", d.Degree, 1, 5),
		share(prefix+"threshold", d.Threshold),
		within(prefix+"effort", d.Effort, 0, 1000),
		within("the number of terms in "+prefix+"add", len(d.Add), 0, maxTerms),
	)
}
