package sindy

// Without returns an optimiser that never chooses the marked columns.
func Without(o Optimiser, marked []bool) Optimiser { return without{o, marked} }

type without struct {
	Optimiser
	marked []bool
}

func (w without) Solve(columns, targets [][]float64) [][]float64 {
	left := make([][]float64, len(columns))
	for j, column := range columns {
		if left[j] = column; w.marked[j] {
			left[j] = make([]float64, len(column))
		}
	}
	return w.Optimiser.Solve(left, targets)
}
