package input

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// Where Arrow's File.fbs and Schema.fbs put these members in a table's vtable.
const (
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
	footer := flatbuffers.Table{Bytes: bytes, Pos: flatbuffers.GetUOffsetT(bytes)}
	var schema flatbuffers.Table
	footer.Union(&schema, flatbuffers.UOffsetT(footer.Offset(footerSchema)))
	// Each element of a vector is an offset of four bytes.
	if room := len(bytes) / 4; !fits(schema, schemaFields, schemaMetadata, &room, 0) {
		return errFooter
	}
	return nil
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
