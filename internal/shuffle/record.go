// Package shuffle brings the records of each environment together, and cuts the environments into
// parts. The results depend on the records alone, and not on the runner or its bundles.
//
// A cluster does both with GroupByKey. The direct runner would hold that in memory, so there the
// same transforms sort on disk instead.
package shuffle

import (
	"encoding/binary"
	"slices"
	"strings"
)

// A Record is some or all of an environment's rows, in any form whose pieces can be joined end to end.
type Record struct {
	Name string
	Size int // what it counts for in a part
	Data []byte
}

func (r *Record) join(other Record) {
	r.Size, r.Data = r.Size+other.Size, append(r.Data, other.Data...)
}

// encode returns r as it crosses a shuffle. A row would not do: Go sends a nil slice as a null though its
// schema allows none, and Flink then misreads the elements that follow.
func (r Record) encode() []byte {
	head := binary.AppendUvarint(binary.AppendUvarint(nil, uint64(r.Size)), uint64(len(r.Name)))
	return slices.Concat(head, []byte(r.Name), r.Data)
}

func decode(encoded []byte) Record {
	size, n := binary.Uvarint(encoded)
	length, m := binary.Uvarint(encoded[n:])
	rest := encoded[n+m:]
	return Record{string(rest[:length]), int(size), rest[length:]}
}

func byName(a, b Record) int { return strings.Compare(a.Name, b.Name) }

// A Joiner joins records by name in memory. The zero value is empty.
type Joiner struct {
	records []Record
	index   map[string]int
	bytes   int
}

// Add takes a record, and keeps none of its data's memory.
func (j *Joiner) Add(r Record) {
	i, known := j.index[r.Name]
	if !known {
		if j.index == nil {
			j.index = map[string]int{}
		}
		const overhead = 128 // of a record and its entry in the index, with slack for their growth
		i = len(j.records)
		j.index[r.Name], j.records, j.bytes = i, append(j.records, Record{Name: r.Name}), j.bytes+overhead+len(r.Name)
	}
	before := cap(j.records[i].Data)
	j.records[i].join(r)
	j.bytes += cap(j.records[i].Data) - before
}

// Bytes returns roughly how much memory j holds.
func (j *Joiner) Bytes() int { return j.bytes }

// Drain empties j, and returns its records sorted by name.
func (j *Joiner) Drain() []Record {
	records := j.records
	*j = Joiner{}
	slices.SortFunc(records, byName)
	return records
}
