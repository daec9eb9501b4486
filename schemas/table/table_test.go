package table_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"condp/internal/partfile"
	"condp/schemas/fault"
	"condp/schemas/table"
)

type reading struct {
	Env   string    `parquet:"env"`
	Times []float64 `parquet:"times,list"`
}

var readings = []reading{{"a", []float64{1, 2}}, {"b", []float64{3}}}

func sameReadings(got []reading) bool {
	return slices.EqualFunc(got, readings, func(a, b reading) bool { return a.Env == b.Env && slices.Equal(a.Times, b.Times) })
}

func TestNoDamageIsReadAsOtherRows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "part-00000.parquet")
	if err := table.Write(t.Context(), path, readings); err != nil {
		t.Fatal(err)
	}
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	accepted := 0
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		for _, content := range [][]byte{whole[:i], flipped} {
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			rows, err := table.Read[reading](t.Context(), path)
			if err == nil && sameReadings(rows) {
				accepted++
			} else if !fault.IsInput(err) || !strings.Contains(err.Error(), path+" is damaged") {
				t.Errorf("damage at byte %d gave %v, %v", i, rows, err)
			}
		}
	}
	if label := "condp-crc32c:"; accepted > len(label) {
		t.Errorf("%d damaged files were read, but only damage to %q itself can pass", accepted, label)
	}
}

func TestPartsOfOtherWritersAreReadUnlessNewer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "part-00000.parquet")
	for _, c := range []struct{ key, value, refusal string }{
		{"pandas", "{}", ""},
		{"condp.format", "1", ""}, // as pyarrow leaves a part that it has rewritten
		{"condp.format", "2", " has format 2"},
		{"condp.format", "?", " is damaged"},
	} {
		if err := parquet.WriteFile(path, readings, parquet.KeyValueMetadata(c.key, c.value)); err != nil {
			t.Fatal(err)
		}
		rows, err := table.Read[reading](t.Context(), path)
		refused := fault.IsInput(err) && strings.Contains(err.Error(), path+c.refusal)
		if c.refusal == "" && !sameReadings(rows) || c.refusal != "" && !refused {
			t.Errorf("%s=%s gave %v, %v", c.key, c.value, rows, err)
		}
	}
}

func TestCountAddsUpFootersAndNamesADamagedOne(t *testing.T) {
	all := table.Table(t.TempDir())
	for part, rows := range [][]reading{readings, nil, slices.Repeat(readings, 500)} {
		check(t, table.Write(t.Context(), all.PartOf("own.v2", part), rows))
	}
	if rows, err := partfile.Count(t.Context(), string(all)); rows != 1002 || err != nil {
		t.Errorf("counted %d rows: %v", rows, err)
	}
	path := all.PartOf("own.v2", 0)
	whole, err := os.ReadFile(path)
	check(t, err)
	// The last footer has only a list, which claims two billion elements.
	for _, content := range []string{"", string(whole[:len(whole)-1]), "PAR1\x29\xfc\xff\xff\xff\xff\x07\x07\x00\x00\x00PAR1"} {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		if _, err := partfile.Count(t.Context(), string(all)); !fault.IsInput(err) || !strings.Contains(err.Error(), path+" is damaged") {
			t.Errorf("a part of %d bytes gave %v", len(content), err)
		}
	}
}
