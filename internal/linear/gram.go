package linear

import "condp/internal/kernels"

const (
	// gramDepth bounds the length of a float32 sum, and so its rounding error.
	gramDepth = 512
	// gramWidth is the width of the widest float32 register tile.
	gramWidth = 64
)

// Scratch is AddGram's working memory. The zero value is ready to use, and
// grows as needed. It serves one goroutine at a time.
type Scratch struct{ panel, product []float32 }

// AddGram adds j·jᵀ to the lower triangle of the row-major P × P matrix dst,
// where j has P rows. The part of dst above the diagonal is unspecified.
//
// Products are summed in float32 over at most 512 columns, and those sums are
// added in float64.
func AddGram(dst []float64, j kernels.Matrix[float32], scratch *Scratch) {
	p := j.Rows
	checkSquare(dst, p)
	grow(&scratch.panel, min(j.Cols, gramDepth)*min(p, gramWidth))
	grow(&scratch.product, p*min(p, gramWidth))
	for from := 0; from < j.Cols; from += gramDepth {
		depth := min(gramDepth, j.Cols-from)
		for col := 0; col < p; col += gramWidth {
			width := min(gramWidth, p-col)
			panel := kernels.Dense(scratch.panel, depth, width)
			product := kernels.Dense(scratch.product, p-col, width)
			kernels.Transpose(panel, j.Block(col, from, width, depth))
			kernels.MatMul(product, j.Block(col, from, p-col, depth), panel, kernels.Set)
			for i := range product.Rows {
				sums := product.Row(i)[:min(i+1, width)]
				row := dst[(col+i)*p+col:][:len(sums)]
				for k, v := range sums {
					row[k] += float64(v)
				}
			}
		}
	}
}

func grow(buffer *[]float32, n int) {
	if len(*buffer) < n {
		*buffer = make([]float32, n)
	}
}
