package stored

import "fmt"

// A Mixture is a blend of mixed-effects models. An environment's code is theirs, end to end.
type Mixture struct {
	Channels       []Scale `json:"channels"`
	Inputs         []Scale `json:"inputs,omitempty"`
	Covariates     []Scale `json:"covariates,omitempty"` // one of size zero counts as zero
	CovariateLimit float64 `json:"covariate_limit"`      // at which a scaled covariate is clipped
	Dose           float64 `json:"dose"`                 // the unit of an amount
	Time           float64 `json:"time"`                 // the unit of time

	// The weight of a coordinate x is WeightScale·sinh(x), and a half-saturation constant is HalfSaturationScale·exp(x).
	WeightScale         float64 `json:"weight_scale"`
	HalfSaturationScale float64 `json:"half_saturation_scale"`
	StateLimit          float64 `json:"state_limit"` // at which a [Clipped] state is clipped
	// The clock's phase is π·min(pace·t/ClockSpan, 1)^ClockPower.
	ClockSpan  float64 `json:"clock_span"`
	ClockPower float64 `json:"clock_power"`

	Wary        bool      `json:"wary,omitempty"` // a band allows for the last value to be a slip, if that is wild
	BandFactors []float64 `json:"band_factors"`   // multiply each channel's bands
	// Informed, unless it is nil, has other factors for a longer context.
	Informed *Informed `json:"informed,omitempty"`
	Members  []Member  `json:"members"` // the greatest share first
}

// A Member is one model of a mixture. Its states are the channels, and then the hidden ones.
type Member struct {
	Share       float64      `json:"share"`
	Terms       string       `json:"terms"`
	Hidden      int          `json:"hidden"`
	Wiring      string       `json:"wiring"`
	Cosines     int          `json:"cosines,omitempty"`
	CodeSize    int          `json:"code_size"`
	DoseOrder   string       `json:"dose_order,omitempty"` // "after" if a measurement at a dose's time follows it
	Coordinates []Coordinate `json:"coordinates"`
	// LogFloors is positive for each channel that has the log error model: it is the least prediction whose logarithm is taken. It may be nil.
	LogFloors  []float64          `json:"log_floors,omitempty"`
	Likelihood *MaximumLikelihood `json:"likelihood,omitempty"` // nil if the member saw only some of the data
}

// A MaximumLikelihood is that of the training data.
type MaximumLikelihood struct {
	Log        float64 `json:"log"`
	Parameters int     `json:"parameters"`
	Values     int     `json:"values"`
	Converged  bool    `json:"converged"`
	Stop       string  `json:"stop"`
}

// A Coordinate says what one of an environment's numbers does.
type Coordinate struct {
	Role    string   `json:"role"`
	State   int      `json:"state"`
	Factors []string `json:"factors,omitempty"` // whose product is the term of a [Rate]
	Route   int      `json:"route,omitempty"`   // of a [Dose], where the training data had several
}

// The roles of coordinates, in the order in which they come.
const (
	Rate           = "rate"            // weighs a term in the state's rate
	Dose           = "dose"            // the share of a dose that the state takes
	Start          = "start"           // the state at the start
	HalfSaturation = "half_saturation" // the state's κ
	Pace           = "pace"            // the logarithm of a factor on all rates
)

// The kinds of factors.
const (
	Plain     = "state"
	Clipped   = "clipped"   // a state, within the mixture's limit
	Square    = "square"    // of a clipped state
	Saturated = "saturated" // z/(κ + |z|) of a state z
	Input     = "input"
	Cosine    = "cosine" // of a multiple of the clock's phase
)

// Factor names a factor of state or input number i, or the cosine of i times the phase.
func Factor(kind string, i int) string { return fmt.Sprint(kind, " ", i) }

// The arrays of a member. An environment's coordinates are (1, covariates)·FixedEffects + Basis·ξ,
// and its code is the first elements of ξ. Both covariances are of ξ.
const (
	FixedEffects            = "fixed_effects"
	Basis                   = "basis"
	RandomEffectsCovariance = "random_effects_covariance"
	FixedEffectsCovariance  = "fixed_effects_covariance"

	// These have a variance for each state. A proportional one is multiplied by the state's square.
	StartVariances                = "start_variances"
	AdditiveProcessVariances      = "additive_process_variances" // in a unit of time
	ProportionalProcessVariances  = "proportional_process_variances"
	AdditiveResidualVariances     = "additive_residual_variances"
	ProportionalResidualVariances = "proportional_residual_variances"
)

// OfMember names an array of member number i.
func OfMember(i int, array string) string { return fmt.Sprintf("member.%d.%s", i, array) }

// Informed gives the factors on the bands for a context of To times or more. Between From and To, they are interpolated.
type Informed struct {
	BandFactors []float64 `json:"band_factors"`
	From        float64   `json:"from"`
	To          float64   `json:"to"`
}
