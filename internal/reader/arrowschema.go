package reader

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/samber/lo"
)

// Arrow's library allocates by a schema's lengths unchecked, and fails on all of
// a schema for one type that is newer than it. So the flatbuffer is read here first.

// Where Arrow's File.fbs, Message.fbs and Schema.fbs put these members in a table's vtable.
const (
	messageHeader     = 8
	messageBodyLength = 10
	footerSchema      = 6
	schemaFields      = 6
	schemaMetadata    = 8
	fieldName         = 4
	fieldTypeID       = 8
	fieldType         = 10
	fieldChildren     = 14
	fieldMetadata     = 16
	decimalBitWidth   = 8
	durationUnit      = 4
	timestampZone     = 6
)

// Members of the union Type in Schema.fbs.
const (
	decimalType   = 7
	timestampType = 10
	durationType  = 18
	lastKnownType = 26
)

var errSchema = errors.New("the schema is damaged")

// arrowColumn is what the library cannot be relied on to say of a column.
type arrowColumn struct {
	name    string
	tick    time.Duration // of a duration
	zone    string        // of a timestamp
	unknown string        // a type in it that the library does not know
}

// arrowColumns reads the schema that is a member of a flatbuffer's root.
func arrowColumns(bytes []byte, member flatbuffers.VOffsetT) ([]arrowColumn, error) {
	room := len(bytes) / 4 // Each element of a vector is an offset of four bytes.
	return arrowFields(memberOf(rootOf(bytes), member), schemaFields, schemaMetadata, &room, 0)
}

func rootOf(bytes []byte) flatbuffers.Table {
	return flatbuffers.Table{Bytes: bytes, Pos: flatbuffers.GetUOffsetT(bytes)}
}

func memberOf(t flatbuffers.Table, member flatbuffers.VOffsetT) (inner flatbuffers.Table) {
	t.Union(&inner, flatbuffers.UOffsetT(t.Offset(member)))
	return inner
}

// arrowFields reads the children of a schema or a field, and takes them and its metadata out of room.
func arrowFields(t flatbuffers.Table, children, metadata flatbuffers.VOffsetT, room *int, depth int) ([]arrowColumn, error) {
	const deepest = 64
	length := func(member flatbuffers.VOffsetT) int {
		if at := t.Offset(member); at != 0 {
			return t.VectorLen(flatbuffers.UOffsetT(at))
		}
		return 0
	}
	n := length(children)
	*room -= n + length(metadata)
	if *room < 0 || depth > deepest {
		return nil, errSchema
	}
	if depth == 0 && n > MaxColumns {
		return nil, checkColumns(n)
	}
	var columns []arrowColumn
	for i := range n {
		element := t.Vector(flatbuffers.UOffsetT(t.Offset(children))) + flatbuffers.UOffsetT(4*i)
		field := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(element)}
		inner, err := arrowFields(field, fieldChildren, fieldMetadata, room, depth+1)
		if err != nil {
			return nil, err
		}
		c := describeField(field)
		for _, child := range inner {
			if child.unknown != "" {
				c.unknown = child.unknown
			}
		}
		columns = append(columns, c)
	}
	return columns, nil
}

func describeField(field flatbuffers.Table) (c arrowColumn) {
	if at := field.Offset(fieldName); at != 0 {
		c.name = field.String(field.Pos + flatbuffers.UOffsetT(at))
	}
	switch id := field.GetByteSlot(fieldTypeID, 0); {
	case id == durationType:
		details := memberOf(field, fieldType)
		c.tick = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[details.GetInt16Slot(durationUnit, 1)]
	case id == timestampType:
		details := memberOf(field, fieldType)
		if at := details.Offset(timestampZone); at != 0 {
			c.zone = details.String(details.Pos + flatbuffers.UOffsetT(at))
		}
	case id == decimalType:
		details := memberOf(field, fieldType)
		if bits := details.GetInt32Slot(decimalBitWidth, 128); bits == 32 || bits == 64 {
			c.unknown = fmt.Sprint("decimal", bits)
		}
	case id > lastKnownType:
		c.unknown = fmt.Sprint("number ", id)
	}
	return c
}

// checkArrowSchema refuses a schema that the library could not read safely, or at all.
func checkArrowSchema(bytes []byte, member flatbuffers.VOffsetT) error {
	columns, err := arrowColumns(bytes, member)
	for _, c := range columns {
		if c.unknown != "" {
			return &Error{Column: c.name, Problem: fmt.Sprintf("it has the Arrow type %s, which cannot be read", c.unknown), Advice: "Cast the column to float64 or drop it, or save the table as Parquet."}
		}
	}
	return err
}

// messagePrefix returns the length of what precedes an IPC message's metadata: that of the
// metadata, which since Arrow 0.15 follows a marker. The end of a stream has no metadata.
func messagePrefix(start []byte) (prefix, metadata int64) {
	if n := binary.LittleEndian.Uint32(start); n != math.MaxUint32 {
		return 4, int64(n)
	}
	return 8, int64(binary.LittleEndian.Uint32(start[4:]))
}

// arrowOriginals returns what each column was before Arrow wrote it to Parquet,
// which has no durations and no zones. Schema is the file's ARROW:schema:
// an IPC message, in base64.
func arrowOriginals(schema string) (map[string]arrowColumn, error) {
	bytes, err := base64.StdEncoding.DecodeString(schema)
	if err != nil || len(bytes) == 0 {
		return nil, err
	}
	prefix, _ := messagePrefix(bytes)
	columns, err := arrowColumns(bytes[prefix:], messageHeader)
	return lo.KeyBy(columns, func(c arrowColumn) string { return c.name }), err
}
