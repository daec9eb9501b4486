package table

// Candidate is a row of candidates: a form that a model tried while it sized itself.
type Candidate struct {
	Cell
	Terms    string   `parquet:"terms"`
	Hidden   int64    `parquet:"hidden"`
	Wiring   string   `parquet:"wiring"`
	CodeSize int64    `parquet:"code_size"`
	Weights  int64    `parquet:"weights"`
	Freedom  *float64 `parquet:"freedom,optional"`
	Error    *float64 `parquet:"error,optional"`
	Share    float64  `parquet:"share"`
}
