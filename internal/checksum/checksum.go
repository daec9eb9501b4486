// Package checksum lets a file carry its own CRC-32C as text near its end, where
// its format has room for a string. The sum covers every byte but its own digits.
package checksum

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

const (
	label  = "condp-crc32c:"
	digits = 8
	// reach is how far from the end the label may lie. In Parquet, three bytes for each column follow it.
	reach = 16 << 10
)

// Blank is what a writer puts in a file, for [Fill] to complete.
const Blank = label + "00000000"

var (
	errMismatch = errors.New("its checksum does not match")
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
)

// Fill writes the sum of content into its [Blank].
func Fill(content []byte) error {
	at, _, sum, err := compute(bytes.NewReader(content), int64(len(content)))
	if err == nil && at < 0 {
		return errors.New("there is no place for the checksum")
	}
	copy(content[max(at, 0):], sum)
	return err
}

// Verify refuses a file whose sum is wrong. One that carries none passes.
func Verify(file io.ReaderAt, size int64) error {
	_, stored, sum, err := compute(file, size)
	if err == nil && stored != sum {
		return errMismatch
	}
	return err
}

// compute returns where a file's digits are, or -1, with what they are and what they should be.
func compute(file io.ReaderAt, size int64) (at int64, stored, sum string, err error) {
	start := max(size-reach, 0)
	tail, err := io.ReadAll(io.NewSectionReader(file, start, size-start))
	found := bytes.LastIndex(tail, []byte(label))
	if err != nil || found < 0 {
		return -1, "", "", err
	}
	from := found + len(label)
	to := min(from+digits, len(tail))
	hash := crc32.New(castagnoli)
	if _, err := io.Copy(hash, io.MultiReader(io.NewSectionReader(file, 0, start+int64(from)), bytes.NewReader(tail[to:]))); err != nil {
		return -1, "", "", err
	}
	return start + int64(from), string(tail[from:to]), fmt.Sprintf("%08x", hash.Sum32()), nil
}
