package reader

import (
	"bufio"
	"errors"
	"io"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"condp/internal/version"
	"condp/schemas/input"
)

type arrowRows struct {
	batches arrowBatches
	columns []func(int) cell // of the current batch
	at, end int              // within it
	cells   []cell
	row     int
}

// arrowBatches is a reader of Arrow's file format or of its stream format.
type arrowBatches interface {
	Schema() *arrow.Schema
	// Read returns a batch that is valid until the next call, or io.EOF.
	Read() (arrow.Record, error)
}

func openArrow(file *io.SectionReader, _ input.Mapping) (*table, error) {
	batches, err := openBatches(file)
	if err != nil {
		return nil, err
	}
	schema := batches.Schema()
	if err := checkVersion(schema.Metadata().GetValue(version.Key)); err != nil {
		return nil, err
	}
	t := &table{zones: map[string]string{}, rows: &arrowRows{batches: batches, cells: make([]cell, schema.NumFields())}}
	for _, field := range schema.Fields() {
		t.headers = append(t.headers, field.Name)
		if stamps, ok := field.Type.(*arrow.TimestampType); ok {
			t.zones[field.Name] = stamps.TimeZone
		}
	}
	t.grid, err = declaredGrid(schema.Metadata().GetValue(GridKey))
	return t, err
}

func openBatches(file *io.SectionReader) (arrowBatches, error) {
	allocator := ipc.WithAllocator(boundedAllocator{memory.NewGoAllocator()})
	if startsWith(file, "FEA1") {
		return nil, &Error{Problem: "the file is in version 1 of the Feather format, which cannot be read", Advice: "Save it in version 2, or as Parquet."}
	}
	if !startsWith(file, string(ipc.Magic)) {
		if err := checkStream(file); err != nil {
			return nil, err
		}
		return ipc.NewReader(bufio.NewReader(file), allocator)
	}
	footer, err := readFooter(file, string(ipc.Magic))
	if err != nil {
		return nil, err
	}
	if err := checkArrowSchema(footer, footerSchema); err != nil {
		return nil, err
	}
	return ipc.NewFileReader(file, allocator)
}

var errStream = errors.New("a message does not fit, or the stream does not end where the file does")

// checkStream bounds the length of each message, and requires the mark of the stream's end:
// the library takes a stream that was cut between two batches for a whole one.
func checkStream(file *io.SectionReader) error {
	for at := int64(0); at < file.Size(); {
		start := make([]byte, 8)
		if _, err := file.ReadAt(start, at); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		prefix, length := messagePrefix(start)
		room := file.Size() - at - prefix - length
		if length == 0 && room == 0 && at > 0 {
			return nil
		} else if length == 0 || room < 0 || length > MaxBlockBytes {
			break
		}
		metadata := make([]byte, length)
		if _, err := file.ReadAt(metadata, at+prefix); err != nil {
			return err
		}
		if at == 0 {
			if err := checkArrowSchema(metadata, messageHeader); err != nil {
				return err
			}
		}
		message := rootOf(metadata)
		body := message.GetInt64Slot(messageBodyLength, 0)
		if body < 0 || body > room {
			break
		}
		at += prefix + length + int64(bounded(int(body)))
	}
	return errStream
}

func (r *arrowRows) next() ([]cell, int, error) {
	for r.at >= r.end {
		record, err := r.batches.Read()
		if err != nil {
			return nil, 0, err
		}
		r.at, r.end, r.columns = 0, int(record.NumRows()), r.columns[:0]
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

// Close has nothing to do, as the batches are in memory that Go collects.
func (r *arrowRows) Close() error { return nil }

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
		kind := a.DataType().(*arrow.TimestampType)
		return func(i int) cell { return timestampOf(a.Value(i).ToTime(kind.Unit), kind.TimeZone != "") }
	case *array.Duration:
		unit := a.DataType().(*arrow.DurationType).Unit.Multiplier()
		return func(i int) cell { return textOf(durationText(time.Duration(a.Value(i)) * unit)) }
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
		panic(tooLarge("a record batch", uint64(size), MaxBlockBytes, "Write smaller batches."))
	}
	return size
}
