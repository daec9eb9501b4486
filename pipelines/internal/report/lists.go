package report

import (
	"math"

	"github.com/samber/lo"
)

// thinned returns at most so many of the items, spread evenly from the first to the last.
func thinned[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	kept := make([]T, most)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/max(most-1, 1)]
	}
	return kept
}

func pluck[T, V any](items []T, value func(T) V) []V {
	return lo.Map(items, func(item T, _ int) V { return value(item) })
}

func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func isNumber(v float64) bool { return !math.IsNaN(v) }
