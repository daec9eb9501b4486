package run

import "condp/schemas/table"

// The folders that hold datasets.
const environments, inParquet, inArrow = "environments", "dataset", "dataset-arrow"

// A Dataset says where the tables of one simulation are kept.
type Dataset struct {
	Run                        Folder
	Name                       string      // a level of folders, in a run that has several datasets
	Environments               table.Table // the true parameters
	Train, Tune, Test, Targets Split
	Tables                     []table.Table // all of the above, in the order in which they are committed
}

// A Split is one table of a dataset, in its two formats.
type Split struct{ Parquet, Arrow table.Table }

// Dataset returns one of the run's. The name is empty if it has only one.
func (f Folder) Dataset(name string) Dataset {
	under := func(top string) Folder {
		if name == "" {
			return Folder(f.path(top))
		}
		return Folder(f.path(top, name))
	}
	split := func(name string) Split { return Split{under(inParquet).table(name), under(inArrow).table(name)} }
	d := Dataset{
		Run: f, Name: name, Environments: table.Table(under(environments)),
		Train: split("train"), Tune: split("tune"), Test: split("test"), Targets: split("targets"),
	}
	d.Tables = []table.Table{d.Environments}
	for _, s := range []Split{d.Train, d.Tune, d.Test, d.Targets} {
		d.Tables = append(d.Tables, s.Parquet, s.Arrow)
	}
	return d
}
