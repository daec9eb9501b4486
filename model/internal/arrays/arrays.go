// Package arrays converts between the trainer's flat weights and the named arrays that are stored.
package arrays

import (
	"fmt"

	"github.com/samber/lo"

	"condp/model"
	"condp/model/internal/flat"
)

// Split returns an array for each block that is not empty. The weights may end before some blocks, as where a stage was skipped.
func Split(blocks []model.Block, weights []float32) map[string]model.Array {
	named := map[string]model.Array{}
	for _, b := range blocks {
		if len(weights) < b.Len() {
			break
		}
		values := weights[:b.Len()]
		weights = weights[b.Len():]
		switch {
		case b.Len() == 0:
		case b.Float64:
			named[b.Name] = model.Array{Rows: b.Rows, Cols: b.Cols, Float64: flat.Float64s(values)}
		default:
			named[b.Name] = model.Array{Rows: b.Rows, Cols: b.Cols, Float32: values}
		}
	}
	return named
}

// Join undoes Split. It refuses arrays that are not exactly those of the blocks.
func Join(blocks []model.Block, named map[string]model.Array) (weights []float32, err error) {
	used := 0
	for _, b := range blocks {
		if b.Len() == 0 {
			continue
		}
		a, err := Find(named, b)
		if err != nil {
			return nil, err
		}
		if b.Float64 {
			a.Float32 = flat.Pack(a.Float64)
		}
		weights, used = append(weights, a.Float32...), used+1
	}
	if used != len(named) {
		return nil, fmt.Errorf("it has %d arrays, and its model has %d", len(named), used)
	}
	return weights, nil
}

// Find returns the array of a block's name, if that has its shape and its precision.
func Find(named map[string]model.Array, b model.Block) (model.Array, error) {
	a, ok := named[b.Name]
	if !ok {
		return a, fmt.Errorf("it lacks the array %q", b.Name)
	}
	values, kind := len(a.Float32), "float32"
	if b.Float64 {
		values, kind = len(a.Float64), "float64"
	}
	if a.Rows != b.Rows || a.Cols != b.Cols || values != b.Rows*b.Cols {
		return a, fmt.Errorf("its array %q is not %d × %d of %s", b.Name, b.Rows, b.Cols, kind)
	}
	return a, nil
}

// Length returns how many of the flat weights some blocks take.
func Length(blocks []model.Block) int {
	return lo.SumBy(blocks, model.Block.Len)
}
