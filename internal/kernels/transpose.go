package kernels

// minTransposeBytes is the side of the assembly's smallest tile.
const minTransposeBytes = 16

// Transpose sets dst = srcᵀ. They must not overlap.
func Transpose[T Float](dst, src Matrix[T]) {
	rows, cols := src.Rows, src.Cols
	require(dst.Rows == cols && dst.Cols == rows, badShape)
	if rows == 0 || cols == 0 {
		return
	}
	require(spans(len(dst.Data), cols, rows, dst.Stride) && spans(len(src.Data), rows, cols, src.Stride), outOfRange)
	transpose(dst.Data, src.Data, rows, cols, dst.Stride, src.Stride)
}

// Flip is Transpose for a contiguous dst, and a contiguous src of rows × cols.
func Flip[T Float](dst, src []T, rows, cols int) {
	require(holds(min(len(dst), len(src)), rows, cols), outOfRange)
	if rows > 0 && cols > 0 {
		transpose(dst, src, rows, cols, rows, cols)
	}
}

func transpose[T Float](dst, src []T, rows, cols, dstStride, srcStride int) {
	switch size := sizeOf[T](); {
	case !avx() || min(rows, cols)*size < minTransposeBytes:
		transposePortable(dst, src, rows, cols, dstStride, srcStride)
	case size == 4:
		transpose32(as32(dst), as32(src), rows, cols, dstStride*size, srcStride*size)
	default:
		transpose64(as64(dst), as64(src), rows, cols, dstStride*size, srcStride*size)
	}
}

// transposePortable runs its inner loop along the longer side.
func transposePortable[T Float](dst, src []T, rows, cols, dstStride, srcStride int) {
	if rows <= cols {
		i := 0
		for ; i+2 <= rows; i += 2 {
			above, below := src[i*srcStride:][:cols], src[(i+1)*srcStride:][:cols]
			for j, v := range above {
				at := j*dstStride + i
				dst[at+1], dst[at] = below[j], v
			}
		}
		if i < rows {
			for j, v := range src[i*srcStride:][:cols] {
				dst[j*dstStride+i] = v
			}
		}
		return
	}
	for j := range cols {
		row := dst[j*dstStride:][:rows]
		for i := range row {
			row[i] = src[i*srcStride+j]
		}
	}
}
