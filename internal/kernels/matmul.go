package kernels

// Mode modifies a matrix product.
type Mode uint8

// The modes combine with |.
const (
	Set        Mode = 0 // c = a·b
	Accumulate Mode = 1 // c += a·b
	TransposeA Mode = 2 // aᵀ stands for a
)

// A large product is cut into blocks whose part of a, and a panel of b, stay in
// the second-level cache.
const (
	blockDepth = 512
	blockRows  = 96 // a multiple of every tile's height
)

// MatMul computes c = a·b, as modified by mode. c must not overlap a or b. Each
// element is summed in the order of b's rows, starting from zero or from c.
func MatMul[T Float](c, a, b Matrix[T], mode Mode) {
	rows, depth, rowStep, depthStep := a.Rows, a.Cols, a.Stride, 1
	if mode&TransposeA != 0 {
		rows, depth, rowStep, depthStep = depth, rows, depthStep, rowStep
	}
	require(rows == c.Rows && depth == b.Rows && b.Cols == c.Cols, badShape)
	if rows == 0 || c.Cols == 0 {
		return
	}
	require(spans(len(c.Data), rows, c.Cols, c.Stride), outOfRange)
	require(depth == 0 ||
		spans(len(a.Data), a.Rows, a.Cols, a.Stride) && spans(len(b.Data), depth, b.Cols, b.Stride), outOfRange)
	accumulate := mode&Accumulate != 0
	switch size := sizeOf[T](); {
	case active == portable || depth == 0:
		matMulPortable(c, a.Data, rowStep, depthStep, b, accumulate)
	case rows > blockRows || depth > blockDepth:
		matMulBlocks(c, a, b, mode)
	case size == 4:
		matMul32(as32(c.Data), as32(a.Data), as32(b.Data), nil, rows, depth,
			c.Cols*size, c.Stride*size, rowStep*size, depthStep*size, b.Stride*size, address(b.Data), 0, accumulate)
	default:
		matMul64(as64(c.Data), as64(a.Data), as64(b.Data), nil, rows, depth,
			c.Cols*size, c.Stride*size, rowStep*size, depthStep*size, b.Stride*size, address(b.Data), 0, accumulate)
	}
}

// Affine is MatMul for a contiguous rows × cols matrix c, and contiguous factors of
// the given depth. It costs less to call. Unless bias is nil, the sum in row i starts
// from bias[i], whatever the mode.
func Affine[T Float](c, a, b, bias []T, rows, depth, cols int, mode Mode) {
	AffineFetching(c, a, b, bias, rows, depth, cols, mode, nil)
}

// AffineFetching is Affine, and advances a stream meanwhile unless that is nil.
func AffineFetching[T Float](c, a, b, bias []T, rows, depth, cols int, mode Mode, s *Stream) {
	require(holds(len(c), rows, cols) && holds(len(a), rows, depth) && holds(len(b), depth, cols) &&
		(bias == nil || len(bias) >= rows), outOfRange)
	size := sizeOf[T]()
	row, aRow, aDepth := cols*size, depth*size, size
	if mode&TransposeA != 0 {
		aRow, aDepth = size, rows*size
	}
	ahead, step := address(b), 0
	if s != nil {
		ahead, step = s.advance(rows*depth, row)
	}
	switch {
	case active == portable || min(rows, depth, cols) == 0 || rows > blockRows || depth > blockDepth:
		if bias != nil {
			FillRows(c, bias[:rows], cols)
			mode |= Accumulate
		}
		left := Dense(a, rows, depth)
		if mode&TransposeA != 0 {
			left = Dense(a, depth, rows)
		}
		MatMul(Dense(c, rows, cols), left, Dense(b, depth, cols), mode)
	case size == 4:
		matMul32(as32(c), as32(a), as32(b), as32(bias), rows, depth, row, row, aRow, aDepth, row, ahead, step, mode&Accumulate != 0)
	default:
		matMul64(as64(c), as64(a), as64(b), as64(bias), rows, depth, row, row, aRow, aDepth, row, ahead, step, mode&Accumulate != 0)
	}
}

func matMulBlocks[T Float](c, a, b Matrix[T], mode Mode) {
	for k := 0; k < b.Rows; k += blockDepth {
		for i := 0; i < c.Rows; i += blockRows {
			rows, depth := min(blockRows, c.Rows-i), min(blockDepth, b.Rows-k)
			var part Matrix[T]
			if mode&TransposeA != 0 {
				part = a.Block(k, i, depth, rows)
			} else {
				part = a.Block(i, k, rows, depth)
			}
			MatMul(c.Block(i, 0, rows, c.Cols), part, b.Block(k, 0, depth, b.Cols), mode)
		}
		mode |= Accumulate
	}
}

// matMulPortable takes four rows of b at a time, to load and store c less often.
func matMulPortable[T Float](c Matrix[T], a []T, rowStep, depthStep int, b Matrix[T], accumulate bool) {
	for i := range c.Rows {
		row := c.Row(i)
		if !accumulate {
			clear(row)
		}
		k, at := 0, i*rowStep
		for ; k+4 <= b.Rows; k, at = k+4, at+4*depthStep {
			a0, a1, a2, a3 := a[at], a[at+depthStep], a[at+2*depthStep], a[at+3*depthStep]
			b0, b1 := b.Row(k)[:len(row)], b.Row(k + 1)[:len(row)]
			b2, b3 := b.Row(k + 2)[:len(row)], b.Row(k + 3)[:len(row)]
			for j, sum := range row {
				sum += a0 * b0[j]
				sum += a1 * b1[j]
				sum += a2 * b2[j]
				sum += a3 * b3[j]
				row[j] = sum
			}
		}
		for ; k < b.Rows; k, at = k+1, at+depthStep {
			AddScaled(row, a[at], b.Row(k))
		}
	}
}
