package reader

import (
	"bytes"
	"encoding/gob"
	"encoding/json"

	"condp/schemas/input"
)

// splitRows is how many a split takes at least, if its file has more: enough to pay for opening the file.
const splitRows = 1 << 16

// A Split is what one worker reads: some row groups of a Parquet file, or all of any other.
// The splits depend on the files alone.
type Split struct {
	Part     int
	From, To int     // row groups; a To of 0 is the file's end
	Repeats  float64 // how many doses ADDL stands for in the splits before it
}

func (s Split) narrow(t *table) {
	if rows, ok := t.rows.(*parquetRows); ok {
		rows.narrow(s.From, s.To)
	}
}

// divide lists the splits, and numbers the columns for their surveys.
func (s *Source) divide() {
	s.Slots = map[string]int{}
	for i, p := range s.Parts {
		from, rows := 0, int64(0)
		for group, size := range p.Groups {
			if rows >= splitRows && p.Plate == nil { // whose first row is special
				s.Splits = append(s.Splits, Split{Part: i, From: from, To: group})
				from, rows = group, 0
			}
			rows += size * int64(s.Mapping.Grid.Points())
		}
		s.Splits = append(s.Splits, Split{Part: i, From: from})
		for _, c := range p.Columns {
			if _, ok := s.Slots[fold(c.Name)]; !ok {
				s.Slots[fold(c.Name)] = len(s.Slots)
			}
		}
	}
}

// An encodedSource repeats in JSON the fields that may point to a zero, which gob would make nil.
type encodedSource struct {
	Source   *Source
	Pointers []byte
}

func (s *Source) pointers() any {
	return &struct {
		GivenCalendar, Calendar *input.Calendar
		GivenSettled, Settled   *input.Settled
	}{&s.Given.Calendar, &s.Mapping.Calendar, &s.Given.Settled, &s.Mapping.Settled}
}

// Encode returns all that another process needs to survey or read the splits.
func (s *Source) Encode() ([]byte, error) {
	pointers, err := json.Marshal(s.pointers())
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(encodedSource{s, pointers})
	return encoded.Bytes(), err
}

// Decode undoes [Source.Encode], in a process that reaches the files through open.
func Decode(encoded []byte, open FileOpener) (*Source, error) {
	e := encodedSource{Source: &Source{open: open}}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&e); err != nil {
		return nil, err
	}
	return e.Source, json.Unmarshal(e.Pointers, e.Source.pointers())
}
