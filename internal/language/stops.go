package language

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

const (
	// maxStops bounds the work on a wave that no solver could follow either.
	maxStops = 200_000

	// probes is how many times are tried between two stops, for where a sum or a product of two
	// monotone parts turns.
	probes = 16
)

// Stops returns the ascending times in (from, to) at which a solver must end a step so as to miss
// nothing that the expressions do in [syntax.Time]. They are where a part that holds only the time and the
// constants switches, changes sign or turns. Each such part is monotone between two stops, so that
// a pulse, however brief, has its peak at the end of a step, where error control sees it.
//
// A switch has its new value at its stop, and its old one at the float64 before it. Switches that
// depend on anything else, such as a state, are not found. An expression may be nil.
func Stops(exprs []*equation.Expr, constants map[string]float64, from, to float64) ([]float64, error) {
	f := stopFinder{from: from, to: to}
	var stops []float64
	for _, e := range exprs {
		if e != nil && from < to {
			stops = union(stops, f.find(e.Substituted(constants)))
		}
	}
	if f.found > maxStops {
		return nil, fmt.Errorf("the equations switch or turn more than %d times between t = %g and %g", maxStops, from, to)
	}
	return stops, nil
}

type stopFinder struct {
	from, to float64
	found    int
}

func union(a, b []float64) []float64 {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// find works from the leaves up: between the stops of its arguments, an operation is simple.
func (f *stopFinder) find(e *equation.Expr) (stops []float64) {
	if !e.Uses(syntax.Time) {
		return nil
	}
	for _, arg := range e.Args {
		stops = union(stops, f.find(arg))
	}
	if e.Find(func(part *equation.Expr) bool {
		return isNetwork(part) || part.Op == syntax.Name && part.Name != syntax.Time
	}) != nil {
		return stops
	}
	return f.refine(e, stops)
}

// refine adds the stops of an operation on the time alone to those of its arguments.
func (f *stopFinder) refine(e *equation.Expr, stops []float64) []float64 {
	self := newCurve(e)
	switch {
	case e.Op == syntax.Sin || e.Op == syntax.Cos:
		phase := newCurve(e.Args[0])
		return f.split(stops, 1, func(t float64) float64 { return math.Floor(phase.value(t) / (math.Pi / 2)) })
	case e.Op.Compares() || e.Op == syntax.Min || e.Op == syntax.Max:
		stops = f.refine(equation.New(syntax.Sub, e.Args...), stops)
	case len(e.Args) == 2 && e.Args[0].Uses(syntax.Time) && e.Args[1].Uses(syntax.Time):
		stops = f.split(stops, probes, func(t float64) float64 { return syntax.Sign.Apply(self.slope(t), 0) })
	}
	return f.split(stops, 1, func(t float64) float64 { return syntax.Sign.Apply(self.value(t), 0) })
}

// split adds the times at which a label changes. It cuts each span between two stops into pieces,
// in each of which it takes the label to be monotone.
func (f *stopFinder) split(stops []float64, pieces int, label func(t float64) float64) []float64 {
	var changes []float64
	var bisect func(a, b, atA, atB float64)
	bisect = func(a, b, atA, atB float64) {
		if cmp.Compare(atA, atB) == 0 || f.found > maxStops {
			return
		}
		middle := a + (b-a)/2
		if middle <= a || middle >= b {
			changes = append(changes, b)
			f.found++
			return
		}
		at := label(middle)
		// Rounding can make a label flicker, and then one change is enough.
		if at < min(atA, atB) || at > max(atA, atB) {
			at = atA
		}
		bisect(a, middle, atA, at)
		bisect(middle, b, at, atB)
	}
	edges := slices.Concat([]float64{f.from}, stops, []float64{f.to})
	for i, start := range edges[:len(edges)-1] {
		last := math.Nextafter(edges[i+1], start)
		a, atA := start, label(start)
		for k := pieces - 1; k >= 0; k-- {
			b := max(a, last-(last-start)*float64(k)/float64(pieces))
			atB := label(b)
			bisect(a, b, atA, atB)
			a, atA = b, atB
		}
	}
	return union(stops, changes)
}

// A curve is a function of the time alone.
type curve struct{ program *Program }

func newCurve(e *equation.Expr) curve {
	program, _ := Compile([]*equation.Expr{e}, []string{syntax.Time}) // it holds no other name
	return curve{program}
}

func (c curve) value(t float64) float64 {
	var value [1]float64
	c.program.Evaluate(value[:], []float64{t})
	return value[0]
}

func (c curve) slope(t float64) float64 {
	c.value(t)
	return c.program.Gradient(0)[0]
}
