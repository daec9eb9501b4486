package v1

import "condp/model"

// A reader takes numbers in turn. Once they run short it gives none, and its end is an error.
type reader struct {
	left  []float64
	short bool
}

func (r *reader) next(n int) []float64 {
	if r.short || n < 0 || n > len(r.left) {
		r.short = true
		return nil
	}
	taken := r.left[:n:n]
	r.left = r.left[n:]
	return taken
}

func (r *reader) number() float64 {
	if taken := r.next(1); taken != nil {
		return taken[0]
	}
	return 0
}

func (r *reader) matrix(rows, cols int) model.Array {
	return model.Array{Rows: rows, Cols: cols, Float64: r.next(rows * cols)}
}

// end reports whether exactly all the numbers were taken.
func (r *reader) end() error {
	if r.short || len(r.left) > 0 {
		return errLength
	}
	return nil
}
