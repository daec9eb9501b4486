package reader_test

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"condp/schemas/input"
)

func TestParquetPageThatClaimsTooMuch(t *testing.T) {
	type row struct {
		Env  string  `parquet:"env"`
		Time float64 `parquet:"time"`
		X    float64 `parquet:"x"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{strings.Repeat("a", 900), 0, 1}, {strings.Repeat("b", 900), 1, 2}},
		parquet.Compression(&parquet.Snappy), parquet.DataPageStatistics(true)); err != nil {
		t.Fatal(err)
	}
	whole := file.String()
	if _, _, err := (files{"a.parquet": whole}).read(input.Mapping{}); err != nil {
		t.Fatalf("a sound file with a long header gave %v", err)
	}
	const twoGB = "\xfe\xff\xff\xff\x0f"
	for what, header := range map[string]string{
		"uncompressed size": "\x15\x00\x15" + twoGB + "\x15\x02\x00",
		"compressed size":   "\x15\x00\x15\x02\x15" + twoGB + "\x00",
		"statistics":        "\x15\x00\x15\x02\x15\x02\x2c\x5c\x18\xff\xff\xff\xff\x07",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := files{"a.parquet": "PAR1" + header + whole[4+len(header):]}.read(input.Mapping{})
		runtime.ReadMemStats(&after)
		wantMistake(t, err, "a.parquet", "damaged", "header")
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 64<<20 {
			t.Errorf("a false %s cost %d MiB", what, spent>>20)
		}
	}
}
