package flat

import "encoding/binary"

// Pieces is how many of the trainer's float32 values hold one float64.
const Pieces = 4

// Pack holds values of fixed sizes exactly, as 16 bits in each float32.
func Pack(parts ...any) []float32 {
	var bytes []byte
	for _, part := range parts {
		var err error
		if bytes, err = binary.Append(bytes, binary.LittleEndian, part); err != nil {
			panic(err)
		}
	}
	packed := make([]float32, (len(bytes)+1)/2)
	for i, b := range bytes {
		packed[i/2] += float32(int(b) << (i % 2 * 8))
	}
	return packed
}

// Unpack undoes Pack, into pointers and slices of the right lengths.
func Unpack(packed []float32, parts ...any) {
	bytes := make([]byte, 0, 2*len(packed))
	for _, v := range packed {
		bytes = binary.LittleEndian.AppendUint16(bytes, uint16(v))
	}
	for _, part := range parts {
		used, err := binary.Decode(bytes, binary.LittleEndian, part)
		if err != nil {
			panic(err) // a checkpoint's shapes have been checked against the model's
		}
		bytes = bytes[used:]
	}
}

// Float64s undoes the Pack of nothing but float64 values.
func Float64s(packed []float32) []float64 {
	values := make([]float64, len(packed)/Pieces)
	Unpack(packed, values)
	return values
}
