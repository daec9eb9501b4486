package shuffle

import (
	"bufio"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"condp/internal/store"
)

// heldBytes is roughly how much memory a Sorter's records take before they are set aside.
const heldBytes = 64 << 20

// A Sorter joins records by name in bounded memory, and puts the rest in temporary files
// that have no names. The zero value is empty. It must be closed.
type Sorter struct {
	held  Joiner
	files []*os.File // each sorted by name
	limit int        // in place of heldBytes, for tests
}

// Add takes a record, and keeps none of its memory.
func (s *Sorter) Add(r Record) error {
	s.held.Add(r)
	if s.held.Bytes() < cmp.Or(s.limit, heldBytes) {
		return nil
	}
	if err := s.setAside(); err != nil {
		return fmt.Errorf("sorting the data: %w", err)
	}
	return nil
}

func (s *Sorter) setAside() error {
	file, err := store.Unnamed()
	if err != nil {
		return err
	}
	s.files = append(s.files, file)
	buffer := bufio.NewWriter(file)
	encoder := gob.NewEncoder(buffer)
	for _, r := range s.held.Drain() {
		if err := encoder.Encode(&r); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

// A cursor stands at one record of a sorted stretch. Next returns io.EOF after the last.
type cursor struct {
	record Record
	next   func(*Record) error
}

// Each passes on one record for each name, in ascending order, and stops at the first error. It may be called once.
func (s *Sorter) Each(yield func(Record) error) error {
	var queue []cursor // the least name comes last
	advance := func(next func(*Record) error) error {
		c := cursor{next: next}
		if err := next(&c.record); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("sorting the data: %w", err)
		}
		i, _ := slices.BinarySearchFunc(queue, c, func(a, b cursor) int { return strings.Compare(b.record.Name, a.record.Name) })
		queue = slices.Insert(queue, i, c)
		return nil
	}
	held := s.held.Drain()
	err := advance(func(r *Record) error {
		if len(held) == 0 {
			return io.EOF
		}
		*r, held[0] = held[0], Record{}
		held = held[1:]
		return nil
	})
	for _, file := range s.files {
		decoder := gob.NewDecoder(io.NewSectionReader(file, 0, math.MaxInt64))
		err = cmp.Or(err, advance(func(r *Record) error { return decoder.Decode(r) }))
	}
	for err == nil && len(queue) > 0 {
		joined := Record{Name: queue[len(queue)-1].record.Name}
		for err == nil && len(queue) > 0 && queue[len(queue)-1].record.Name == joined.Name {
			least := queue[len(queue)-1]
			queue = slices.Delete(queue, len(queue)-1, len(queue))
			joined.join(least.record)
			err = advance(least.next)
		}
		if err == nil {
			err = yield(joined)
		}
	}
	return err
}

// Close frees the memory and deletes the temporary files. It may be called again.
func (s *Sorter) Close() (err error) {
	for _, file := range s.files {
		err = errors.Join(err, file.Close())
	}
	s.held, s.files = Joiner{}, nil
	return err
}
