package spill

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"slices"

	"condp/internal/reader"
	"condp/internal/store"
)

// A stretch is a temporary file of sorted rows.
type stretch struct{ *os.File }

func setAside(rows []reader.Row) (stretch, error) {
	file, err := store.Unnamed()
	if err != nil {
		return stretch{}, err
	}
	s, buffer := stretch{file}, bufio.NewWriter(file)
	encoder := gob.NewEncoder(buffer)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = encoder.Encode(&rows[i])
	}
	if err = errors.Join(err, buffer.Flush()); err != nil {
		return stretch{}, errors.Join(err, s.Close())
	}
	return s, nil
}

// A cursor stands at one row of a sorted stretch. Next returns io.EOF after the last.
type cursor struct {
	row  reader.Row
	next func() (reader.Row, error)
}

func (s stretch) cursor() cursor {
	decoder := gob.NewDecoder(io.NewSectionReader(s, 0, math.MaxInt64))
	return cursor{next: func() (row reader.Row, err error) {
		err = decoder.Decode(&row)
		return row, err
	}}
}

func cursorOver(rows []reader.Row) cursor {
	return cursor{next: func() (row reader.Row, err error) {
		if len(rows) == 0 {
			return row, io.EOF
		}
		row, rows = rows[0], rows[1:]
		return row, nil
	}}
}

// merge yields the rows of sorted stretches in one order.
func merge(held []reader.Row, files []stretch) iter.Seq2[reader.Row, error] {
	return func(yield func(reader.Row, error) bool) {
		var queue []cursor // the least row comes last
		advance := func(c cursor) (err error) {
			if c.row, err = c.next(); errors.Is(err, io.EOF) {
				return nil
			}
			i, _ := slices.BinarySearchFunc(queue, c, func(a, b cursor) int { return compare(b.row, a.row) })
			queue = slices.Insert(queue, i, c)
			return err
		}
		err := advance(cursorOver(held))
		for _, file := range files {
			err = errors.Join(err, advance(file.cursor()))
		}
		for err == nil && len(queue) > 0 {
			least := queue[len(queue)-1]
			queue = queue[:len(queue)-1]
			if !yield(least.row, nil) {
				return
			}
			err = advance(least)
		}
		if err != nil {
			yield(reader.Row{}, err)
		}
	}
}
