package stages

import "condp/schemas/table"

// A Dataset says where the tables of one simulation are kept.
type Dataset struct {
	Run  Folder
	Name string // a level of folders, in a run that has several datasets
}

// A Split is one table of a dataset.
type Split string

// The splits.
const (
	Train   Split = "train"
	Tune    Split = "tune"
	Test    Split = "test"
	Targets Split = "targets"
)

// Splits returns all the splits.
func Splits() []Split { return []Split{Train, Tune, Test, Targets} }

func (d Dataset) under(top string, below ...string) []string {
	if d.Name == "" {
		return append([]string{top}, below...)
	}
	return append([]string{top, d.Name}, below...)
}

// Environments returns the table of true parameters.
func (d Dataset) Environments() table.Table { return d.Run.table(d.under("environments")...) }

// Parquet returns a split in Parquet.
func (d Dataset) Parquet(s Split) table.Table { return d.Run.table(d.under("dataset", string(s))...) }

// Arrow returns a split in Arrow IPC.
func (d Dataset) Arrow(s Split) table.Table {
	return d.Run.table(d.under("dataset-arrow", string(s))...)
}

// Tables returns all that a finished simulation has, in the order in which they are committed.
func (d Dataset) Tables() []table.Table {
	tables := []table.Table{d.Environments()}
	for _, split := range Splits() {
		tables = append(tables, d.Parquet(split), d.Arrow(split))
	}
	return tables
}

// Recordings returns the simulated trajectories before they are masked.
func (d Dataset) Recordings() table.Table { return d.Run.scratch(d.under("recordings")...) }

func (d Dataset) schedules() table.Table { return d.Run.scratch(d.under("schedules")...) }
