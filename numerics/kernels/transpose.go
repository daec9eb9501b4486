package kernels

// minTransposeBytes is the side of the assembly's smallest tile.
const minTransposeBytes = 16

// Transpose sets dst = srcᵀ. They must not overlap.
func Transpose[T Float](dst, src Matrix[T]) {
	rows, cols, size := src.Rows, src.Cols, sizeOf[T]()
	require(dst.Rows == cols && dst.Cols == rows, badShape)
	if rows == 0 || cols == 0 {
		return
	}
	require(spans(len(dst.Data), cols, rows, dst.Stride) && spans(len(src.Data), rows, cols, src.Stride), outOfRange)
	switch {
	case !avx() || min(rows, cols)*size < minTransposeBytes:
		transposePortable(dst.Data, src.Data, rows, cols, dst.Stride, src.Stride)
	case size == 4:
		transpose32(as32(dst.Data), as32(src.Data), rows, cols, dst.Stride*size, src.Stride*size)
	default:
		transpose64(as64(dst.Data), as64(src.Data), rows, cols, dst.Stride*size, src.Stride*size)
	}
}

// transposePortable runs its inner loop along the longer side.
func transposePortable[T Float](dst, src []T, rows, cols, dstStride, srcStride int) {
	if rows <= cols {
		for i := range rows {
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
