package table

// Candidate is a row of candidates: a form that a model tried while it sized itself.
type Candidate struct {
	Cell
	Terms    string   `parquet:"terms"`            // the family of the field's terms
	Hidden   int64    `parquet:"hidden"`           // the number of hidden states
	Wiring   string   `parquet:"wiring"`           // how those started out; empty if there are none
	CodeSize int64    `parquet:"code_size"`        // the length of its code
	Weights  int64    `parquet:"weights"`          // the number in its field
	Freedom  *float64 `parquet:"freedom,optional"` // how many weights and covariate effects the data determine, and not their priors
	Error    *float64 `parquet:"error,optional"`   // the ranked probability score on held-out data, in standard deviations of the channels
	Share    float64  `parquet:"share"`            // in the forecasts; zero if it was not chosen
}
