package reader_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"condp/internal/reader"
	"condp/schemas/input"
)

func BenchmarkShuffledCSV(b *testing.B) {
	const rows = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	var content strings.Builder
	content.WriteString("env,traj,time,x,y\n")
	for range rows {
		fmt.Fprintf(&content, "e%d,%d,%v,%v,%v\n", random.IntN(1000), random.IntN(4), random.Float64(), random.Float64(), random.Float64())
	}
	store := files{"a.csv": content.String()}
	b.SetBytes(int64(content.Len()))
	for b.Loop() {
		source := must(reader.Open(b.Context(), []string{"a.csv"}, input.Mapping{}, store))
		check(source.Each(b.Context(), func(reader.Row) error { return nil }))
	}
}
