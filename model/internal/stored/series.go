package stored

// Series describes a model that forecasts each channel of each trajectory from its own past. It has no arrays and no code.
type Series struct {
	Channels []Bank `json:"channels"`
}

// A Bank is one channel's filters, whose forecasts are averaged.
type Bank struct {
	Step    float64  `json:"step"` // the unit of time
	Effects []Effect `json:"effects,omitempty"`
	Priors  []Prior  `json:"priors"`
	Filters []Filter `json:"filters"` // the first has no transform, and the others' scores are relative to its
	// A filter counts by Share·exp(Temper·score), and a score keeps the share Retention of itself at each value.
	Temper    float64 `json:"temper"`
	Retention float64 `json:"retention"`
	// A deviation is multiplied by BandFactor·h^BandPower, at h ≥ 1 steps ahead.
	BandFactor float64 `json:"band_factor"`
	BandPower  float64 `json:"band_power"`

	Population Scale `json:"population"`         // the mean and the deviation of a series of which nothing is known
	Unsigned   bool  `json:"unsigned,omitempty"` // no training value was negative
	Floored    bool  `json:"floored,omitempty"`  // and they were whole numbers, or some were zero
}

// An Effect is some regressors. Those of a cycle are the first Terms of cos φ, sin φ, cos 2φ, … and those of an input are u and u² − 1.
type Effect struct {
	Kind   string  `json:"kind"`
	Terms  int     `json:"terms"`
	Period float64 `json:"period,omitempty"` // in the data's unit; a typical one, if the calendar gives the phase
	Input  int     `json:"input,omitempty"`
	Scale  Scale   `json:"scale,omitzero"` // of the input
}

// The kinds of effects, beside [Input], by what gives the phase φ/2π.
const (
	Day      = "day"      // the local clock
	Weekend  = "weekend"  // the same, on Saturdays and Sundays; on other days its regressors are zero
	Weekday  = "weekday"  // the day's number from Sunday, over 7
	Week     = "week"     // the same, with the clock
	Month    = "month"    // the share of the month that has passed
	Year     = "year"     // that of the year
	Months   = "months"   // the month's number from January, over 12
	Quarters = "quarters" // the quarter's, over 4
	Period   = "period"   // the time over the period
)

// A Prior is what the fleet says of a new series, under one transform. Its coefficients are the drift's, and then the regressors'.
type Prior struct {
	Power      float64   `json:"power"` // the filter sees y^Power: 1, ½, or 0 for the logarithm
	Mean       []float64 `json:"mean"`
	Relative   bool      `json:"relative,omitempty"` // Mean is multiplied by the series' level
	Covariance []float64 `json:"covariance"`         // by rows, in units of the series' variance
	Wander     []float64 `json:"wander"`             // each regressor's share in the process noise of its effect
	// The variance is first Variance·max(|y|/Least, 1)^Exponent for a first value y, which counts as Weight values.
	Variance float64 `json:"variance"`
	Least    float64 `json:"least"`
	Exponent float64 `json:"exponent"`
	Weight   float64 `json:"weight"`
}

// A Filter is a structural model. Its variances are in units of the series' own, and its times in steps.
type Filter struct {
	Share float64 `json:"share"`
	Prior int     `json:"prior"` // its place among the bank's
	Noise float64 `json:"noise"`
	// These are the variances that the states, and each effect, gain in a step.
	Level     float64   `json:"level"`
	Slope     float64   `json:"slope"`
	Transient float64   `json:"transient"`
	Wander    []float64 `json:"wander,omitempty"`
	// The slope and the transient decay by a factor of e in these times.
	SlopeTime     float64 `json:"slope_time"`
	TransientTime float64 `json:"transient_time"`
	// These multiply the prior's means and variances: of the drift, and of the other coefficients.
	DriftMean      float64 `json:"drift_mean"`
	DriftVariance  float64 `json:"drift_variance"`
	EffectMean     float64 `json:"effect_mean"`
	EffectVariance float64 `json:"effect_variance"`
	Memory         float64 `json:"memory"` // the most values that the series' variance rests on
}

// A series' past holds each channel in turn: these numbers, and then each filter.
const (
	PastCount    = iota // of the values so far
	PastTime            // of the last one
	PastValue           // the last one
	PastZeros           // the share of zeros among the recent ones
	PastNegative        // 1 if any was negative
	PastFilters
)

// A filter's past is these numbers, its states' means, and the upper triangle of their covariance, by rows. The
// states are the level, the slope, the transient, the drift and the regressors' coefficients.
const (
	FilterWeight   = iota // how many values the variance rests on; 0 until the filter has seen one
	FilterVariance        // the series' own
	FilterScore
	FilterRun      // how many wild values have come in a row; negative if they were low
	FilterCalm     // how many have been far nearer their forecasts than the variance suggests
	FilterWildness // a fading count of wild values
	FilterWildAge  // the steps since the last wild value
	FilterWildAge2 // and since the one before
	FilterStates
)
