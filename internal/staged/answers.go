package staged

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/samber/lo"

	"condp/internal/dataset"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/internal/work"
	"condp/schemas/fault"
	"condp/schemas/table"
)

// Answers say where and how those of a forecast are written.
type Answers struct {
	Folder string
	Pieces bool // work out and write a long answer in several, so that no one holds it whole
	Curve  bool // give the first trajectory's answer its curve, and those of the scenarios that are drawn with it
	// Parquet, if it is set, has each part's answers written as a finished part of the user's table.
	Parquet *output.Options
}

// Path returns that of a part's answers.
func (a Answers) Path(part int) string {
	if a.Parquet != nil {
		return table.Table(a.Folder).Part(part)
	}
	return store.Join(a.Folder, fmt.Sprintf("%05d.gob", part))
}

// Story returns the path of a part's, which is the last file that is written for it.
func (a Answers) Story(part int) string {
	return store.Join(a.Folder, fmt.Sprintf("%05d.story", part))
}

// Curves returns how many a part's answers are to have.
func (a Answers) Curves(layout dataset.Layout, part int) int {
	if !a.Curve {
		return 0
	}
	return lo.Ternary(layout.Grid.IsField(), 1, predict.MostCurves) - part
}

// Write streams to a part's file the answers that forecast passes on, and then writes their [Story].
func (a Answers) Write(ctx context.Context, part int, forecast func(pass func(predict.Answer) error) error) error {
	var story storyteller
	var refusal error // of the data, which is no fault of the file that is being written
	fill := func(write func(predict.Answer) error) error {
		err := forecast(func(answer predict.Answer) error {
			story.add(answer)
			return write(answer)
		})
		if fault.IsInput(err) {
			refusal = err
		}
		return err
	}
	if err := a.write(ctx, part, fill); err != nil {
		return cmp.Or(refusal, err)
	}
	return work.SaveResult(ctx, a.Story(part), story.end())
}

func (a Answers) write(ctx context.Context, part int, fill func(write func(predict.Answer) error) error) error {
	if a.Parquet != nil {
		return output.Write(ctx, a.Path(part), *a.Parquet, func(add func(...output.Forecast) error) error {
			return fill(func(answer predict.Answer) error { return add(answer.Forecast) })
		})
	}
	return store.Write(ctx, a.Path(part), func(w io.Writer) error {
		encoder := gob.NewEncoder(w)
		return fill(func(answer predict.Answer) error { return encoder.Encode(&answer) })
	})
}

// Read yields a part's answers one at a time, and ends after any error. They must not be in Parquet.
func (a Answers) Read(ctx context.Context, part int) iter.Seq2[predict.Answer, error] {
	return func(yield func(predict.Answer, error) bool) {
		file, size, err := store.Opener{}.Open(ctx, a.Path(part))
		if err != nil {
			yield(predict.Answer{}, err)
			return
		}
		defer file.Close()
		for decoder := gob.NewDecoder(io.NewSectionReader(file, 0, size)); err == nil; {
			var answer predict.Answer
			err = decoder.Decode(&answer)
			if errors.Is(err, io.EOF) || !yield(answer, err) {
				return
			}
		}
	}
}
