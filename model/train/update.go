package train

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"condp/model"
)

// An Update is one shard's result of a round.
type Update struct {
	Shard int
	Step  int     // the steps that the shard has taken in all
	Loss  float64 // its mean training loss in the round; NaN if it measured none

	survey    model.Survey
	params    []float32 // the weights and then the codes; empty without steps
	optimiser []float32
	gaps      []float32 // how much of each environment the shard trained on
}

// updateHeader is the fixed part of an encoded Update. The arrays follow as raw
// memory: an update only passes between workers of one job, and can be large.
type updateHeader struct {
	Shard, Step       int64
	Loss              float64
	Training, HeldOut model.Tally
	Sums, List        int64
	Arrays            [3]int64
}

var errDamagedUpdate = errors.New("a shard's update is damaged")

func (u *Update) arrays() [3]*[]float32 { return [3]*[]float32{&u.params, &u.optimiser, &u.gaps} }

// MarshalBinary encodes u for another worker of the same job.
func (u Update) MarshalBinary() ([]byte, error) {
	h := updateHeader{
		Shard: int64(u.Shard), Step: int64(u.Step), Loss: u.Loss,
		Training: u.survey.Training, HeldOut: u.survey.HeldOut, Sums: int64(len(u.survey.Sums)), List: int64(len(u.survey.List)),
	}
	parts := [][]byte{nil, bytesOf(u.survey.Sums), bytesOf(u.survey.List)}
	for i, array := range u.arrays() {
		h.Arrays[i], parts = int64(len(*array)), append(parts, bytesOf(*array))
	}
	var err error
	parts[0], err = binary.Append(nil, binary.LittleEndian, h)
	return slices.Concat(parts...), err
}

// UnmarshalBinary decodes what MarshalBinary wrote.
func (u *Update) UnmarshalBinary(data []byte) error {
	var h updateHeader
	used, err := binary.Decode(data, binary.LittleEndian, &h)
	if err != nil || int64(len(data)-used) != 8*(h.Sums+h.List)+4*(h.Arrays[0]+h.Arrays[1]+h.Arrays[2]) {
		return errDamagedUpdate
	}
	*u = Update{Shard: int(h.Shard), Step: int(h.Step), Loss: h.Loss}
	u.survey = model.Survey{Training: h.Training, HeldOut: h.HeldOut, Sums: make([]float64, h.Sums), List: make([]float64, h.List)}
	used += copy(bytesOf(u.survey.Sums), data[used:])
	used += copy(bytesOf(u.survey.List), data[used:])
	for i, array := range u.arrays() {
		*array = make([]float32, h.Arrays[i])
		used += copy(bytesOf(*array), data[used:])
	}
	return nil
}

func bytesOf[T float32 | float64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
