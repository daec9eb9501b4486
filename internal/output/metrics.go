package output

import (
	"context"
	"io"
	"slices"

	"condp/internal/partfile"
	"condp/internal/reader"
	"condp/internal/record"
	"condp/internal/store"
)

// A Metric sums up one over the draws of a trajectory. Its figures are of those that did not fail, and NaN if all did.
type Metric struct {
	Env, Traj, Name                string
	Mean, SD, Lower, Median, Upper float64
	Draws, Failed                  int
	Status                         string // the worst of the forecast at the times that it reads
	Chance                         bool   `json:"-"` // it is a comparison, so that its mean is a probability
	Time                           bool   `json:"-"` // it is a point in time
}

var metricColumns = slices.Concat(
	record.Required(record.Text, "env", "traj", "name"), record.Optional(record.Number, "mean", "sd", "lower", "median", "upper"),
	record.Required(record.Index, "draws", "failed"), record.Required(record.Text, "status"),
)

var metricFormats = map[string]record.Format{".parquet": record.Parquet("metrics", partfile.Options()...), ".arrow": record.Arrow, ".csv": record.CSV}

// CheckMetrics refuses a path whose extension names no format for them.
func CheckMetrics(path string) error {
	if metricFormats[extension(path)] == nil {
		return &reader.Error{File: path, Problem: "metrics cannot be written in this format", Advice: "End --metrics in .parquet, .arrow or .csv."}
	}
	return store.Check(path)
}

// IsMetrics reports whether the file at path is one that [WriteMetrics] wrote.
func IsMetrics(ctx context.Context, path string) (bool, error) {
	names, err := columnsOf(ctx, path)
	return areNamed(metricColumns, names), err
}

// WriteMetrics replaces the file at path with the rows that fill adds. After any error the path is left as it was.
func WriteMetrics(ctx context.Context, path string, fill func(add func([]Metric) error) error) error {
	return store.Write(ctx, path, func(file io.Writer) error {
		w, err := record.NewWriter(file, metricFormats[extension(path)], metricColumns, nil)
		if err != nil {
			return err
		}
		err = fill(func(rows []Metric) error {
			for _, m := range rows {
				w.Text(m.Env, m.Traj, m.Name)
				w.Number(finite(&m.Mean), finite(&m.SD), finite(&m.Lower), finite(&m.Median), finite(&m.Upper))
				w.Index(int32(m.Draws))
				w.Index(int32(m.Failed))
				w.Text(m.Status)
				if err := w.EndRow(); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		return w.Close()
	})
}
