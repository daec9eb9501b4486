package reader

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	pqformat "github.com/parquet-go/parquet-go/format"
	"github.com/samber/lo"

	"condp/internal/version"
	"condp/schemas/input"
)

// How many rows of Parquet are decoded at once. A row of a field is large.
const (
	scalarBatchRows = 256
	listBatchRows   = 4
)

// parquetLeaf says how a column of stored values becomes cells.
type parquetLeaf struct {
	column  int
	list    bool
	convert func(parquet.Value) cell
}

type parquetRows struct {
	file    *io.SectionReader
	groups  []parquet.RowGroup  // those not yet started
	layouts []pqformat.RowGroup // of the same
	group   parquet.Rows
	leaves  []parquetLeaf
	buffer  []parquet.Row
	pending []parquet.Row
	cells   []cell
	lists   [][]float64
	row     int
	total   int64 // according to the footer
}

func openParquet(file *io.SectionReader, _ input.Mapping) (*table, error) {
	if err := checkParquetFooter(file); err != nil {
		return nil, err
	}
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	columns := f.Root().Columns()
	if err := cmp.Or(checkVersion(f.Lookup(version.Key)), checkColumns(len(columns))); err != nil {
		return nil, err
	}
	r := &parquetRows{file: file, groups: f.RowGroups(), layouts: f.Metadata().RowGroups, total: f.NumRows(), cells: make([]cell, len(columns)), lists: make([][]float64, len(columns))}
	t := &table{rows: r}
	for _, group := range r.layouts {
		t.groups = append(t.groups, group.NumRows)
	}
	batch := scalarBatchRows
	schema, _ := f.Lookup("ARROW:schema")
	original, err := arrowOriginals(schema)
	if err != nil {
		return nil, err
	}
	special := specialConverters(f, original)
	t.zones = lo.MapValues(original, func(c arrowColumn, _ string) string { return c.zone })
	for i, c := range columns {
		t.headers = append(t.headers, c.Name())
		leaves := leavesOf(c)
		for _, leaf := range leaves {
			l := parquetLeaf{column: i, convert: func(parquet.Value) cell { return nestedCell }}
			if c.Leaf() && !c.Repeated() && special[c.Name()] != nil {
				l.convert = special[c.Name()]
			} else if c.Leaf() && !c.Repeated() {
				l.convert = parquetConverter(leaf.Type())
			} else if len(leaves) == 1 && leaf.MaxRepetitionLevel() == 1 && isParquetNumber(leaf.Type()) {
				l.convert, l.list, batch = parquetConverter(leaf.Type()), true, listBatchRows
			}
			r.leaves = append(r.leaves, l)
		}
	}
	r.buffer = make([]parquet.Row, batch)
	t.grid, err = declaredGrid(f.Lookup(GridKey))
	return t, err
}

// specialConverters returns how to read the columns that parquet-go presents as
// plain bytes or integers: float16, intervals and durations.
func specialConverters(f *parquet.File, original map[string]arrowColumn) map[string]func(parquet.Value) cell {
	converters := map[string]func(parquet.Value) cell{}
	for _, element := range f.Metadata().Schema {
		if _, ok := element.LogicalType.Value.(*pqformat.Float16Type); ok {
			converters[element.Name] = func(v parquet.Value) cell { return halfOf(binary.LittleEndian.Uint16(v.ByteArray())) }
		} else if converted, ok := element.ConvertedType.Get(); ok && converted == deprecated.Interval {
			converters[element.Name] = intervalOf
		} else if unit := original[element.Name].tick; unit != 0 {
			converters[element.Name] = func(v parquet.Value) cell { return textOf(durationText(time.Duration(v.Int64()) * unit)) }
		}
	}
	return converters
}

// intervalOf reads months, days and milliseconds. A month has no fixed length, so is no time.
func intervalOf(v parquet.Value) cell {
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
	if field(0) != 0 {
		return textOf(fmt.Sprintf("%d months", field(0)))
	}
	return textOf(durationText(time.Duration(field(1))*day + time.Duration(field(2))*time.Millisecond))
}

// nestedCell stands for a structure, a map or a list of anything but numbers.
var nestedCell = textOf("{…}")

