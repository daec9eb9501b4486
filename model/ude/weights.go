package ude

import (
	"encoding/binary"

	"condp/model"
)

// pieces is how many of the trainer's float32 values hold one float64.
const pieces = 4

// pack stores values of fixed sizes exactly, as 16 bits in each float32.
func pack(parts ...any) []float32 {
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

// unpack undoes pack, into pointers and slices of the right lengths.
func unpack(packed []float32, parts ...any) {
	bytes := make([]byte, 0, 2*len(packed))
	for _, v := range packed {
		bytes = binary.LittleEndian.AppendUint16(bytes, uint16(v))
	}
	for _, part := range parts {
		used, err := binary.Decode(bytes, binary.LittleEndian, part)
		if err != nil {
			panic(err) // a checkpoint's blocks have been checked against ours
		}
		bytes = bytes[used:]
	}
}

// trained is what a finished fit leaves.
type trained struct {
	belief
	factor gram // of the global unknowns' precision
}

func (m *ude) newTrained() *trained {
	return &trained{m.newBelief(make([]float64, m.globals)), newGram(m.globals)}
}

func (t *trained) parts() []any { return append(t.belief.parts(), t.factor.data) }

func (m *ude) unpackTrained(weights []float32) *trained {
	t := m.newTrained()
	unpack(weights, t.parts()...)
	return t
}

func (m *ude) finish(p point) *trained {
	t := &trained{p.belief.clone(), p.normal.clone()}
	if t.factor.eliminate(m.globals); p.Pooled {
		m.openSpreads(&t.belief, 1)
	}
	return t
}

func (m *ude) Blocks() (blocks []model.Block) {
	add := func(name string, size int) {
		if size > 0 {
			blocks = append(blocks, model.Block{Name: name, Rows: size, Cols: pieces})
		}
	}
	add("parameters", len(m.order))
	add("networks", m.globals-len(m.order))
	add("spreads", m.own)
	add("variances", len(m.Channels))
	add("drift", 1)
	add("decay", 1)
	add("precision", gramSize(m.globals))
	return blocks
}
