package shuffle

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/samber/lo"
	"pgregory.net/rapid"
)

func TestASorterJoinsEveryRecordWhateverItsMemory(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	record := rapid.Custom(func(t *rapid.T) Record {
		return Record{rapid.SampledFrom([]string{"", "a", "ab", "b"}).Draw(t, "name"), 1, []byte{rapid.Byte().Draw(t, "data")}}
	})
	describe := func(r Record) string { return fmt.Sprint(r.Name, r.Size, string(slices.Sorted(slices.Values(r.Data)))) }
	rapid.Check(t, func(t *rapid.T) {
		records, sorter := rapid.SliceOfN(record, 0, 60).Draw(t, "records"), Sorter{limit: rapid.IntRange(1, 600).Draw(t, "limit")}
		for _, r := range records {
			if err := sorter.Add(r); err != nil {
				t.Fatal(err)
			}
		}
		var got, want []string
		err := sorter.Each(func(r Record) error {
			got = append(got, describe(r))
			return nil
		})
		named := lo.GroupByMap(records, func(r Record) (string, byte) { return r.Name, r.Data[0] })
		for _, name := range slices.Sorted(maps.Keys(named)) {
			want = append(want, describe(Record{name, len(named[name]), named[name]}))
		}
		if err = errors.Join(err, sorter.Close()); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v\nwant %v", got, err, want)
		}
	})
	if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
		t.Errorf("%d temporary files are left: %v", len(left), err)
	}
}
