package flat

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
)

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

func bytesOf(packed []float32) []byte {
	bytes := make([]byte, 0, 2*len(packed))
	for _, v := range packed {
		bytes = binary.LittleEndian.AppendUint16(bytes, uint16(v))
	}
	return bytes
}

// Unpack undoes Pack, into pointers and slices of the right lengths.
func Unpack(packed []float32, parts ...any) {
	bytes := bytesOf(packed)
	for _, part := range parts {
		used, err := binary.Decode(bytes, binary.LittleEndian, part)
		if err != nil {
			panic(err) // a checkpoint's shapes have been checked against the model's
		}
		bytes = bytes[used:]
	}
}

// Encode holds any value exactly, as Pack does. Only the same build can be trusted to decode it, so it is for a training's own notes.
func Encode(v any) []float32 {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(v); err != nil {
		panic(err) // for a type that gob cannot hold
	}
	return Pack(encoded.Bytes())
}

// Decode undoes Encode, and returns what follows the value too.
func Decode[T any](packed []float32) (v T, rest []float32) {
	r := bytes.NewReader(bytesOf(packed))
	if err := gob.NewDecoder(r).Decode(&v); err != nil {
		panic(err) // a checkpoint has a checksum
	}
	return v, packed[len(packed)-r.Len()/2:]
}

// Float64s undoes the Pack of nothing but float64 values.
func Float64s(packed []float32) []float64 {
	values := make([]float64, len(packed)/Pieces)
	Unpack(packed, values)
	return values
}