func leavesOf(c *parquet.Column) []*parquet.Column {
	if c.Leaf() {
		return []*parquet.Column{c}
	}
	var leaves []*parquet.Column
	for _, child := range c.Columns() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

func isParquetNumber(t parquet.Type) bool {
	k := t.Kind()
	return k == parquet.Int32 || k == parquet.Int64 || k == parquet.Float || k == parquet.Double
}

func (r *parquetRows) next() ([]cell, int, error) {
	for len(r.pending) == 0 {
		if err := r.fill(); err != nil {
			return nil, 0, err
		}
	}
	for i := range r.lists {
		r.lists[i] = r.lists[i][:0]
	}
	for _, v := range r.pending[0] {
		leaf := &r.leaves[v.Column()]
		c := &r.cells[leaf.column]
		*c = cell{}
		if !v.IsNull() {
			*c = leaf.convert(v)
		}
		// A list that is null or empty is stored as one null.
		if leaf.list {
			list := append(r.lists[leaf.column], c.numeral().value)
			r.lists[leaf.column] = list
			if len(list) > 1 || !v.IsNull() {
				*c = cell{kind: listCell, list: list}
			}
		}
	}
	r.pending = r.pending[1:]
	r.row++
	return r.cells, r.row, nil
}

// narrow keeps only the row groups of a [Split]. Their rows keep their numbers.
func (r *parquetRows) narrow(from, to int) {
	before := func(end int) int64 {
		return lo.SumBy(r.layouts[:end], func(group pqformat.RowGroup) int64 { return group.NumRows })
	}
	if to > 0 {
		r.groups, r.layouts, r.total = r.groups[:to], r.layouts[:to], before(to)
	}
	r.row = int(before(from))
	r.groups, r.layouts = r.groups[from:], r.layouts[from:]
}

// fill decodes the next batch of rows, or moves on to the next row group.
func (r *parquetRows) fill() error {
	if r.group == nil {
		if len(r.groups) == 0 {
			if int64(r.row) != r.total {
				return io.ErrUnexpectedEOF
			}
			return io.EOF
		}
		group, layout := r.groups[0], r.layouts[0]
		r.groups, r.layouts = r.groups[1:], r.layouts[1:]
		if layout.NumRows == 0 { // Its offsets lead to no pages.
			return nil
		}
		if err := checkPages(r.file, layout); err != nil {
			return err
		}
		r.group = group.Rows()
	}
	n, err := r.group.ReadRows(r.buffer)
	r.pending = r.buffer[:n]
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n == 0:
		// Not before now, as the rows point into the group's pages.
		return r.Close()
	}
	return nil
}

func (r *parquetRows) Close() error {
	group := r.group
	r.group = nil
	if group == nil {
		return nil
	}
	return group.Close()
}

// parquetConverter returns how to read the values of a type, nulls aside.
// Dates and clock times become text, as they would be in a CSV file.
func parquetConverter(t parquet.Type) func(parquet.Value) cell {
	var logical pqformat.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *pqformat.DecimalType:
		return func(v parquet.Value) cell { return decimalOf(parquetInteger(v), l.Scale) }
	case *pqformat.DateType:
		return func(v parquet.Value) cell {
			return textOf(time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())).Format(time.DateOnly))
		}
	case *pqformat.TimestampType:
		return func(v parquet.Value) cell { return timestampOf(parquetTime(v, l.Unit), l.IsAdjustedToUTC) }
	case *pqformat.TimeType:
		return func(v parquet.Value) cell { return textOf(clockText(parquetTime(v, l.Unit).Sub(time.Unix(0, 0)))) }
	case *pqformat.UUIDType:
		return func(v parquet.Value) cell { return uuidOf(v.ByteArray()) }
	case *pqformat.IntType:
		if !l.IsSigned && t.Kind() == parquet.Int32 {
			return func(v parquet.Value) cell { return unsignedOf(uint64(v.Uint32())) }
		} else if !l.IsSigned {
			return func(v parquet.Value) cell { return unsignedOf(v.Uint64()) }
		}
	}
	switch t.Kind() {
	case parquet.Int32:
		return func(v parquet.Value) cell { return cell{kind: integerCell, integer: int64(v.Int32())} }
	case parquet.Int64:
		return func(v parquet.Value) cell { return cell{kind: integerCell, integer: v.Int64()} }
	case parquet.Float:
		return func(v parquet.Value) cell { return cell{kind: float32Cell, number: float64(v.Float())} }
	case parquet.Double:
		return func(v parquet.Value) cell { return cell{kind: float64Cell, number: v.Double()} }
	case parquet.Int96:
		return func(v parquet.Value) cell {
			const julianEpoch = 2440588
			x := v.Int96()
			at := time.Unix((int64(x[2])-julianEpoch)*daySeconds, int64(x[1])<<32|int64(x[0]))
			return textOf(at.UTC().Format(time.RFC3339Nano))
		}
	}
	return func(v parquet.Value) cell { return textOf(v.String()) }
}

// parquetInteger reads an integer, which as bytes is big-endian two's complement.
func parquetInteger(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 {
		return big.NewInt(int64(v.Int32()))
	} else if v.Kind() == parquet.Int64 {
		return big.NewInt(v.Int64())
	}
	bytes := v.ByteArray()
	n := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return n
}

func parquetTime(v parquet.Value, unit pqformat.TimeUnit) time.Time {
	ticks := parquetInteger(v).Int64()
	switch unit.Value.(type) {
	case *pqformat.MilliSeconds:
		return time.UnixMilli(ticks).UTC()
	case *pqformat.MicroSeconds:
		return time.UnixMicro(ticks).UTC()
	}
	return time.Unix(0, ticks).UTC()
}
