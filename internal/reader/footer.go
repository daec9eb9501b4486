package reader

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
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
	if startsWith(file, "PARE") {
		return &Error{Problem: "the file is encrypted", Advice: "Save a copy that is not."}
	}
	footer, err := readFooter(file, "PAR1")
	if err != nil {
		return err
	}
	var start struct {
		Version int32 `thrift:"1"`
	}
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(&start)
}
