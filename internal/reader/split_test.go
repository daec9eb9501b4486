package reader_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"condp/internal/reader"
	"condp/schemas/input"

	"github.com/parquet-go/parquet-go"
)

type event struct {
	Env     string  `parquet:"env"`
	Time    float64 `parquet:"time"`
	X       float64 `parquet:"x"`
	Weight  float64 `parquet:"weight"` // constant in an environment
	Half    float64 `parquet:"half"`   // constant in each split
	Row     int64   `parquet:"row"`
	Amount  float64 `parquet:"amt"`
	Route   int64   `parquet:"cmt"`
	Further int64   `parquet:"addl"`
	Every   float64 `parquet:"ii"`
}

const splitRows = 1 << 16

// twoHalves returns rows of two environments, each of which has a dose in each of two splits.
func twoHalves() []event {
	rows := make([]event, splitRows+8)
	for i := range rows {
		rows[i] = event{Env: fmt.Sprint("e", i%2), Time: float64(i), X: float64(i%7) + 0.5, Weight: float64(70 + i%2), Half: float64(i / splitRows), Row: int64(i + 1)}
		if i%splitRows < 2 {
			rows[i].Amount, rows[i].Route, rows[i].Further, rows[i].Every = 5, 1, 1, 0.5
		}
	}
	return rows
}

func inGroups(rows []event, size int64) files {
	var content bytes.Buffer
	check(parquet.Write(&content, rows, parquet.MaxRowsPerRowGroup(size)))
	return files{"a.parquet": content.String()}
}

func TestSplitsAreReadAsTheWholeFileIs(t *testing.T) {
	m := input.Mapping{Dose: "amt"}
	whole, want, err := inGroups(twoHalves(), 2*splitRows).read(m)
	check(err)
	split, got, err := inGroups(twoHalves(), splitRows/4).read(m)
	check(err)
	if len(whole.Splits) != 1 || len(split.Splits) != 2 || !slices.Equal(got, want) || split.Rows() != len(got) {
		t.Errorf("%d splits have %d rows and count %d, and %d have %d", len(split.Splits), len(got), split.Rows(), len(whole.Splits), len(want))
	}
	if !slices.Equal(split.Mapping.States, []string{"x", "half"}) || !reflect.DeepEqual(split.Roles, whole.Roles) || !slices.Equal(split.Notices, whole.Notices) {
		t.Errorf("got %v and %q, want %v and %q", split.Roles, split.Notices, whole.Roles, whole.Notices)
	}
}

func TestMistakesAreFoundAcrossSplits(t *testing.T) {
	second := fmt.Sprintf("a.parquet, row %d, column ", splitRows+1)
	for column, spoil := range map[string]func(rows []event){
		"x":      func(rows []event) { rows[splitRows].X = math.Inf(1) },
		"weight": func(rows []event) { rows[splitRows].Weight++ },
		"cmt":    func(rows []event) { rows[splitRows].Route, rows[splitRows+1].Route = 2, 2 },
		"addl":   func(rows []event) { rows[0].Further, rows[splitRows].Further = 1<<10, 1<<22-1<<9 },
	} {
		rows := twoHalves()
		spoil(rows)
		inGroups(rows, splitRows).wantRefusal(t, input.Mapping{Dose: "amt", States: []string{"x"}, Covariates: []string{"weight"}}, second+strconv.Quote(column))
	}
}

func TestAFileWhoseRowGroupsChangeIsRefused(t *testing.T) {
	f := inGroups(twoHalves(), splitRows/4)
	source := must(reader.Open(t.Context(), []string{"a.parquet"}, input.Mapping{Dose: "amt"}, f))
	maps.Copy(f, inGroups(twoHalves(), splitRows))
	wantMistake(t, source.Read(t.Context(), 1, func(reader.Row) error { return nil }), "a.parquet", "changed")
}
