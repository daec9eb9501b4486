package weak

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"condp/model"
)

const (
	// mostGrowth is the factor by which an error of the state may grow within a stretch.
	mostGrowth = 30
	// longestPath, in spreads, is about a dozen swings. Over many more, a slightly wrong frequency is a trap for a fit.
	longestPath = 80
	// chaoticGrowth, over a whole trajectory, makes it hopeless to follow by one solution.
	chaoticGrowth = 300
)

// Stretches cuts the environment's trajectories into stretches as long as a law can predict. Jacobian sets the law's at a node. It
// also reports whether errors grow as in chaos. They are followed as one vector, which soon turns the way of the fastest growth.
func (v *Curves) Stretches(env []model.Trajectory, jacobian func(dst *mat.Dense, node int)) (all []model.Trajectory, chaotic bool) {
	const fewestChaotic = 3 // states
	n := len(v.data.channels)
	slopes, before, after := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	cuts := make([][]float64, len(env))
	for _, r := range v.recordings {
		for i := range n {
			before.SetVec(i, math.Sin(float64(1+i*i)))
		}
		before.ScaleVec(1/before.Norm(2), before)
		var growth, whole, path float64
		for k, first := 1, 0; k < len(r.times); k++ {
			node, last, moved := (r.ends[k-1]+r.ends[k])/2, (r.ends[max(k-2, 0)]+r.ends[k-1])/2, 0.0
			jacobian(slopes, node)
			factor := v.step(after, before, slopes, r.times[k]-r.times[k-1])
			growth, whole = max(growth+factor, 0), max(whole+factor, 0)
			chaotic = chaotic || whole > math.Log(chaoticGrowth) && n >= fewestChaotic
			for c, own := range v.data.channels {
				if move := math.Abs(v.Columns[c][node]-v.Columns[c][last]) - math.Sqrt(noiseVariance(own.noise, v.Columns[c][node])); move > 0 && own.spread > 0 {
					moved += move / own.spread / float64(n)
				}
			}
			path += moved
			if (growth > math.Log(mostGrowth) || path > longestPath) && k-first >= fewestTimes && len(r.times)-k >= fewestTimes {
				cuts[r.source], first, growth, path = append(cuts[r.source], r.times[k]), k, 0, 0
			}
		}
	}
	for i, t := range env {
		for _, cut := range cuts[i] {
			at := sort.SearchFloat64s(t.Times, cut)
			all, t = append(all, t.Slice(0, at)), t.Slice(at, len(t.Times))
			t.Start = t.Times[0]
		}
		all = append(all, t)
	}
	return all, chaotic
}

// step moves a unit error, in spreads, over a gap by the implicit midpoint rule, which stiffness cannot upset. It returns the logarithm of its growth.
func (v *Curves) step(scratch, unit *mat.VecDense, slopes *mat.Dense, gap float64) float64 {
	for i, own := range v.data.channels {
		for j, other := range v.data.channels {
			scaled := 0.0
			if own.spread > 0 {
				scaled = -gap / 2 * slopes.At(i, j) * other.spread / own.spread
			}
			slopes.Set(i, j, scaled)
		}
		slopes.Set(i, i, 1+slopes.At(i, i))
	}
	if math.IsNaN(floats.Sum(slopes.RawMatrix().Data)) || scratch.SolveVec(slopes, unit) != nil {
		return 0
	}
	unit.AddScaledVec(unit, -2, scratch)
	length := unit.Norm(2)
	unit.ScaleVec(1/length, unit)
	return math.Log(length)
}
