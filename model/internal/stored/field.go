package stored

// A Field describes the model of a user's grid. Without a law, that is the neural field.
type Field struct {
	Boundary string    `json:"boundary"`
	Found    bool      `json:"found,omitempty"` // from the data, and not given
	Findings []Finding `json:"findings,omitempty"`
	Law      *FieldLaw `json:"law,omitempty"`
}

// A Finding is a reason to doubt a fit.
type Finding struct {
	Check   string `json:"check"`
	Name    string `json:"name,omitempty"`
	Message string `json:"message"`
}

// A FieldLaw is a partial differential equation, and what its filter and its bands need.
type FieldLaw struct {
	Equations string `json:"equations"`
	Stencil   bool   `json:"stencil,omitempty"` // the derivatives are three-point differences
	Waves     [2]int `json:"waves"`             // the fewest along each axis
	// Process is the variance that the filter adds to a mode in a unit of time, as a share of the mode's power.
	Process float64 `json:"process"`
	// Coarseness is the least noise that the filter assumes, as a share of a channel's motion.
	Coarseness float64 `json:"coarseness"`
	// Dispersion is the least factor on the variance that the curvature gives an estimate.
	Dispersion float64            `json:"dispersion"`
	Channels   []FieldChannel     `json:"channels"`
	Reach      float64            `json:"reach"`                // the usual length of the stretches over which it was judged
	Likelihood *MaximumLikelihood `json:"likelihood,omitempty"` // nil unless the law was fitted to all the data
}

// A FieldChannel has root mean squares, in the channel's units.
type FieldChannel struct {
	Motion    float64 `json:"motion"`    // of a point about its mean in a trajectory
	Noise     float64 `json:"noise"`     // over all the values
	Roughness float64 `json:"roughness"` // what the noise seemed to be before there was a law
	Misfit    float64 `json:"misfit"`    // what the law missed by after Reach, beyond the noise
	// The variance of measuring u is Additive² + (Proportional·u)².
	Additive     float64 `json:"additive"`
	Proportional float64 `json:"proportional,omitempty"`
}

// The arrays of a field's law, in the order of its parameters and in the user's units.
const (
	FieldMeans      = "law.means"      // over the environments
	FieldSizes      = "law.sizes"      // at which each would explain a rate on its own
	FieldCovariance = "law.covariance" // of a new environment's parameters about those means
)
