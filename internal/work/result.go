package work

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"io"
	"slices"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/store"
	"condp/schemas/fault"
)

// A stage that sums up its parts emits a result for each under one key, and a GroupByKey brings them all to one
// worker. That merges them in the order of their numbers, so that the rounding does not depend on the runner.
// They travel as gob, which can hold NaN.

func init() {
	register.Emitter2[int, []byte]()
	register.Iter1[[]byte]()
}

func encodeResult(number int, result any) ([]byte, error) {
	encoded := bytes.NewBuffer(binary.BigEndian.AppendUint32(nil, uint32(number)))
	err := gob.NewEncoder(encoded).Encode(result)
	return encoded.Bytes(), err
}

// EmitEach is like EachInOrder, and emits what do returns.
func (b Batch) EmitEach(ctx context.Context, emit func(int, []byte), do func(ctx context.Context, i int) (any, error)) error {
	results := make([][]byte, b.Span.Len())
	err := b.EachInOrder(ctx, func(ctx context.Context, i int) error {
		result, err := do(ctx, i)
		if err == nil {
			results[i-b.Span.From], err = encodeResult(i, result)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, result := range results {
		emit(0, result)
	}
	return nil
}

// EachInOrder is like Each, but returns the error of the least number that has one, and not of the quickest.
func (b Batch) EachInOrder(ctx context.Context, do func(ctx context.Context, i int) error) error {
	var mu sync.Mutex
	var first error
	failed := b.Span.To
	err := b.Each(ctx, func(ctx context.Context, i int) error {
		mu.Lock()
		needless := i > failed
		mu.Unlock()
		if needless {
			return nil
		}
		err := do(ctx, i)
		mu.Lock()
		defer mu.Unlock()
		if err != nil && i < failed {
			first, failed = err, i
		}
		return nil
	})
	return cmp.Or(fault.Seal(first), err)
}

// MergeResults passes each of the results to merge, in the order of their numbers.
func MergeResults[T any](next func(*[]byte) bool, merge func(*T)) error {
	var all [][]byte
	for encoded := []byte(nil); next(&encoded); {
		all = append(all, encoded)
	}
	slices.SortFunc(all, bytes.Compare)
	for _, encoded := range all {
		result := new(T)
		if err := gob.NewDecoder(bytes.NewReader(encoded[4:])).Decode(result); err != nil {
			return err
		}
		merge(result)
	}
	return nil
}

// SaveResult writes what only this command will read.
func SaveResult(ctx context.Context, path string, result any) error {
	return store.Write(ctx, path, func(w io.Writer) error { return gob.NewEncoder(w).Encode(result) })
}

// LoadResult returns what a stage has left for the driver.
func LoadResult[T any](ctx context.Context, path string) (result T, err error) {
	content, err := store.Read(ctx, path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(content)).Decode(&result)
	}
	return result, err
}
