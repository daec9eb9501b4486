package fieldlaw

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/stat"

	"condp/internal/kernels"
	"condp/internal/pde"
	"condp/internal/spectral"
	"condp/internal/stats"
	"condp/model"
	"condp/model/internal/stored"
)

// leastNoise is the share of a channel's motion under which no noise is taken to be, as a solver's own error is not far below.
const leastNoise = 1e-4

// A field is a grid with its channels. Its methods read snapshots with no law at hand.
type field struct {
	pde.Grid
	channels []string
}

func (f field) points() int { return f.Points[0] * f.Points[1] }

// of returns one channel's values in a snapshot.
func (f field) of(snapshot []float64, channel int) []float64 {
	return snapshot[channel*f.points():][:f.points()]
}

// lines calls visit with the first index, the stride and the length of each line of one channel's points along an axis.
func (f field) lines(axis int, visit func(first, stride, n int)) {
	strides := [2]int{f.Points[1], 1}
	for i := 0; i < f.Points[1-axis] && f.Points[axis] > 1; i++ {
		visit(i*strides[1-axis], strides[axis], f.Points[axis])
	}
}

// eachLine calls visit with each line of a channel: its axis, its values from its first on, its stride and its length.
// It leaves out each first snapshot, as a start need not suit the edges.
func (f field) eachLine(all []model.Trajectory, channel int, visit func(axis int, u []float64, stride, n int)) {
	for _, t := range all {
		for i := 1; i < len(t.Times); i++ {
			for axis := range f.Points {
				f.lines(axis, func(first, stride, n int) { visit(axis, f.of(t.At(i), channel)[first:], stride, n) })
			}
		}
	}
}

// edge marks the points at which a line ends.
func (f field) edge() []bool {
	edge := make([]bool, f.points())
	for axis := range f.Points {
		f.lines(axis, func(first, stride, n int) { edge[first], edge[first+(n-1)*stride] = true, true })
	}
	return edge
}

func square(v float64) float64 { return v * v }

// addSquare adds the square of v to a tally, unless v is missing.
func addSquare(t *model.Tally, v float64) {
	if !math.IsNaN(v) {
		t.Sum, t.Count = t.Sum+v*v, t.Count+1
	}
}

// wander returns the variance over time of the points that are marked, or of all if there are no marks.
func (f field) wander(t model.Trajectory, channel int, marks []bool) (squares model.Tally) {
	width := f.points() * len(f.channels)
	for p := range f.points() {
		if marks != nil && !marks[p] {
			continue
		}
		var count, mean, sum float64
		for at := channel*f.points() + p; at < len(t.Values); at += width {
			if v := t.Values[at]; !math.IsNaN(v) {
				count++
				step := v - mean
				mean += step / count
				sum += step * (v - mean)
			}
		}
		squares.Add(model.Tally{Sum: sum, Count: max(count-1, 0)})
	}
	return squares
}

// scales returns each channel's motion and noise.
func (f field) scales(all []model.Trajectory) []stored.FieldChannel {
	scales := make([]stored.FieldChannel, len(f.channels))
	for c := range scales {
		var moved, size model.Tally
		for _, t := range all {
			moved.Add(f.wander(t, c, nil))
			for _, v := range f.of(t.At(0), c) {
				addSquare(&size, v)
			}
		}
		const rounding = 1e-3 // of single precision, over leastNoise
		motion := cmp.Or(max(math.Sqrt(moved.Sum/max(moved.Count, 1)), rounding*math.Sqrt(size.Sum/max(size.Count, 1))), 1)
		noise := max(min(f.roughness(all, c), motion), leastNoise*motion)
		scales[c] = stored.FieldChannel{Motion: motion, Noise: noise, Roughness: noise}
	}
	return scales
}

