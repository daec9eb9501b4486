package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

func (p *Part) named(name string) int {
	return slices.IndexFunc(p.Columns, func(c column) bool { return fold(c.Name) == fold(name) })
}

// EachLabelled is like [Source.Each], and also passes on each row's text in a
// column that has no role. An [*Error] from yield is given the row's place.
func (s *Source) EachLabelled(ctx context.Context, column string, yield func(label string, row Row) error) error {
	for _, split := range s.Splits {
		p := s.Parts[split.Part]
		labels := &namer{part: p, column: p.named(column)}
		if labels.column < 0 {
			return &Error{File: p.Path, Problem: fmt.Sprintf("there is no column %s", Quote(column)), Advice: "Give all the parts the same columns."}
		}
		err := s.read(ctx, split, func(row Row, cells []cell) error {
			label, err := labels.read(cells, row.Number)
			if err != nil {
				return err
			}
			err = yield(label, row)
			if mistake, ok := errors.AsType[*Error](err); ok {
				mistake.File, mistake.Row = p.Path, row.Number
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
