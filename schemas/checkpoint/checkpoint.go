// Package checkpoint defines the file that holds a model. Its numbers are little-endian:
//
//	8 bytes   "CONDPCKP"
//	uint32    the format's version
//	uint32    the length of the header
//	JSON      the header, which lists the arrays by name and length
//	float32   the arrays, in that order
//	uint32    the CRC-32C of all the above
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
	"math"
	"slices"

	"condp/schemas/fault"
	"condp/schemas/internal/version"
	"condp/schemas/store"
)

// Extension ends the name of a checkpoint.
const Extension = ".ckpt"

const (
	magic   = "CONDPCKP"
	prelude = len(magic) + 8
)

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Header describes the arrays. The model owns the types of its fields, which
// must suit encoding/json; to [Read] them, set each to a pointer.
type Header struct {
	Settings any `json:"settings"`
	Summary  any `json:"summary"`
	Blocks   any `json:"blocks"`
	Progress any `json:"progress"`
}

type contents struct {
	Header
	Arrays []entry `json:"arrays"`
}

type entry struct {
	Name   string `json:"name"`
	Length int    `json:"length"`
}

// Write stores a header and named arrays. The same arguments give the same bytes.
func Write(ctx context.Context, path string, header Header, arrays map[string][]float32) error {
	list, values := contents{Header: header}, 0
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		list.Arrays = append(list.Arrays, entry{name, len(arrays[name])})
		values += len(arrays[name])
	}
	text, err := json.Marshal(list)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	file := append(make([]byte, 0, prelude+len(text)+4*values+4), magic...)
	file = order.AppendUint32(file, version.Checkpoint)
	file = order.AppendUint32(file, uint32(len(text)))
	file = append(file, text...)
	for _, array := range list.Arrays {
		for _, v := range arrays[array.Name] {
			file = order.AppendUint32(file, math.Float32bits(v))
		}
	}
	return store.WriteBytes(ctx, path, order.AppendUint32(file, crc32.Checksum(file, castagnoli)))
}

// Read fills what header's fields point to, and returns the arrays. It refuses
// a file that is damaged, or of a newer version.
func Read(ctx context.Context, path string, header Header) (map[string][]float32, error) {
	file, err := store.Read(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(file) < prelude+4 || !bytes.HasPrefix(file, []byte(magic)) {
		return nil, store.Damaged(path, errors.New("it does not start as a checkpoint does"))
	}
	if err := version.Check(int(order.Uint32(file[len(magic):])), version.Checkpoint); err != nil {
		return nil, fault.Inputf("%s %w", path, err)
	}
	body, sum := file[:len(file)-4], order.Uint32(file[len(file)-4:])
	if crc32.Checksum(body, castagnoli) != sum {
		return nil, store.Damaged(path, errors.New("its checksum does not match"))
	}
	arrays, err := decode(body[prelude:], int(order.Uint32(file[prelude-4:])), header)
	if err != nil {
		return nil, store.Damaged(path, err)
	}
	return arrays, nil
}

func decode(body []byte, headerLength int, header Header) (map[string][]float32, error) {
	if headerLength > len(body) {
		return nil, errors.New("its header is cut short")
	}
	list := contents{Header: header}
	if err := json.Unmarshal(body[:headerLength], &list); err != nil {
		return nil, err
	}
	body = body[headerLength:]
	arrays := make(map[string][]float32, len(list.Arrays))
	for _, array := range list.Arrays {
		if array.Length < 0 || array.Length > len(body)/4 {
			return nil, fmt.Errorf("its array %q is cut short", array.Name)
		}
		values := make([]float32, array.Length)
		for i := range values {
			values[i] = math.Float32frombits(order.Uint32(body[4*i:]))
		}
		arrays[array.Name], body = values, body[4*array.Length:]
	}
	return arrays, nil
}
