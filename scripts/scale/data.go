//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
)

const (
	law        = "x' = -k*x\n"
	partitions = 10
	groupRows  = 1 << 16
)

type row struct {
	Env  string   `parquet:"env"`
	Time float64  `parquet:"time"`
	X    *float64 `parquet:"x,optional"`
}

// writeData writes decays at rates of their own, each measured at six times with 2% noise and asked about at two more.
// The rows of a partition are shuffled, so an environment's lie in several row groups.
func writeData(folder, prefix string, environments int) error {
	random := rand.New(rand.NewPCG(uint64(environments), uint64(prefix[0])))
	for site := range partitions {
		var rows []row
		for i := site; i < environments; i += partitions {
			env, start, rate := fmt.Sprintf("%s%07d", prefix, i), 4+2*random.Float64(), 0.3*math.Exp(0.3*random.NormFloat64())
			for time := range 6 {
				x := start * math.Exp(-rate*float64(time)) * (1 + 0.02*random.NormFloat64())
				rows = append(rows, row{env, float64(time), &x})
			}
			rows = append(rows, row{Env: env, Time: 7}, row{Env: env, Time: 9})
		}
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		partition := filepath.Join(folder, fmt.Sprint("site=s", site))
		if err := os.MkdirAll(partition, 0o777); err != nil {
			return err
		}
		if err := parquet.WriteFile(filepath.Join(partition, "data.parquet"), rows, parquet.MaxRowsPerRowGroup(groupRows)); err != nil {
			return err
		}
	}
	return nil
}
