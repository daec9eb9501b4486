package stages

import (
	"context"
	"encoding/binary"

	"condp/schemas/dataset"
	"condp/schemas/table"
)

// A packed trajectory is how a simulation passes between stages. No one queries
// it, and bytes are read ten times faster than Parquet's lists.
type packed struct {
	Env    string `parquet:"Env"`
	Name   string `parquet:"Name"`
	Times  []byte `parquet:"Times"`
	Values []byte `parquet:"Values"`
}

func writePacked(ctx context.Context, path string, trajectories []dataset.Trajectory) error {
	pack := func(values []float64) []byte {
		bytes, _ := binary.Append(nil, binary.LittleEndian, values) // fails only for a type of no fixed size
		return bytes
	}
	return table.Stream(ctx, path, func(yield func(packed) bool) {
		for _, t := range trajectories {
			if !yield(packed{t.Env, t.Name, pack(t.Times), pack(t.Values)}) {
				return
			}
		}
	})
}

func readPacked(ctx context.Context, path string) ([]dataset.Trajectory, error) {
	unpack := func(bytes []byte) []float64 {
		values := make([]float64, len(bytes)/8)
		_, _ = binary.Decode(bytes, binary.LittleEndian, values) // fails only for too few bytes
		return values
	}
	rows, err := table.Read[packed](ctx, path)
	trajectories := make([]dataset.Trajectory, len(rows))
	for i, row := range rows {
		trajectories[i] = dataset.Trajectory{Env: row.Env, Name: row.Name, Times: unpack(row.Times), Values: unpack(row.Values)}
		rows[i] = packed{}
	}
	return trajectories, err
}

// Recordings returns the simulated trajectories before they are masked.
func (e Experiment) Recordings() table.Table {
	return scratch(e.Dataset.Run, "recordings", e.Dataset.Name)
}

func (e Experiment) schedules() table.Table {
	return scratch(e.Dataset.Run, "schedules", e.Dataset.Name)
}
