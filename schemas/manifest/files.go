package manifest

import (
	"context"
	"crypto/sha256"
	"fmt"

	"condp/schemas/store"
)

// Files ties a run together. It has the [Seal] of each part and checkpoint, by its folder within
// the run and then by its name. It lacks a folder that is empty, or that a command is changing.
type Files map[string]map[string]string

// sealedBytes is part of the format. A part's or a checkpoint's checksum of its whole content lies within
// so many bytes of its end, so a seal vouches for all of the file at the cost of one short read.
const sealedBytes = 16 << 10

// Seal identifies a file by its size and a hash of its end.
func Seal(ctx context.Context, path string) (string, error) {
	tail, size, err := store.Tail(ctx, path, sealedBytes)
	return fmt.Sprintf("%d:%.8x", size, sha256.Sum256(tail)), err
}
