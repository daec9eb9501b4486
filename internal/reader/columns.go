package reader

import (
	"cmp"
	"context"

	"condp/schemas/input"
)

// Columns returns the names of a table's columns, in their order.
func Columns(ctx context.Context, path string, open Opener) (names []string, err error) {
	s := newSource(input.Mapping{}, open)
	if err := s.addParts(ctx, path); err != nil {
		return nil, err
	}
	if err := s.dropEmptyParts(ctx); err != nil {
		return nil, err
	}
	err = cmp.Or(verify(ctx, open, s.Parts[0].Path), s.readHeader(ctx, s.Parts[0]))
	for _, c := range s.Parts[0].Columns {
		names = append(names, c.Name)
	}
	return names, err
}
