// Package spill sorts a user's rows by environment in bounded memory. What comes
// out depends on the rows alone, and not on their order.
package spill

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"condp/internal/reader"
	"condp/schemas/dataset"
	"condp/schemas/input"
)

// heldBytes is roughly how much memory the rows take before they are sorted and set aside.
const heldBytes = 64 << 20

// Rows is a set of rows, kept as sorted stretches in memory and in temporary files.
type Rows struct {
	mapping input.Mapping
	limit   int
	held    []reader.Row
	bytes   int
	files   []stretch
	count   int64
	digest  [sha256.Size / 8]uint64
	buffer  []byte
}

// Sort reads all the rows that each yields, which were read with the resolved
// mapping m. The caller must close the result.
func Sort(ctx context.Context, m input.Mapping, each func(context.Context, func(reader.Row) error) error) (*Rows, error) {
	return sortWithin(ctx, m, each, heldBytes)
}

func sortWithin(ctx context.Context, m input.Mapping, each func(context.Context, func(reader.Row) error) error, limit int) (*Rows, error) {
	r := &Rows{mapping: m, limit: limit}
	if err := each(ctx, r.add); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	slices.SortFunc(r.held, compare)
	return r, nil
}

func (r *Rows) add(row reader.Row) error {
	numbers := slices.Concat(row.Values, row.Drivers)
	row.Values, row.Drivers = numbers[:len(row.Values)], numbers[len(row.Values):]
	if row.Time == 0 {
		row.Time = 0 // -0 would tie with 0 in the sort, yet differ in its bits
	}
	for i, v := range numbers {
		if math.IsNaN(v) {
			numbers[i] = math.NaN() // formats differ in a NaN's bits
		}
	}
	r.count++
	r.hash(row, numbers)
	r.held = append(r.held, row)
	const overhead = 128 // of a Row, with slack for the slice's growth
	if r.bytes += overhead + len(row.Env) + len(row.Traj) + 8*len(numbers); r.bytes < r.limit {
		return nil
	}
	slices.SortFunc(r.held, compare)
	file, err := setAside(r.held)
	if err != nil {
		return fmt.Errorf("sorting the data: %w", err)
	}
	clear(r.held)
	r.files, r.held, r.bytes = append(r.files, file), r.held[:0], 0
	return nil
}

// hash adds the row's hash to the digest, as a sum ignores order.
func (r *Rows) hash(row reader.Row, numbers []float64) {
	b := binary.AppendUvarint(r.buffer[:0], uint64(len(row.Env)))
	b = append(append(b, row.Env...), row.Traj...)
	b = binary.LittleEndian.AppendUint64(b, math.Float64bits(row.Time))
	for _, v := range numbers {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
	}
	sum := sha256.Sum256(b)
	for i := range r.digest {
		r.digest[i] += binary.LittleEndian.Uint64(sum[8*i:])
	}
	r.buffer = b
}

// compare is a total order: replicates are ordered by their bits.
func compare(a, b reader.Row) int {
	if c := strings.Compare(a.Env, b.Env); c != 0 {
		return c
	}
	if c := cmp.Or(strings.Compare(a.Traj, b.Traj), cmp.Compare(a.Time, b.Time)); c != 0 {
		return c
	}
	byBits := func(x, y float64) int { return cmp.Compare(math.Float64bits(x), math.Float64bits(y)) }
	return cmp.Or(slices.CompareFunc(a.Values, b.Values, byBits), slices.CompareFunc(a.Drivers, b.Drivers, byBits))
}

// Count returns the number of rows.
func (r *Rows) Count() int64 { return r.count }

// Digest returns a hash of the rows that ignores their order.
func (r *Rows) Digest() string {
	return fmt.Sprintf("%016x%016x%016x%016x", r.digest[0], r.digest[1], r.digest[2], r.digest[3])
}

// Environments yields each environment's trajectories, all sorted by name. It
// ends after the first error, and may be called again.
func (r *Rows) Environments(ctx context.Context) iter.Seq2[[]dataset.Trajectory, error] {
	return func(yield func([]dataset.Trajectory, error) bool) {
		g := gatherer{mapping: r.mapping}
		for row, err := range merge(r.held, r.files) {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(nil, fmt.Errorf("sorting the data: %w", err))
				return
			}
			if len(g.env) > 0 && g.env[0].Env != row.Env {
				if env, err := g.finish(); !yield(env, err) || err != nil {
					return
				}
			}
			if err := g.add(row); err != nil {
				yield(nil, err)
				return
			}
		}
		if len(g.env) > 0 {
			yield(g.finish())
		}
	}
}

// Close frees the memory and deletes the temporary files. It may be called again.
func (r *Rows) Close() error {
	var errs []error
	for _, file := range r.files {
		errs = append(errs, file.Close())
	}
	r.held, r.files = nil, nil
	return errors.Join(errs...)
}
