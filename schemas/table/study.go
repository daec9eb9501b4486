package table

// Summary is a row of summary: one cell's result on one task, at one place in a
// study. A cell that failed has one row, with an error and no task.
type Summary struct {
	Cell
	Sweep        *string  `parquet:"sweep,optional,dict"`
	Vary         *string  `parquet:"vary,optional,dict"`
	Value        *float64 `parquet:"value,optional"`
	Task         *string  `parquet:"task,optional,dict"`
	Environments int64    `parquet:"environments"`
	Errors
	// EquationError is the sum of an environment's absolute errors in the
	// discovered coefficients, averaged over the environments.
	EquationError *float64 `parquet:"equation_error,optional"`
	Dataset       *string  `parquet:"dataset,optional,dict"`
	Checkpoint    *string  `parquet:"checkpoint,optional,dict"`
	Seconds       *float64 `parquet:"seconds,optional"` // of training, summed over the shards
	Error         *string  `parquet:"error,optional"`
}

// Rate is a row of rates: the outcome of a short training at one learning rate.
type Rate struct {
	Cell
	Rate           float64  `parquet:"rate"`
	ValidationLoss *float64 `parquet:"validation_loss,optional"` // null if it diverged
	Chosen         bool     `parquet:"chosen"`
}

// Projection is a row of projections: a code or a control on a t-SNE map.
type Projection struct {
	Cell
	Env  string  `parquet:"env,dict"`
	Traj *string `parquet:"traj,optional,dict"` // null for a code
	Kind string  `parquet:"kind,dict"`
	X    float64 `parquet:"x"`
	Y    float64 `parquet:"y"`
}

// Predictability is a row of predictability: how well the codes, or the
// controls, of new environments tell one true parameter.
type Predictability struct {
	Cell
	Kind         string  `parquet:"kind,dict"`
	Name         string  `parquet:"name,dict"`
	R2           float64 `parquet:"r2"` // on environments that the regression did not see
	Environments int64   `parquet:"environments"`
}
