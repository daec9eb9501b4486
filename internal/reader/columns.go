package reader

import (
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
	err = s.readHeader(ctx, s.parts[0])
	for _, c := range s.parts[0].columns {
		names = append(names, c.name)
	}
	return names, err
}
