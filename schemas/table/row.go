package table

// A Row is the forecast of one value, in any table of forecasts. Its numbers are null if it failed.
type Row struct {
	Task    string   `parquet:"task,dict"`
	Env     string   `parquet:"env,dict"`
	Traj    string   `parquet:"traj,dict"`
	Time    float64  `parquet:"time"`
	Channel string   `parquet:"channel,dict"`
	Mean    *float64 `parquet:"mean,optional"`
	SD      *float64 `parquet:"sd,optional"`
	SDState *float64 `parquet:"sd_state,optional"`
	Lower   *float64 `parquet:"lower,optional"`
	Upper   *float64 `parquet:"upper,optional"`
	Status  string   `parquet:"status,dict"` // "ok", "extrapolated" or "failed"
	IX      *int32   `parquet:"ix,optional"` // the point on the grid, if the state is a field
	IY      *int32   `parquet:"iy,optional"`
}
