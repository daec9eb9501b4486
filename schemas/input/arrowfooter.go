package input

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Where Arrow's File.fbs and Schema.fbs put these members in a table's vtable.
const (
	footerSchema   = 6
	schemaFields   = 6
	schemaMetadata = 8
	fieldChildren  = 14
	fieldMetadata  = 16
)

var errArrowFooter = errors.New("the footer is missing or damaged")

// checkArrowFooter bounds the lengths in a file's schema. The ipc package
// allocates by them unchecked, and running out of memory is fatal.
func checkArrowFooter(file *io.SectionReader) error {
	tail := make([]byte, 4+len(ipc.Magic))
	end := file.Size() - int64(len(tail))
	if _, err := file.ReadAt(tail, end); err != nil || string(tail[4:]) != string(ipc.Magic) {
		return errArrowFooter
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size < 4 || size > min(end, MaxBlockBytes) {
		return errArrowFooter
	}
	footer := flatbuffers.Table{Bytes: make([]byte, size)}
	if _, err := file.ReadAt(footer.Bytes, end-size); err != nil {
		return err
	}
	footer.Pos = flatbuffers.GetUOffsetT(footer.Bytes)
	var schema flatbuffers.Table
	footer.Union(&schema, flatbuffers.UOffsetT(footer.Offset(footerSchema)))
	// Each element of a vector is an offset of four bytes.
	if room := int(size) / 4; !fits(schema, schemaFields, schemaMetadata, &room, 0) {
		return errArrowFooter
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
