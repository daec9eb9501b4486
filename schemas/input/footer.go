package input

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// Where Arrow's File.fbs, Message.fbs and Schema.fbs put these members in a table's vtable.
const (
	messageHeader  = 8
	footerSchema   = 6
	schemaFields   = 6
	schemaMetadata = 8
	fieldChildren  = 14
	fieldMetadata  = 16
)

var errFooter = errors.New("the footer is missing or damaged")

// readFooter returns the footer of a file that ends with a footer, its length
// and magic. Parquet's and Arrow's libraries allocate by the lengths in it
// unchecked, and running out of memory is fatal, so it is checked first.
func readFooter(file *io.SectionReader, magic string) ([]byte, error) {
	tail := make([]byte, 4+len(magic))
	end := file.Size() - int64(len(tail))
	if _, err := file.ReadAt(tail, end); err != nil || string(tail[4:]) != magic {
		return nil, errFooter
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size < 4 || size > min(end, MaxBlockBytes) {
		return nil, errFooter
	}
	footer := make([]byte, size)
	_, err := file.ReadAt(footer, end-size)
	return footer, err
}

// checkParquetFooter skips over the footer, which fails at a list that is
// shorter than it claims.
func checkParquetFooter(file *io.SectionReader) error {
	footer, err := readFooter(file, "PAR1")
	if err != nil {
		return err
	}
	var start struct {
		Version int32 `thrift:"1"`
	}
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(&start)
}

// checkArrowFooter bounds the lengths in the schema by the size of the footer.
func checkArrowFooter(file *io.SectionReader) error {
	bytes, err := readFooter(file, string(ipc.Magic))
	if err != nil {
		return err
	}
	if !schemaFits(bytes, footerSchema) {
		return errFooter
	}
	return nil
}

// schemaFits checks the schema that is a member of a flatbuffer's root.
func schemaFits(bytes []byte, member flatbuffers.VOffsetT) bool {
	root := flatbuffers.Table{Bytes: bytes, Pos: flatbuffers.GetUOffsetT(bytes)}
	var schema flatbuffers.Table
	root.Union(&schema, flatbuffers.UOffsetT(root.Offset(member)))
	room := len(bytes) / 4 // Each element of a vector is an offset of four bytes.
	return fits(schema, schemaFields, schemaMetadata, &room, 0)
}

// arrowDurations returns the unit of each column that was a duration before Arrow
// wrote it to Parquet, which has no such type. Schema is the file's ARROW:schema:
// an IPC message, in base64.
func arrowDurations(schema string) (map[string]time.Duration, error) {
	const prefix = 8 // a continuation marker, and the length
	bytes, err := base64.StdEncoding.DecodeString(schema)
	if err != nil || len(bytes) < prefix || binary.LittleEndian.Uint32(bytes) != math.MaxUint32 {
		return nil, err
	}
	if int(binary.LittleEndian.Uint32(bytes[4:])) > len(bytes) || !schemaFits(bytes[prefix:], messageHeader) {
		return nil, errFooter
	}
	r, err := ipc.NewReader(strings.NewReader(string(bytes)), ipc.WithAllocator(boundedAllocator{memory.NewGoAllocator()}))
	if err != nil {
		return nil, nil // It has a type that is newer than this Arrow, and Parquet's own schema will do.
	}
	defer r.Release()
	units := map[string]time.Duration{}
	for _, field := range r.Schema().Fields() {
		if t, ok := field.Type.(*arrow.DurationType); ok {
			units[field.Name] = t.Unit.Multiplier()
		}
	}
	return units, nil
}

// fits takes a schema's or a field's children and metadata out of room, and
// reports whether there was enough.
func fits(t flatbuffers.Table, children, metadata flatbuffers.VOffsetT, room *int, depth int) bool {
	const deepest = 64
	length := func(member flatbuffers.VOffsetT) int {
		if at := t.Offset(member); at != 0 {
			return t.VectorLen(flatbuffers.UOffsetT(at))
		}
		return 0
	}
	n := length(children)
	if *room -= n + length(metadata); *room < 0 || depth > deepest {
		return false
	}
	for i := range n {
		element := t.Vector(flatbuffers.UOffsetT(t.Offset(children))) + flatbuffers.UOffsetT(4*i)
		if !fits(flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(element)}, fieldChildren, fieldMetadata, room, depth+1) {
			return false
		}
	}
	return true
}
