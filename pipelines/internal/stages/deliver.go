package stages

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/output"
	"condp/internal/staged"
	"condp/internal/store"
	"condp/internal/work"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&deliverFn{}) }

// OutputWriter starts the names of the parts in a folder of forecasts.
const OutputWriter = "forecast"

// A Delivery takes a forecast's answers to the user's output, once they are all there: an earlier
// forecast is not given up before then. Answers in Parquet go to a table, and others to one file.
type Delivery struct {
	Answers staged.Answers
	Parts   int
	To      string
	Format  output.Options
}

// Files returns the numbers of the output's files.
func (d Delivery) Files() work.Span {
	if d.Answers.Parquet == nil {
		return work.Span{To: 1}
	}
	return work.Span{To: d.Parts}
}

func (d Delivery) path(file int) string {
	if d.Answers.Parquet == nil {
		return d.To
	}
	return table.Table(d.To).PartOf(OutputWriter, file)
}

// Write writes one of the output's files.
func (d Delivery) Write(ctx context.Context, file int) error {
	if d.Answers.Parquet == nil {
		return output.Write(ctx, d.To, d.Format, func(add func(...output.Forecast) error) error { return d.join(ctx, add) })
	}
	part, size, err := store.Opener{}.Open(ctx, d.Answers.Path(file))
	if err != nil {
		return err
	}
	defer part.Close()
	return store.Write(ctx, d.path(file), func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(part, 0, size))
		return err
	})
}

func (d Delivery) join(ctx context.Context, add func(...output.Forecast) error) error {
	for part := range d.Parts {
		for a, err := range d.Answers.Read(ctx, part) {
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if err := add(a.Forecast); err != nil {
				return err
			}
		}
	}
	return nil
}

// Receipt returns the path at which [Delivery.Deliver] says what it wrote in a file.
func (d Delivery) Receipt(file int) string {
	return store.Join(d.Answers.Folder, fmt.Sprintf("%05d.receipt", file))
}

func (d Delivery) receiptOf(ctx context.Context, file int) ([]byte, error) {
	const tailBytes = 4 << 10
	tail, size, err := store.Tail(ctx, d.path(file), tailBytes)
	return fmt.Append(tail, size), err
}

// Arrived reports whether this process finds a file as a worker wrote it. One on another machine may have another disk at its path.
func (d Delivery) Arrived(ctx context.Context, file int) bool {
	sent, err := store.Read(ctx, d.Receipt(file))
	found, unread := d.receiptOf(ctx, file)
	return err == nil && unread == nil && bytes.Equal(sent, found)
}

// Deliver writes each of the output's files, and then its receipt.
func (d Delivery) Deliver() Stage { return pass("Deliver", &deliverFn{d}, d.Files(), d.Receipt) }

type deliverFn struct{ Delivery Delivery }

func (f *deliverFn) ProcessElement(ctx context.Context, files work.Batch) (work.Batch, error) {
	d := f.Delivery
	return files, files.EachMissing(ctx, d.Receipt, func(ctx context.Context, file int) error {
		if err := d.Write(ctx, file); err != nil {
			return err
		}
		receipt, err := d.receiptOf(ctx, file)
		if err != nil {
			return err
		}
		return store.WriteBytes(ctx, d.Receipt(file), receipt)
	})
}
