package mixed

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"sync"
)

var Debug = os.Getenv("DEBUG") != ""
var knobs sync.Map

func K(name string, v float64) float64 {
	if x, ok := knobs.Load(name); ok {
		return x.(float64)
	}
	if s := os.Getenv("K_" + name); s != "" {
		v, _ = strconv.ParseFloat(s, 64)
	}
	knobs.Store(name, v)
	return v
}

func (j judge) dump(p *population, folds []fold, e entry) {
	if K("dump", 0) == 0 {
		return
	}
	f := newField(p.form)
	f.set(p.centre[:p.weights])
	sd := func(v []float64) (o []float64) {
		for _, x := range v {
			o = append(o, math.Sqrt(x))
		}
		return
	}
	fmt.Printf("%v w=%.2f\n  eff=%.2f\n  noise=%.2g\n  var=%.2f\n", p.shape, f.w, p.centre[p.weights:], p.noise, sd(p.variation.variances))
	var a [3][5]float64
	for i, t := range j.targets(folds) {
		g := e.guesses[i]
		if K("dump", 0) == 2 {
			fmt.Printf("o%d %.2f %.2f±%.2f\n", t.outlook, t.value, g.mean, math.Sqrt(g.variance()))
		}
		if !finite(g.mean) {
			a[t.outlook][4]++
			continue
		}
		a[t.outlook][0]++
		a[t.outlook][1] += (g.mean - t.value) * (g.mean - t.value)
		a[t.outlook][2] += g.variance()
	}
	for _, x := range a {
		fmt.Printf("  [rmse %.3f sd %.3f failed %.0f]", math.Sqrt(x[1]/x[0]), math.Sqrt(x[2]/x[0]), x[4])
	}
	fmt.Println()
}
