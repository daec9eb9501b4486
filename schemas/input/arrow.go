package input

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"condp/schemas/internal/version"
)

type arrowRows struct {
	file    *ipc.FileReader
	batch   int              // the next record batch
	columns []func(int) cell // those of the current one
	at, end int              // within it
	cells   []cell
	row     int
}

func openArrow(file *io.SectionReader, _ Mapping) (*table, error) {
	if err := checkArrowFooter(file); err != nil {
		return nil, err
	}
	f, err := ipc.NewFileReader(file, ipc.WithAllocator(boundedAllocator{memory.NewGoAllocator()}))
	if err != nil {
		return nil, err
	}
	schema := f.Schema()
	if err := cmp.Or(checkVersion(schema.Metadata().GetValue(version.Key)), checkColumns(schema.NumFields())); err != nil {
		return nil, err
	}
	t := &table{rows: &arrowRows{file: f, cells: make([]cell, schema.NumFields())}}
	for _, field := range schema.Fields() {
		t.headers = append(t.headers, field.Name)
	}
	t.grid, err = declaredGrid(schema.Metadata().GetValue(GridKey))
	return t, err
}

func (r *arrowRows) next() ([]cell, int, error) {
	for r.at >= r.end {
		if r.batch >= r.file.NumRecords() {
			return nil, 0, io.EOF
		}
		record, err := r.file.Record(r.batch)
		if err != nil {
			return nil, 0, fmt.Errorf("batch %d: %w", r.batch, err)
		}
		r.batch, r.at, r.end, r.columns = r.batch+1, 0, int(record.NumRows()), r.columns[:0]
		for _, values := range record.Columns() {
			r.columns = append(r.columns, arrowCells(values))
		}
	}
	for i, column := range r.columns {
		r.cells[i] = column(r.at)
	}
	r.at++
	r.row++
	return r.cells, r.row, nil
}

func (r *arrowRows) Close() error { return r.file.Close() }

// arrowCells returns how to read an array's cells.
func arrowCells(a arrow.Array) func(int) cell {
	convert := arrowConverter(a)
	return func(i int) cell {
		if a.IsNull(i) {
			return cell{}
		}
		return convert(i)
	}
}

func arrowConverter(a arrow.Array) func(int) cell {
	switch a := a.(type) {
	case *array.Null:
		return func(int) cell { return cell{} }
	case *array.Float64:
		return func(i int) cell { return cell{kind: float64Cell, number: a.Value(i)} }
	case *array.Float32:
		return func(i int) cell { return cell{kind: float32Cell, number: float64(a.Value(i))} }
	case *array.Float16:
		return func(i int) cell { return halfOf(a.Value(i).Uint16()) }
	case *array.Int64:
		return func(i int) cell { return cell{kind: integerCell, integer: a.Value(i)} }
	case *array.Int32:
		return func(i int) cell { return cell{kind: integerCell, integer: int64(a.Value(i))} }
	case *array.Decimal128:
		scale := a.DataType().(arrow.DecimalType).GetScale()
		return func(i int) cell { return decimalOf(a.Value(i).BigInt(), scale) }
	case *array.Decimal256:
		scale := a.DataType().(arrow.DecimalType).GetScale()
		return func(i int) cell { return decimalOf(a.Value(i).BigInt(), scale) }
	case *array.Timestamp:
		unit := a.DataType().(*arrow.TimestampType).Unit
		return func(i int) cell { return textOf(a.Value(i).ToTime(unit).Format(time.RFC3339Nano)) }
	case *array.Duration:
		unit := a.DataType().(*arrow.DurationType).Unit.Multiplier()
		return func(i int) cell { return textOf(clockText(time.Duration(a.Value(i)) * unit)) }
	case *array.Dictionary:
		entries := arrowCells(a.Dictionary())
		return func(i int) cell { return entries(a.GetValueIndex(i)) }
	case array.ListLike:
		if id := a.ListValues().DataType().ID(); arrow.IsFloating(id) || arrow.IsInteger(id) {
			return arrowLists(a)
		}
	}
	if arrow.IsNested(a.DataType().ID()) {
		return func(int) cell { return nestedCell }
	}
	// Text, and the rarer numbers, which print exactly.
	return func(i int) cell { return textOf(a.ValueStr(i)) }
}

func arrowLists(a array.ListLike) func(int) cell {
	elements := arrowCells(a.ListValues())
	var list []float64
	return func(i int) cell {
		start, end := a.ValueOffsets(i)
		if start == end {
			return cell{}
		}
		list = list[:0]
		for j := start; j < end; j++ {
			element := elements(int(j))
			list = append(list, element.numeral().value)
		}
		return cell{kind: listCell, list: list}
	}
}

// boundedAllocator refuses the sizes that a damaged file claims, as running out
// of memory cannot be recovered from. An allocator has no way to fail but panic.
type boundedAllocator struct{ memory.Allocator }

func (b boundedAllocator) Allocate(size int) []byte {
	return b.Allocator.Allocate(bounded(size))
}

func (b boundedAllocator) Reallocate(size int, old []byte) []byte {
	return b.Allocator.Reallocate(bounded(size), old)
}

func bounded(size int) int {
	if size > MaxBlockBytes {
		panic(fmt.Sprintf("a batch of %d MiB is over the limit of %d MiB: write smaller batches", size>>20, MaxBlockBytes>>20))
	}
	return size
}
