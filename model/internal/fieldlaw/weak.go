package fieldlaw

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/pde"
	"condp/model"
	"condp/numerics/equation"
)

// A weakForm is one environment's equation u' = Σ c·term, times bumps φ(x)·ψ(t) and summed over the grid and the gaps:
//
//	Σᵢ ψᵢ·⟨φ, uᵢ₊₁ − uᵢ⟩ = Σ c·Σᵢ ψᵢ·Δᵢ·⟨φ, termᵢ + termᵢ₊₁⟩/2
//
// Each bump gives a row of a regression, in which the noise has largely averaged out (Messenger and Bortz 2021). The
// bumps vanish at the edges, so the rows hardly depend on what happens there.
type weakForm struct {
	space   *pde.Space
	tracks  []*track
	states  [][][]float64 // of each track and snapshot, without the modes that hold only noise
	bumps   [2]kernels.Matrix[float64]
	reach   int         // half the length of a bump in time, in gaps
	targets [][]float64 // the left side, for each channel
}

// bump is (1 − s²)⁸, which is much like a bell with a deviation of 0.23.
func bump(s float64) float64 { return math.Pow(max(1-s*s, 0), 8) }

// bumpsInReach start within half the length of each, as more would add little. A side is at least fewestInSide such halves long.
const bumpsInReach, fewestInSide = 3, 6

// The half-width of a bump, in radians of the usual wave. A wide one averages the most noise without hiding that wave.
// A narrow one shows small features too, which may be all that tells two laws apart.
const wide, narrow = 3, 1

func (f filter) newWeakForm(tracks []*track, radians float64) *weakForm {
	w := &weakForm{space: f.space, tracks: tracks}
	modes, ny := f.space.Modes(), f.space.Waves[1]
	var waves [2]model.Tally // the mean of k² in what moves
	var moved, stepped model.Tally
	for _, t := range tracks {
		var states [][]float64
		for i, seen := range t.seen {
			state := slices.Clone(seen)
			for k := range state {
				const faint = 0.1 // a mode with this share of the noise's power is kept whole
				scale := f.scales[k/modes]
				if !f.space.IsHeld(k) {
					state[k] *= min(t.power[k]/(faint*scale.Noise*scale.Noise), 1)
				}
				if i == 0 {
					continue
				}
				power := square((state[k] - states[0][k]) / scale.Motion)
				for axis, wave := range [2]int{k % modes / ny, k % ny} {
					waves[axis].Add(model.Tally{Sum: power * square(f.space.Numbers(axis)[wave]), Count: power})
				}
				addSquare(&moved, (state[k]-states[0][k])/scale.Motion)
				addSquare(&stepped, (state[k]-states[i-1][k])/scale.Motion)
			}
			states = append(states, state)
		}
		w.states = append(w.states, states)
	}
	for axis, n := range f.space.Nodes() {
		perNode := math.Sqrt(waves[axis].Sum/max(waves[axis].Count, math.SmallestNonzeroFloat64)) * f.space.Spacing[axis] * float64(f.Points[axis]) / float64(n)
		w.bumps[axis] = spaceBumps(n, radians*min(1/perNode, float64(n)/(wide*fewestInSide)))
	}
	const longest = 20 // Nor may a bump hide the usual change.
	w.reach = int(min(2*math.Sqrt(moved.Sum/max(stepped.Sum, math.SmallestNonzeroFloat64)), longest))
	channels := f.variables()
	w.targets = w.sum(channels, func(float64) (before, after float64) { return -1, 1 })
	return w
}

// spaceBumps returns a row for each bump along n nodes, of about a given half-width.
func spaceBumps(n int, reach float64) kernels.Matrix[float64] {
	const fewestNodes = 4
	last := float64(n - 1)
	reach = max(min(max(reach, fewestNodes), last/2), 0.5)
	count := max(int((last-2*reach)*bumpsInReach/reach)+1, 1)
	bumps := kernels.Dense(make([]float64, count*n), count, n)
	for b := range count {
		centre := last/2 + (float64(b)-float64(count-1)/2)*reach/bumpsInReach
		for p := range n {
			bumps.Row(b)[p] = bump((float64(p) - centre) / reach)
		}
	}
	return bumps
}

// columns returns the right side's, one for each term.
func (w *weakForm) columns(terms []*equation.Expr) [][]float64 {
	return w.sum(terms, func(gap float64) (before, after float64) { return gap / 2, gap / 2 })
}

