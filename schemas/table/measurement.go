package table

// Measurement is a row of the long form: one value of one channel. A dose, an
// input and a covariate are rows too, under their own names.
type Measurement struct {
	Env     string   `parquet:"env,dict"`
	Traj    string   `parquet:"traj,dict"` // may be empty, if the environment has one trajectory
	Time    float64  `parquet:"time"`
	Channel string   `parquet:"channel,dict"`
	Value   *float64 `parquet:"value,optional"` // nil asks for a forecast at this time
}
