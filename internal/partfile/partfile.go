// Package partfile names and stores the Parquet parts of a table, each with its version and a checksum of the whole.
package partfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"sync"

	"github.com/parquet-go/parquet-go"

	"condp/internal/checksum"
	"condp/internal/store"
	"condp/internal/version"
	"condp/schemas/fault"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Options returns those of every Parquet file that condp writes. Text is plain unless
// it has a dictionary, as Spark before 3.3 cannot read parquet-go's default encoding for it.
func Options() []parquet.WriterOption {
	return []parquet.WriterOption{
		parquet.Compression(&parquet.Snappy), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.KeyValueMetadata(version.Key, strconv.Itoa(version.Table)),
	}
}

// Write stores at path what encode writes with the given options.
//
// Parquet's own checksums leave out the headers and the footer. Ours goes in created_by,
// as tools that rewrite a file keep its metadata, where a stale sum would condemn the copy.
func Write(ctx context.Context, path string, encode func(io.Writer, ...parquet.WriterOption) error) error {
	file := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(file)
	file.Reset()
	err := encode(file, append(Options(), parquet.WriteBufferSize(0), parquet.CreatedBy("condp-table", strconv.Itoa(version.Table), checksum.Blank))...)
	if err != nil {
		return err
	}
	if err := checksum.Fill(file.Bytes()); err != nil {
		return err
	}
	return store.WriteBytes(ctx, path, file.Bytes())
}

// Open loads a file, unless it is missing, damaged or newer. The checksum comes first,
// as the decoder allocates whatever a damaged length claims.
func Open(ctx context.Context, path string) (*parquet.File, error) {
	content, err := store.Read(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, store.Damaged(path, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	reader := bytes.NewReader(content)
	if err := checksum.Verify(reader, reader.Size()); err != nil {
		return nil, store.Damaged(path, err)
	}
	file, err := parquet.OpenFile(reader, reader.Size(), parquet.SkipPageIndex(true))
	if err != nil {
		return nil, store.Damaged(path, err)
	}
	if err := version.CheckTable(file.Lookup(version.Key)); err != nil {
		return nil, fault.Inputf("%s %w", path, err)
	}
	return file, nil
}
