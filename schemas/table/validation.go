package table

// The verdicts on a channel.
const (
	Better  = "better"  // than both naive forecasts, clearly
	Unclear = "unclear" // the lead is small, or rests on little
	Worse   = "worse"   // than a naive forecast, or failing too often
)

// HeldOut is a row of a validation's forecasts: a withheld measurement, and what was made of it.
type HeldOut struct {
	Cell
	Row
	Value     float64 `parquet:"value"`
	LastValue float64 `parquet:"last_value"`
	MeanCurve float64 `parquet:"mean_curve"`
}

// Validation is a row of validation: the errors on one channel, over all the
// folds. The means are over the points that did not fail, and null if all did.
type Validation struct {
	Cell
	Channel       string   `parquet:"channel"`
	Environments  int64    `parquet:"environments"`
	Points        int64    `parquet:"points"`
	Failed        int64    `parquet:"failed"`
	RMSE          *float64 `parquet:"rmse,optional"`
	LastValueRMSE *float64 `parquet:"rmse_last_value,optional"`
	MeanCurveRMSE *float64 `parquet:"rmse_mean_curve,optional"`
	// Wins counts the environments in which the model beat the naive forecast that is better overall.
	Wins      int64    `parquet:"wins"`
	Level     float64  `parquet:"level"`
	Coverage  *float64 `parquet:"coverage,optional"`
	BandWidth *float64 `parquet:"band_width,optional"`
	Verdict   string   `parquet:"verdict"`
}

// Hindcast is a row of hindcasts: a forecast of the data that a run was given, from
// the first half of their trajectory.
type Hindcast struct {
	Cell
	Row
	Value *float64 `parquet:"value,optional"` // null between measurements
	Given bool     `parquet:"given"`          // the time is in the first half
}
