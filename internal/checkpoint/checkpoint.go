// Package checkpoint reads and writes the file that holds a model.
package checkpoint

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"condp/internal/store"
	"condp/internal/version"
	"condp/schemas/fault"
)

const (
	magic   = "CONDPCKP"
	prelude = len(magic) + 8
)

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// A Header describes the arrays of a checkpoint, the file that holds a model. That file is little-endian:
//
//	8 bytes   "CONDPCKP"
//	uint32    the format's version
//	uint32    the length of the header
//	JSON      the header, which gives each array's name, type and shape
//	          the arrays, in that order
//	uint32    the CRC-32C of all the above
//
// The model owns the types of the fields, which must suit encoding/json. To read them, set each to a pointer.
type Header struct {
	Settings    any `json:"settings"`
	Summary     any `json:"summary"`
	Description any `json:"description,omitempty"`
	Blocks      any `json:"blocks,omitempty"`
	Progress    any `json:"progress"`
}

// An Array is a matrix, by rows. It is of float32 unless it has Float64.
type Array struct {
	Rows, Cols int
	Float32    []float32
	Float64    []float64
}

type contents struct {
	Header
	Arrays []entry `json:"arrays"`
}

type entry struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Rows int    `json:"rows"`
	Cols int    `json:"cols"`
	// Length is all that version 1 gives of an array beside its name. Its type is float32.
	Length int `json:"length,omitempty"`
}

const single, double = "float32", "float64"

// Write stores a header and named arrays. The same arguments give the same bytes.
func Write(ctx context.Context, path string, header Header, arrays map[string]Array) error {
	list, size := contents{Header: header}, 0
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		a := arrays[name]
		e := entry{Name: name, Type: single, Rows: a.Rows, Cols: a.Cols}
		if a.Float64 != nil {
			e.Type = double
		}
		list.Arrays, size = append(list.Arrays, e), size+4*len(a.Float32)+8*len(a.Float64)
	}
	text, err := json.Marshal(list)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	file := append(make([]byte, 0, prelude+len(text)+size+4), magic...)
	file = order.AppendUint32(file, version.Checkpoint)
	file = order.AppendUint32(file, uint32(len(text)))
	file = append(file, text...)
	for _, e := range list.Arrays {
		if file, err = binary.Append(file, order, arrays[e.Name].values()); err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
	}
	return store.WriteBytes(ctx, path, order.AppendUint32(file, crc32.Checksum(file, castagnoli)))
}

func (a Array) values() any {
	if a.Float64 != nil {
		return a.Float64
	}
	return a.Float32
}

// Read fills what header's fields point to, and returns the arrays and the version of the
// file's format. It refuses a file that is damaged, or of a newer version.
func Read(ctx context.Context, path string, header Header) (arrays map[string]Array, format int, err error) {
	file, err := store.Read(ctx, path)
	if err != nil {
		return nil, 0, err
	}
	if len(file) < prelude+4 || !bytes.HasPrefix(file, []byte(magic)) {
		return nil, 0, store.Damaged(path, errors.New("it does not start as a checkpoint does"))
	}
	format = int(order.Uint32(file[len(magic):]))
	if err := version.Check(format, version.Checkpoint); err != nil {
		return nil, 0, fault.Inputf("%s %w", path, err)
	}
	body, sum := file[:len(file)-4], order.Uint32(file[len(file)-4:])
	if crc32.Checksum(body, castagnoli) != sum {
		return nil, 0, store.Damaged(path, errors.New("its checksum does not match"))
	}
	if arrays, err = decode(body[prelude:], int(order.Uint32(file[prelude-4:])), format, header); err != nil {
		return nil, 0, store.Damaged(path, err)
	}
	return arrays, format, nil
}

func decode(body []byte, headerLength, format int, header Header) (map[string]Array, error) {
	if headerLength > len(body) {
		return nil, errors.New("its header is cut short")
	}
	list := contents{Header: header}
	if err := json.Unmarshal(body[:headerLength], &list); err != nil {
		return nil, err
	}
	body = body[headerLength:]
	arrays := make(map[string]Array, len(list.Arrays))
	for _, e := range list.Arrays {
		if format == 1 {
			e.Type, e.Rows, e.Cols = single, e.Length, 1
		}
		a, err := e.allocate(len(body))
		if err != nil {
			return nil, err
		}
		used, err := binary.Decode(body, order, a.values())
		if err != nil {
			return nil, fmt.Errorf("its array %q is cut short", e.Name)
		}
		arrays[e.Name], body = a, body[used:]
	}
	return arrays, nil
}

// allocate returns e's array of zeros, unless that has more values than the bytes that are left.
func (e entry) allocate(left int) (Array, error) {
	a := Array{Rows: e.Rows, Cols: e.Cols}
	switch {
	case e.Rows < 0 || e.Cols < 0 || e.Cols > 0 && e.Rows > left/e.Cols:
		return a, fmt.Errorf("its array %q is cut short", e.Name)
	case e.Type == single:
		a.Float32 = make([]float32, e.Rows*e.Cols)
	case e.Type == double:
		a.Float64 = make([]float64, e.Rows*e.Cols)
	default:
		return a, fmt.Errorf("its array %q has the unknown type %q", e.Name, e.Type)
	}
	return a, nil
}
