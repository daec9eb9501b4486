package stages

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"

	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/schemas/table"
)

// Answers returns the path of the file that [Forecast] writes for a part.
func (f Forecasting) Answers(part int) string {
	if f.Parquet != nil {
		return table.Table(f.Out).Part(part)
	}
	return store.Join(f.Out, fmt.Sprintf("%05d.gob", part))
}

// writeAnswers streams to a part's file the answers that fill writes.
func (f Forecasting) writeAnswers(ctx context.Context, part int, fill func(write func(predict.Answer) error) error) error {
	if f.Parquet != nil {
		return output.Write(ctx, f.Answers(part), *f.Parquet, func(add func(...output.Forecast) error) error {
			return fill(func(a predict.Answer) error { return add(a.Forecast) })
		})
	}
	return store.Write(ctx, f.Answers(part), func(w io.Writer) error {
		encoder := gob.NewEncoder(w)
		return fill(func(a predict.Answer) error { return encoder.Encode(&a) })
	})
}

// Read yields a part's answers one at a time, and ends after any error. They must not be in Parquet.
func (f Forecasting) Read(ctx context.Context, part int) iter.Seq2[predict.Answer, error] {
	return func(yield func(predict.Answer, error) bool) {
		file, size, err := store.Opener{}.Open(ctx, f.Answers(part))
		if err != nil {
			yield(predict.Answer{}, err)
			return
		}
		defer file.Close()
		for decoder := gob.NewDecoder(io.NewSectionReader(file, 0, size)); err == nil; {
			var a predict.Answer
			if err = decoder.Decode(&a); errors.Is(err, io.EOF) || !yield(a, err) {
				return
			}
		}
	}
}
