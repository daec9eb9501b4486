package partfile

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/samber/lo"

	"condp/internal/pool"
	"condp/internal/store"
)

// Count returns the number of rows in a folder of Parquet parts. It reads only their footers.
func Count(ctx context.Context, folder string) (int64, error) {
	byWriter, err := ByWriter(ctx, folder)
	if err != nil {
		return 0, err
	}
	counts, err := pool.Fetch(ctx, lo.Flatten(lo.Values(byWriter)), countPart)
	return lo.Sum(counts), err
}

func countPart(ctx context.Context, path string) (_ int64, err error) {
	content, size, err := store.Opener{}.Open(ctx, path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, content.Close()) }()
	rows, err := rowsInFooter(content, size)
	if err == nil || errors.As(err, new(*fs.PathError)) && store.IsRemote(path) {
		return rows, err
	}
	return 0, store.Damaged(path, err)
}

// rowsInFooter decodes one field and skips the rest. No checksum has vouched for the
// footer, and Parquet's own reader would allocate whatever a damaged length claims.
func rowsInFooter(file io.ReaderAt, size int64) (int64, error) {
	var tail [8]byte // the footer's length, and the magic
	end := size - int64(len(tail))
	if _, err := file.ReadAt(tail[:], max(end, 0)); err != nil {
		return 0, err
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) != "PAR1" || length > end {
		return 0, errors.New("it has no footer")
	}
	footer := make([]byte, length)
	if _, err := file.ReadAt(footer, end-length); err != nil {
		return 0, err
	}
	var metadata struct {
		Rows int64 `thrift:"3,required"`
	}
	err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(&metadata)
	return metadata.Rows, err
}