// roughness returns the size of the white noise that would give a channel its high differences, along the grid or
// in time. A smooth field adds little to those, so this is an upper bound on its noise. It is infinite if nothing shows it.
func (f field) roughness(all []model.Trajectory, channel int) float64 {
	const inSpace, inTime = 6, 4 // the orders
	// A sharp start must not count, and the coarser estimate only where it is clearly the lower.
	const sharp, clearly = 1.3, 0.7
	var snapshots []float64
	var overTime model.Tally
	for _, t := range all {
		for i := range t.Times {
			var squares model.Tally
			values := f.of(t.At(i), channel)
			for axis, n := range f.Points {
				weights := differences([]float64{0, 1, 2, 3, 4, 5, 6}[:min(inSpace+1, n)])
				f.lines(axis, func(first, stride, n int) {
					addDifferences(&squares, values[first:], weights, n-len(weights)+1, stride, stride)
				})
			}
			if squares.Count > 0 {
				snapshots = append(snapshots, squares.Mean())
			}
			if i+inTime < len(t.Times) {
				width := len(t.At(i))
				addDifferences(&overTime, t.Values[i*width+channel*f.points():], differences(t.Times[i:i+inTime+1]), f.points(), 1, width)
			}
		}
	}
	variance := math.Inf(1)
	if snapshots != nil {
		variance = stat.Mean(snapshots, nil)
		if median := stats.Median(snapshots); variance > sharp*median {
			variance = median
		}
	}
	if overTime.Mean() < clearly*variance {
		variance = overTime.Mean()
	}
	return math.Sqrt(variance)
}

// differences returns the weights of the divided difference at some places, scaled so that it keeps the size of white
// noise. They are NaN if two places are the same.
func differences(places []float64) []float64 {
	weights := slices.Repeat([]float64{1}, len(places))
	for i, at := range places {
		for j, other := range places {
			if i != j {
				weights[i] *= (places[len(places)-1] - places[0]) / (at - other)
			}
		}
	}
	kernels.Scale(weights, 1/math.Sqrt(kernels.Dot(weights, weights)), weights)
	return weights
}

// addDifferences adds the squares of so many weighted sums of values a stride apart, each a shift after the last.
func addDifferences(squares *model.Tally, values, weights []float64, count, shift, stride int) {
	for i := range count {
		sum := 0.0
		for j, w := range weights {
			sum += w * values[i*shift+j*stride]
		}
		addSquare(squares, sum)
	}
}

// hasSeam reports whether the field jumps where its edges would meet on a ring: by clearly more than between the
// neighbours there, and than between neighbours on average.
func (f field) hasSeam(all []model.Trajectory) bool {
	const clearly = 2.5
	for c := range f.channels {
		var across, beside, anywhere [2]model.Tally
		f.eachLine(all, c, func(axis int, u []float64, stride, n int) {
			last := (n - 1) * stride
			addSquare(&across[axis], u[0]-u[last])
			addSquare(&beside[axis], u[0]-u[stride])
			addSquare(&beside[axis], u[last]-u[last-stride])
			addDifferences(&anywhere[axis], u, []float64{1, -1}, n-1, stride, stride)
		})
		for axis := range across {
			if across[axis].Mean() > clearly*max(beside[axis].Mean(), anywhere[axis].Mean()) {
				return true
			}
		}
	}
	return false
}

// hasFlux reports whether the field slopes at its edges. Beside a wall, the first step is only half of the second.
func (f field) hasFlux(all []model.Trajectory, scales []stored.FieldChannel) bool {
	const nearlyAll, clearly = 0.7, 3 // of the second step's square, where a wall has a quarter; times the noise's
	for c, scale := range scales {
		var outer, inner model.Tally
		f.eachLine(all, c, func(_ int, u []float64, stride, n int) {
			for _, end := range [][2]int{{0, stride}, {(n - 1) * stride, -stride}} {
				if at, inwards := end[0], end[1]; n > 2 {
					addSquare(&outer, u[at]-u[at+inwards])
					addSquare(&inner, u[at+inwards]-u[at+2*inwards])
				}
			}
		})
		if noise := 2 * scale.Noise * scale.Noise; outer.Mean() > clearly*noise && outer.Mean()-noise > nearlyAll*(inner.Mean()-noise) {
			return true
		}
	}
	return false
}

// isStill reports whether some values wander by no more than a channel's noise does. So they do if nothing shows it.
func isStill(wander model.Tally, scale stored.FieldChannel) bool {
	const chance = 2
	return !(wander.Mean() > chance*scale.Noise*scale.Noise)
}

