package reader

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pqformat "github.com/parquet-go/parquet-go/format"
)

var errPage = errors.New("a page's header does not fit its column")

// checkPages bounds the lengths in the page headers of a Parquet row group by
// the footer's totals. No checksum covers those headers, and the library
// allocates what they claim, up to 2 GB each.
func checkPages(file *io.SectionReader, group pqformat.RowGroup) error {
	const harmless = 1 << 24 // a claim this small is believed, as some writers' totals are loose
	for _, chunk := range group.Columns {
		column := chunk.MetaData
		at := column.DataPageOffset
		if column.DictionaryPageOffset != 0 {
			at = column.DictionaryPageOffset
		}
		for end := min(at+column.TotalCompressedSize, file.Size()); at < end; {
			header, length, err := readPageHeader(file, at, end-at)
			if err != nil {
				return err
			}
			size := int64(header.UncompressedPageSize)
			values := max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues)
			at += length + int64(header.CompressedPageSize)
			if header.CompressedPageSize < 0 || at > end || size > max(column.TotalUncompressedSize, harmless) || int64(values) > max(column.NumValues, harmless) {
				return errPage
			}
		}
	}
	return nil
}

// readPageHeader returns the header at an offset, and its length, which is at most room.
// It decodes from memory, where a length cannot claim more than there is.
func readPageHeader(file *io.SectionReader, at, room int64) (header pqformat.PageHeader, length int64, err error) {
	const usual, longest = 1 << 10, 16 << 20 // statistics of long texts make a header long
	for size := int64(usual); ; size *= 128 {
		bytes := make([]byte, min(size, room))
		if _, err := file.ReadAt(bytes, at); err != nil {
			return header, 0, err
		}
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(bytes)
		if thrift.NewDecoder(reader).Decode(&header) == nil {
			return header, int64(reader.BytesRead()), nil
		}
		if size >= min(room, longest) {
			return header, 0, errPage
		}
	}
}
