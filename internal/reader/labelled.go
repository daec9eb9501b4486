package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

func (p *part) named(name string) int {
	return slices.IndexFunc(p.columns, func(c column) bool { return fold(c.name) == fold(name) })
}

// EachLabelled is like [Source.Each], and also passes on each row's text in a
// column that has no role. An [*Error] from yield is given the row's place.
func (s *Source) EachLabelled(ctx context.Context, column string, yield func(label string, row Row) error) error {
	for _, p := range s.parts {
		labels := &namer{part: p, column: p.named(column)}
		if labels.column < 0 {
			return &Error{File: p.path, Problem: fmt.Sprintf("there is no column %s", quote(column)), Advice: "Give all the parts the same columns."}
		}
		err := s.eachOf(ctx, p, new(eventTotals), func(row Row, cells []cell, number int) error {
			label, err := labels.read(cells, number)
			if err != nil {
				return err
			}
			err = yield(label, row)
			if mistake, ok := errors.AsType[*Error](err); ok {
				mistake.File, mistake.Row = p.path, number
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
