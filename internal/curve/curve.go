// Package curve finds the peaks, areas and crossings of a function of time that is given as a chain of parabolas.
// The chain may jump between two of them, as at a dose.
package curve

import (
	"math"
	"slices"
)

// A Path follows several quantities. Each of its pieces has three times, its start, middle and end, and all the values at each.
type Path struct {
	Times, Values []float64
	// Asked has a solver's values at the times that it was asked for, where it alone knows on which side of a jump those lie.
	Asked []float64
}

// Plus returns the sum of p and another path, in the memory of an old one. The other is zero before its first piece
// and after its last. Where it has a gap, so has the sum.
func (p Path) Plus(other, old Path) Path {
	sum, width := Path{Times: old.Times[:0], Values: old.Values[:0]}, len(p.Values)/max(len(p.Times), 1)
	j := 0 // the first of the other's pieces that has not ended
	for i := 0; i < len(p.Times); i += 3 {
		for end := p.Times[i]; end < p.Times[i+2]; {
			start := end
			for j < len(other.Times) && other.Times[j+2] <= start {
				j += 3
			}
			overlaps := j < len(other.Times) && other.Times[j] <= start
			end = p.Times[i+2]
			switch {
			case overlaps:
				end = min(end, other.Times[j+2])
			case j < len(other.Times):
				end = min(end, other.Times[j])
				if j > 0 {
					continue
				}
			}
			for _, time := range [...]float64{start, start + (end-start)/2, end} {
				sum.Times = append(sum.Times, time)
				for c := range width {
					value := p.at(i, c, width, time)
					if overlaps {
						value += other.at(j, c, width, time)
					}
					sum.Values = append(sum.Values, value)
				}
			}
		}
	}
	return sum
}

// at returns quantity c at a time, on the piece that begins with time number i.
func (p Path) at(i, c, width int, time float64) float64 {
	values := p.Values[i*width+c:]
	arc := Arc{Values: [3]float64{values[0], values[width], values[2*width]}}
	return arc.at((time - p.Times[i]) / (p.Times[i+2] - p.Times[i]))
}

// An Arc is the parabola through three evenly spaced values.
type Arc struct {
	From, To float64
	Values   [3]float64
}

// Arcs are in the order of time.
type Arcs []Arc

// rounding returns how far apart two times near some others may lie and be the same.
func rounding(from, to float64) float64 { return 1e-10*(to-from) + 1e-13*math.Abs(to) }

// Append adds the arcs of a function of a path's values between two times. A jump at either time lies outside.
func (arcs Arcs) Append(p Path, from, to float64, value func(time float64, values []float64) float64) Arcs {
	least, width := rounding(from, to), len(p.Values)/max(len(p.Times), 1)
	for i := 0; i < len(p.Times); i += 3 {
		a := Arc{From: p.Times[i], To: p.Times[i+2]}
		start, end := max(a.From, from), min(a.To, to)
		if !(end-start > least) {
			continue
		}
		for k := range a.Values {
			a.Values[k] = value(p.Times[i+k], p.Values[(i+k)*width:][:width])
		}
		if start > a.From || end < a.To {
			first, last := (start-a.From)/(a.To-a.From), (end-a.From)/(a.To-a.From)
			a = Arc{start, end, [3]float64{a.at(first), a.at((first + last) / 2), a.at(last)}}
		}
		arcs = append(arcs, a)
	}
	return arcs
}

// coefficients returns those of the parabola c + b·s + a·s², where s is the share of its length.
func (arc *Arc) coefficients() (a, b, c float64) {
	y := &arc.Values
	return 2 * (y[0] - 2*y[1] + y[2]), 4*y[1] - 3*y[0] - y[2], y[0]
}

func (arc *Arc) at(share float64) float64 {
	a, b, c := arc.coefficients()
	return c + share*(b+share*a)
}

// Cover reports whether the arcs have a number for all of the time between two others.
func (arcs Arcs) Cover(from, to float64) bool {
	const slivers = 1e-4 // the share that may be lost to rounding, in very many arcs
	length := 0.0
	for _, arc := range arcs {
		length += arc.To - arc.From + 0*(arc.Values[0]+arc.Values[1]+arc.Values[2]) // NaN, unless those are finite
	}
	return length >= (1-slivers)*(to-from)
}

// Extreme returns the greatest value if sign is 1, or the least if it is −1, and the first time that has it.
func (arcs Arcs) Extreme(sign float64) (value, time float64) {
	value = -sign * math.Inf(1)
	for _, arc := range arcs {
		a, b, c := arc.coefficients()
		for _, share := range [...]float64{0, -b / (2 * a), 1} {
			if v := c + share*(b+share*a); 0 <= share && share <= 1 && sign*v > sign*value {
				value, time = v, arc.From+share*(arc.To-arc.From)
			}
		}
	}
	return value, time
}

// Area returns the integral, which is Simpson's rule.
func (arcs Arcs) Area() (area float64) {
	for _, arc := range arcs {
		area += (arc.To - arc.From) * (arc.Values[0] + 4*arc.Values[1] + arc.Values[2]) / 6
	}
	return area
}

// TimeAboveZero returns for how long the value is.
func (arcs Arcs) TimeAboveZero() (time float64) {
	for _, arc := range arcs {
		a, b, c := arc.coefficients()
		q := -(b + math.Copysign(math.Sqrt(b*b-4*a*c), b)) / 2 // the form of the roots that a straight line survives
		cuts := [...]float64{0, q / a, c / q, 1}
		for i, share := range cuts {
			if !(0 <= share && share <= 1) {
				cuts[i] = 0
			}
		}
		slices.Sort(cuts[:])
		for i, end := range cuts[1:] {
			if arc.at((cuts[i]+end)/2) > 0 {
				time += (end - cuts[i]) * (arc.To - arc.From)
			}
		}
	}
	return time
}