// guessEdges returns the boundaries that the snapshots allow at first sight, the likeliest first.
func (f field) guessEdges(all []model.Trajectory, scales []stored.FieldChannel) []spectral.Boundary {
	still := true
	for c, scale := range scales {
		var wander model.Tally
		for _, t := range all {
			wander.Add(f.wander(t, c, f.edge()))
		}
		// On a rough field the noise is overrated, and the edges must then be far stiller than the rest too.
		const stiller = 0.25
		scale.Noise = min(scale.Noise, stiller*scale.Motion)
		still = still && isStill(wander, scale)
	}
	switch seam := f.hasSeam(all); {
	case seam && (still || f.hasFlux(all, scales)):
		return []spectral.Boundary{spectral.Fixed}
	case seam:
		return []spectral.Boundary{spectral.Walls}
	case still:
		return []spectral.Boundary{spectral.Periodic, spectral.Fixed}
	}
	return []spectral.Boundary{spectral.Periodic}
}

// filled returns t's values with none missing. Fixed edges that keep still are at their means, which are less noisy.
func (f field) filled(t model.Trajectory, scales []stored.FieldChannel) (values []float64, moving bool) {
	values = slices.Clone(t.Values)
	width, edge := len(t.At(0)), f.edge()
	for c := 0; c < len(scales) && f.Boundary == spectral.Fixed; c++ {
		still := isStill(f.wander(t, c, edge), scales[c])
		moving = moving || !still
		for p := range edge {
			if edge[p] {
				steady(values[c*f.points()+p:], width, t.Times, still)
			}
		}
	}
	if !slices.ContainsFunc(values, math.IsNaN) {
		return values, moving
	}
	for u := range slices.Chunk(values, f.points()) {
		for axis := range f.Points {
			f.lines(axis, func(first, stride, n int) {
				interpolate(u[first:], stride, n, func(i int) float64 { return float64(i) })
			})
		}
	}
	for at := range width {
		steady(values[at:], width, t.Times, false)
	}
	for i, v := range values {
		if math.IsNaN(v) { // in a channel that was never measured
			values[i] = 0
		}
	}
	return values, moving
}

// steady fills in one point's values over time, or sets them all to their mean.
func steady(values []float64, stride int, times []float64, toMean bool) {
	if !toMean {
		interpolate(values, stride, len(times), func(i int) float64 { return times[i] })
		return
	}
	own := make([]float64, len(times))
	for i := range own {
		own[i] = values[i*stride]
	}
	for i, mean := 0, stats.Mean(own); i < len(own); i++ {
		values[i*stride] = mean
	}
}

// interpolate replaces the missing ones among n values, linearly between those that are there and level beyond them.
func interpolate(values []float64, stride, n int, place func(i int) float64) {
	before := -1
	for i := range n + 1 {
		if i < n && math.IsNaN(values[i*stride]) {
			continue
		}
		for j := before + 1; j < i && (before >= 0 || i < n); j++ {
			switch {
			case before < 0:
				values[j*stride] = values[i*stride]
			case i == n || place(i) == place(before):
				values[j*stride] = values[before*stride]
			default:
				share := (place(j) - place(before)) / (place(i) - place(before))
				values[j*stride] = (1-share)*values[before*stride] + share*values[i*stride]
			}
		}
		before = i
	}
}

// countGaps returns how many lie between the snapshots of some trajectories.
func countGaps(all []model.Trajectory) int {
	return lo.SumBy(all, func(t model.Trajectory) int { return len(t.Times) - 1 })
}

// A filter needs some gaps to settle, and a weak form some for a bump.
const fewestGaps, usualGaps = 3, 32

// stretches returns an environment's trajectories that move, or evenly spread parts of them with about so many gaps in all.
func stretches(env []model.Trajectory, gaps int) (kept []model.Trajectory) {
	const parts = 4
	env = slices.DeleteFunc(slices.Clone(env), func(t model.Trajectory) bool { return len(t.Times) == 0 || t.Times[0] == t.Times[len(t.Times)-1] })
	gaps = max(gaps, fewestGaps)
	if countGaps(env) <= gaps {
		return env
	}
	var all []model.Trajectory
	longest := max(min(gaps, usualGaps), gaps/parts)
	for _, t := range env {
		for i, n := 0, (len(t.Times)-2)/longest+1; i < n; i++ {
			all = append(all, t.Slice(i*(len(t.Times)-1)/n, (i+1)*(len(t.Times)-1)/n+1))
		}
	}
	for i, n := 0, max(gaps*len(all)/countGaps(all), 1); i < n; i++ {
		kept = append(kept, all[i*len(all)/n])
	}
	return kept
}
