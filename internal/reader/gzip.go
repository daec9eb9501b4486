package reader

import (
	"compress/gzip"
	"fmt"
	"io"

	"condp/schemas/input"
)

func openGzipText(file *io.SectionReader, m input.Mapping) (*table, error) {
	return openText(func() (io.Reader, error) {
		packed := io.NewSectionReader(file, 0, file.Size())
		text, err := gzip.NewReader(packed)
		return &inflater{packed: packed, text: text}, err
	}, m)
}

// inflater gives up on a small file that holds a vast text, which would take hours to read and a disk to sort.
type inflater struct {
	packed io.Seeker
	text   io.Reader
	bytes  int64 // of text, so far
}

func (r *inflater) Read(p []byte) (int, error) {
	used, err := r.packed.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	if r.bytes > max(freeInflatedBytes, maxInflation*used) {
		return 0, &Error{
			Problem: fmt.Sprintf("the file decompresses to more than %d times its size, which is the limit", maxInflation),
			Advice:  "If it does hold your data, decompress it first.",
		}
	}
	n, err := r.text.Read(p)
	r.bytes += int64(n)
	return n, err
}
