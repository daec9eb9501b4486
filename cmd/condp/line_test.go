package main

import (
	"math"
	"path/filepath"
	"testing"

	"condp/numerics/random"
	"condp/schemas/table"
)

// writeLine writes snapshots of 32 points, 0.25 apart, for some values of a parameter.
func (w workspace) writeLine(name string, noise float64, u func(x, time, parameter float64) float64, parameters ...float64) {
	type snapshot struct {
		Env  int64     `parquet:"env"`
		Time float64   `parquet:"time"`
		U    []float64 `parquet:"u,list"`
	}
	var rows []snapshot
	r := random.NewKey(0, name).Rand()
	for env, parameter := range parameters {
		for i := range 20 {
			row := snapshot{Env: int64(env), Time: float64(i) / 5}
			for p := range 32 {
				row.U = append(row.U, u(float64(p)/4, row.Time, parameter)+noise*r.NormFloat64())
			}
			rows = append(rows, row)
		}
	}
	w.must(table.Write(w.Context(), filepath.Join(w.folder, name), rows))
}

// cooling solves u' = D·u_xx − 0.2·u between the walls of that line.
func cooling(x, time, d float64) (u float64) {
	for n, size := range []float64{1, 1, 0, -0.6, 0, 0.5} {
		k := math.Pi * float64(n) / 8
		u += size * math.Cos(k*(x+0.125)) * math.Exp(-(d*k*k+0.2)*time)
	}
	return u
}

func TestALineGoesThroughEveryCommand(t *testing.T) {
	w := workspace{t, t.TempDir()}
	w.writeLine("rods.parquet", 0.005, cooling, 0.2, 0.3, 0.4)
	w.writeLine("new.parquet", 0.005, cooling, 0.5)
	const rods = " rods.parquet --grid 1x32 --spacing 0.25 "
	w.wantIn(w.condp("fit"+rods+"--out run"), "walls, found from the data", "*u_xx", "The model fits")
	w.wantIn(w.condp("discover run"), "The recommended law fits in 3 of 3", "--spacing 0.25 --equations run/equations.txt")
	w.wantCoefficient(w.read("run/equations.txt"), `u' = (\S+)\*u \+ k2\*u_xx`, -0.2)
	w.wantIn(w.read("run/equations.tex"), `{u}_{xx}`)
	w.wantIn(w.condp("fit"+rods+"--equations run/equations.txt --boundary walls --out law"), "walls, as given")
	w.condp("adapt law new.parquet --out adapted")
	estimates, err := table.Read[table.Estimate](w.Context(), filepath.Join(w.folder, w.glob("adapted/parameters/*.parquet")[0]))
	w.must(err)
	if len(estimates) != 1 || !(*estimates[0].Lower < 0.505 && *estimates[0].Upper > 0.495 && *estimates[0].SD < 0.005) {
		t.Errorf("the new rod has %+v", estimates)
	}
	w.wantIn(w.read("adapted/figures/forecasts.svg"), "error at time")
	w.wantIn(w.condp("forecast run new.parquet --given-until 1 --until 5 --samples 2 --out f.parquet --plot f.png"), "f.png")
	w.wantIn(w.condp("validate"+rods+"--folds 3 --out validation"), "The model is worth using")
	w.wantIn(w.condp("fit"+rods+"--boundary periodic --equations run/equations.txt --out ring"), "left to itself, the law misses u")
}

func TestTheNeuralFieldKeepsTheWalls(t *testing.T) {
	w := workspace{t, t.TempDir()}
	w.writeLine("rods.parquet", 0, cooling, 0.2, 0.4)
	w.wantIn(w.condp("fit rods.parquet --grid 1x32 --set model.code_size=1 --out run"), "walls, found from the data")
	w.condp("forecast run rods.parquet --given-until 0 --codes keep --out f.parquet")
	rows, err := table.Read[table.Row](w.Context(), filepath.Join(w.folder, "f.parquet"))
	w.must(err)
	for _, row := range rows {
		if want := cooling(float64(*row.IX)/4, row.Time, map[string]float64{"0": 0.2, "1": 0.4}[row.Env]); !(math.Abs(*row.Mean-want) < 0.02) {
			t.Fatalf("point %d at time %g is %g, and should be %g", *row.IX, row.Time, *row.Mean, want)
		}
	}
}
