package gather

import (
	"encoding/binary"
	"math"
	"slices"

	"condp/internal/reader"
)

// Pack appends a row, but for its environment's name, to some others of that environment. Packed rows can be
// joined end to end in any order. Missing values take no room, as a row of the long form has little else.
func Pack(packed []byte, row reader.Row) []byte {
	for _, text := range []string{row.Traj, row.Label} {
		packed = append(binary.AppendUvarint(packed, uint64(len(text))), text...)
	}
	for _, n := range []int{row.Part, row.Number, len(row.Values), len(row.Drivers)} {
		packed = binary.AppendUvarint(packed, uint64(n))
	}
	if row.Time == 0 {
		row.Time = 0 // -0 would tie with 0 in the sort, yet differ in its bits
	}
	packed = appendNumber(packed, row.Time)
	for _, numbers := range [][]float64{row.Values, row.Drivers} {
		last := -1
		for i, v := range numbers {
			if isKnown(v) {
				packed, last = appendNumber(binary.AppendUvarint(packed, uint64(i-last)), v), i
			}
		}
		packed = append(packed, 0)
	}
	return packed
}

func appendNumber(b []byte, v float64) []byte {
	return binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
}

// An unpacker holds the packed rows that are yet to be read.
type unpacker []byte

// next reads one into row, whose slices it reuses. Every NaN comes out with the same bits, whatever its format gave it.
func (u *unpacker) next(row *reader.Row) {
	u.text(&row.Traj)
	u.text(&row.Label)
	row.Part, row.Number = u.count(), u.count()
	values, drivers := u.count(), u.count()
	row.Time = u.number()
	row.Values, row.Drivers = u.numbers(row.Values, values), u.numbers(row.Drivers, drivers)
}

func (u *unpacker) count() int {
	n, length := binary.Uvarint(*u)
	*u = (*u)[length:]
	return int(n)
}

func (u *unpacker) text(into *string) {
	length := u.count()
	if text := (*u)[:length]; *into != string(text) { // Neighbours mostly share one.
		*into = string(text)
	}
	*u = (*u)[length:]
}

func (u *unpacker) number() float64 {
	v := math.Float64frombits(binary.LittleEndian.Uint64(*u))
	*u = (*u)[8:]
	return v
}

func (u *unpacker) numbers(into []float64, n int) []float64 {
	into = slices.Grow(into[:0], n)[:n]
	for i := range into {
		into[i] = math.NaN()
	}
	for i, step := -1, u.count(); step > 0; step = u.count() {
		i += step
		into[i] = u.number()
	}
	return into
}
