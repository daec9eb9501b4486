package table

import "time"

// HeldOut is a row of a validation's forecasts: a withheld measurement, and what was made of it.
type HeldOut struct {
	Cell
	Row
	Value     float64  `parquet:"value"` // NaN if it is censored
	LastValue float64  `parquet:"last_value"`
	MeanCurve float64  `parquet:"mean_curve"`
	Seasonal  *float64 `parquet:"seasonal,optional"` // null if there is no season
	Step      *int64   `parquet:"step,optional"`     // after the origin of a backtest
	// Below or Above has the limit of a censored value.
	Below *float64 `parquet:"below,optional"`
	Above *float64 `parquet:"above,optional"`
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
	// Wins counts the environments in which the model beat the Rival.
	Wins      int64    `parquet:"wins"`
	Level     float64  `parquet:"level"`
	Coverage  *float64 `parquet:"coverage,optional"`
	BandWidth *float64 `parquet:"band_width,optional"`
	Verdict   string   `parquet:"verdict"`

	Season       *float64 `parquet:"season,optional"` // its length in time
	SeasonalRMSE *float64 `parquet:"rmse_seasonal,optional"`
	MASE         *float64 `parquet:"mase,optional"`
	// Rival is the naive forecast that is hardest to beat, and Ratio the model's error over its, with each environment on its own scale.
	Rival *string  `parquet:"rival,optional"`
	Ratio *float64 `parquet:"ratio,optional"`
	// Censored counts the points that are. Their errors are distances to their ranges.
	Censored *int64 `parquet:"censored,optional"`
}

// Backtest is a row of backtest: the errors on one channel, so many steps after one origin.
type Backtest struct {
	Cell
	Origin        float64  `parquet:"origin"`
	Step          int64    `parquet:"step"`
	Channel       string   `parquet:"channel,dict"`
	Points        int64    `parquet:"points"` // at which the model did not fail
	RMSE          *float64 `parquet:"rmse,optional"`
	LastValueRMSE *float64 `parquet:"rmse_last_value,optional"`
	SeasonalRMSE  *float64 `parquet:"rmse_seasonal,optional"`
	MASE          *float64 `parquet:"mase,optional"`
	Coverage      *float64 `parquet:"coverage,optional"`
	// The origin as an instant, if the times are dates, and as days since 1970 if those are whole.
	Timestamp *time.Time `parquet:"timestamp,optional,timestamp(microsecond)"`
	Date      *int32     `parquet:"date,optional,date"`
}

// Hindcast is a row of hindcasts: a forecast of the data that a run was given, from
// the first half of their trajectory.
type Hindcast struct {
	Cell
	Row
	Value *float64 `parquet:"value,optional"` // null between measurements, and if it is censored
	Given bool     `parquet:"given"`          // the time is in the first half
	// Below or Above has the limit of a censored value.
	Below *float64 `parquet:"below,optional"`
	Above *float64 `parquet:"above,optional"`
}