// sum returns each term's sums under the bumps, given the weights of a gap's two ends.
func (w *weakForm) sum(terms []*equation.Expr, weigh func(gap float64) (before, after float64)) [][]float64 {
	e, x, y := w.space.NewEvaluator(), w.bumps[0], w.bumps[1]
	values, columns := make([][]float64, len(terms)), make([][]float64, len(terms))
	for j, term := range terms {
		values[j] = e.Add(term)
	}
	yColumns := kernels.Dense(make([]float64, len(y.Data)), y.Cols, y.Rows)
	kernels.Transpose(yColumns, y)
	size := x.Rows * y.Rows
	half, tested := kernels.Dense(make([]float64, x.Cols*y.Rows), x.Cols, y.Rows), make([]float64, size)
	for k := 0; k < len(w.tracks) && len(terms) > 0; k++ {
		t := w.tracks[k]
		gaps := len(t.Times) - 1
		reach := max(min(w.reach, gaps/4), 1)
		var centres []int // in gaps
		for centre := reach / 2; centre < gaps-reach/2; centre += max(reach/bumpsInReach, 1) {
			centres = append(centres, centre)
		}
		first := len(columns[0])
		for j := range columns {
			columns[j] = append(columns[j], make([]float64, len(centres)*size)...)
		}
		for i, state := range w.states[k] {
			weights := make([]float64, len(centres))
			for b, centre := range centres {
				if i > 0 {
					_, after := weigh(t.Times[i] - t.Times[i-1])
					weights[b] += after * bump(float64(i-1-centre)/float64(reach))
				}
				if i < gaps {
					before, _ := weigh(t.Times[i+1] - t.Times[i])
					weights[b] += before * bump(float64(i-centre)/float64(reach))
				}
			}
			e.Evaluate(state, t.Times[i])
			for j := range columns {
				kernels.MatMul(half, kernels.Dense(values[j], x.Cols, y.Cols), yColumns, kernels.Set)
				kernels.MatMul(kernels.Dense(tested, x.Rows, y.Rows), x, half, kernels.Set)
				for b, weight := range weights {
					if weight != 0 {
						floats.AddScaled(columns[j][first+b*size:][:size], weight, tested)
					}
				}
			}
		}
	}
	return columns
}

// guess returns the parameters of a law that fit the weak form best, from the best of some starts, and the size of each.
func (w *weakForm) guess(l *law, starts ...[]float64) (best, sizes []float64) {
	const iterations, tolerance = 60, 1e-10
	fixed := map[string][]float64{} // the columns of the terms that hold no parameter
	var shapes []*equation.Expr
	for _, t := range slices.Concat(l.terms...) {
		if !slices.ContainsFunc(l.parameters, func(p language.Parameter) bool { return t.Shape.Uses(p.Name) }) {
			shapes = append(shapes, t.Shape)
		}
	}
	for j, column := range w.columns(shapes) {
		fixed[shapes[j].String()] = column
	}
	misfit := func(values []float64) []float64 {
		rows := len(w.targets[0])
		all := slices.Concat(w.targets...)
		for _, t := range l.at(values) {
			column := fixed[t.Shape.String()]
			if column == nil {
				column = w.columns([]*equation.Expr{t.Shape})[0]
			}
			floats.AddScaled(all[t.Channel*rows:][:rows], -t.Coefficient, column)
		}
		for c, target := range w.targets {
			floats.Scale(1/cmp.Or(floats.Norm(target, 2), 1), all[c*rows:][:rows])
		}
		return all
	}
	least := estimate{cost: math.Inf(1)}
	for i, start := range starts {
		steps := lo.Map(start, func(v float64, _ int) float64 { return 1e-3 * cmp.Or(math.Abs(v), 1) })
		e := minimise(l.parameters, [][]float64{start}, iterations, tolerance, func(values [][]float64, _ float64) (float64, []normal) {
			base := misfit(values[0])
			return floats.Dot(base, base) / 2, []normal{linearise(values[0], steps, base, misfit)}
		})
		if i == 0 || e.cost < least.cost || math.IsNaN(least.cost) {
			least = e
		}
	}
	for j, v := range least.values[0] {
		sizes = append(sizes, usable(1/math.Sqrt(least.normals[0].curvature[j*len(l.parameters)+j]), v))
	}
	return least.values[0], sizes
}

// usable returns a parameter's size, or failing that the size of its value, or 1.
func usable(size, value float64) float64 {
	if size > 0 && kernels.Finite(size) {
		return size
	}
	return cmp.Or(math.Abs(value), 1)
}
