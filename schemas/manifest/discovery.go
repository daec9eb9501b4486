package manifest

import "condp/schemas/spec"

// A Discovery is the search for one cell's equations whose results the run holds, or is getting.
type Discovery struct {
	Cell      string         `json:"cell"`
	Settings  spec.Discovery `json:"settings"`
	Seed      int64          `json:"seed"`
	Done      bool           `json:"done"`
	Equations string         `json:"equations,omitempty"` // the refitted ones
}

// Recipe returns all that decides d's results, to compare with another's.
func (d Discovery) Recipe() Recipe {
	return Recipe{Seed: d.Seed, Spec: &spec.Spec{Discovery: d.Settings}}
}
