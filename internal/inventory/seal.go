package inventory

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/internal/store"
)

// sealedBytes is part of the format. A part's or a checkpoint's checksum of its whole content lies within
// so many bytes of its end, so a seal vouches for all of the file at the cost of one short read.
const sealedBytes = 16 << 10

// seal identifies a file by its size and a hash of its end.
func seal(ctx context.Context, path string) (string, error) {
	tail, size, err := store.Tail(ctx, path, sealedBytes)
	return fmt.Sprintf("%d:%.8x", size, sha256.Sum256(tail)), err
}

// sealTimed is seal for a small part with a column of seconds. It hashes all the
// other values, so that a run that is repeated has the same manifest.
func sealTimed(ctx context.Context, path string) (string, error) {
	file, err := partfile.Open(ctx, path)
	if err != nil {
		return "", err
	}
	reader, hash := parquet.NewGenericReader[any](file), sha256.New()
	defer reader.Close()
	timing, _ := file.Schema().Lookup("seconds")
	for rows := make([]parquet.Row, 1); ; {
		n, err := reader.ReadRows(rows)
		for _, value := range slices.Concat(rows[:n]...) {
			if value.Column() != timing.ColumnIndex {
				fmt.Fprintf(hash, "%x,", value.Bytes())
			}
		}
		if errors.Is(err, io.EOF) {
			return fmt.Sprintf("%d rows:%.8x", file.NumRows(), hash.Sum(nil)), nil
		} else if err != nil {
			return "", store.Damaged(path, err)
		}
	}
}
