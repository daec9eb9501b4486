package stored

// Series describes a model that forecasts each channel of each trajectory from its own past. It has no arrays and no code.
type Series struct {
	Channels []Bank `json:"channels"`
}

// A Bank is one channel's filters, whose forecasts are averaged.
type Bank struct {
	Step    float64  `json:"step"` // the unit of time
	Effects []Effect `json:"effects,omitempty"`
	// Profile, if it has Terms, is a cycle of so many slots. Each has a state of its own, which is taken to be independent of all others.
	Profile Effect   `json:"profile,omitzero"`
	Priors  []Prior  `json:"priors"`
	Filters []Filter `json:"filters"` // the first has no transform, and the others' scores are relative to its
	// A filter counts by Share·exp(Temper·score), and a score keeps the share Retention of itself at each value.
	Temper    float64 `json:"temper"`
	Retention float64 `json:"retention"`
	// A deviation is multiplied by BandFactor·h^BandPower, at h steps ahead, with h between 1 and BandReach.
	BandFactor float64 `json:"band_factor"`
	BandPower  float64 `json:"band_power"`
	BandReach  float64 `json:"band_reach"`

	Population Scale `json:"population"`         // the mean and the deviation of a series of which nothing is known
	Unsigned   bool  `json:"unsigned,omitempty"` // no training value was negative
	Floored    bool  `json:"floored,omitempty"`  // and they were whole numbers, or some were zero
}

// An Effect is some regressors. Those of a cycle are the first Terms of cos φ, sin φ, cos 2φ, … and those of an input are u and u² − 1.
type Effect struct {
	Kind     string    `json:"kind"`
	Terms    int       `json:"terms"`
	Period   float64   `json:"period,omitempty"` // in the data's unit; a typical one, if the calendar gives the phase
	Input    int       `json:"input,omitempty"`
	Scale    Scale     `json:"scale,omitzero"`     // of the input
	Holidays []Holiday `json:"holidays,omitempty"` // each has a regressor, which is 1 on its date
}

// A Holiday names a date in each year. With no Week, it is a Day of a Month, or with no Month, so many days after Easter
// Sunday. With one, Day is a weekday's number from Sunday, and Week counts those in the month. −1 is the last.
type Holiday struct {
	Month int `json:"month,omitempty"`
	Week  int `json:"week,omitempty"`
	Day   int `json:"day"`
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

// The kinds of effects that are neither cycles nor inputs.
const (
	Holidays    = "holidays"
	TradingDays = "trading_days" // how many Sundays, Mondays and so on a month has, less a seventh of its days in a common year
	Easter      = "easter"       // in March, the share of the fortnight around Easter that lies in it; in April, the negative of that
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
	// A slot of the profile starts with the variance Slot, and gains the share SlotWander of that in each cycle.
	// The share SlotNoise of its variance counts as noise. The rest is like its neighbours', and so passes for the transient.
	Slot       float64 `json:"slot,omitempty"`
	SlotWander float64 `json:"slot_wander,omitempty"`
	SlotNoise  float64 `json:"slot_noise,omitempty"`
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
	PastChanged         // 1 if any differed from the one before
	PastFilters
)

// A filter's past is these numbers, its states' means, the upper triangle of their covariance by rows, and the mean and
// the variance of each slot of the profile. The states are the level, the slope, the transient, the drift and the regressors' coefficients.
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
