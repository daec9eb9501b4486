package mechanism

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/numerics/equation"
	"condp/numerics/random"
)

const (
	// rectangles is how many are tried along each state, beyond one for each unknown. A few would
	// do, but for terms such as max(x − c, 0), which act in only a part of the range.
	rectangles = 16
	// dependent is the share of a direction that may be left, by rounding, of one that others span.
	dependent = 1e-6
	// AnyNetwork names the calls of nn among a parameter's rivals.
	AnyNetwork = "nn()"
)

// Rivals returns, for each parameter, the names of what can make up for a change in it at every
// state, so that no data could determine it. It is nil for a parameter that data can determine,
// and empty for one that has no effect. parameters are the fitted values.
//
// The test is structural, and takes each call of nn for any function g of its arguments. A change δθ
// goes unseen if, for some δg,
//
//	∂f/∂θ·δθ + ∂f/∂g·δg(z) = 0 at every z
//
// That is tried at the corners of random rectangles in two of the states or settings. δg is free at each corner,
// but the same at two that g cannot tell apart. The unit and the zero of a hidden state count among θ,
// as nothing measures them.
func (m *Mechanism) Rivals(parameters []float64) [][]string {
	var names []string
	for _, p := range m.Parameters {
		names = append(names, p.Name)
	}
	for _, h := range m.floating() {
		names = append(names, "the unit of "+m.States[h], "the zero of "+m.States[h])
	}
	var arguments []int // the places of what a rate may be a function of
	for place, name := range m.Variables() {
		if place < len(m.States) || place >= len(m.States)+len(parameters)+len(m.Parts) && name != language.Amount {
			arguments = append(arguments, place)
		}
	}
	alone, beside := mat.NewSymDense(len(names), nil), mat.NewSymDense(len(names), nil)
	rates, r := m.Compile(m.Rates), random.NewKey(0, "rectangles").Rand()
	for i, n := 0, len(arguments); i < rectangles*n+len(names); i++ {
		first, apart := i%n, 1+i/n%(n-1)
		whole, left := m.rectangle(rates, parameters, [2]int{arguments[first], arguments[(first+apart)%n]}, r)
		addProducts(alone, whole)
		addProducts(beside, left)
	}

	rivals := make([][]string, len(parameters))
	unseen, unseenAlone := nullProjector(beside, alone), nullProjector(alone, alone)
	for i := range rivals {
		if unseen.At(i, i) < dependent || m.isSeen(names[i]) {
			continue
		}
		rivals[i] = []string{}
		for j, name := range names {
			if j != i && math.Abs(unseen.At(i, j)) > dependent {
				rivals[i] = append(rivals[i], name)
			}
		}
		if unseen.At(i, i) > unseenAlone.At(i, i)+dependent {
			rivals[i] = append(rivals[i], AnyNetwork)
		}
	}
	return rivals
}

// isSeen reports whether a name shows outside the rates: in a channel, a start or a dose.
func (m *Mechanism) isSeen(name string) bool {
	return slices.ContainsFunc(slices.Concat(m.Observed, m.Initials, m.DoseExprs(-1)), func(e *equation.Expr) bool { return e != nil && e.Uses(name) })
}

// floating returns the states whose unit and zero nothing fixes.
func (m *Mechanism) floating() (states []int) {
	for i, name := range m.States {
		if !m.isSeen(name) && m.Initials[i] == nil && len(m.DoseExprs(i)) == 0 {
			states = append(states, i)
		}
	}
	return states
}

// rectangle returns the columns of ∂f/∂θ at the corners of a random rectangle along two variables,
// and what the best δg leaves of them.
func (m *Mechanism) rectangle(rates *language.Program, parameters []float64, sides [2]int, r *rand.Rand) (whole, left [][]float64) {
	const corners = 4 // bit i of a corner's number says that it lies at the far end of side i
	firstPart, parts := len(m.States)+len(parameters), len(m.Parts)
	var points [corners][]float64
	for corner := range points {
		for variable, size := range m.Sizes {
			value := 2 * size * r.Float64()
			if span, measured := m.spans[m.Variables()[variable]]; measured {
				value = span.Min + (span.Max-span.Min)*r.Float64()
			}
			points[corner] = append(points[corner], value)
		}
		copy(points[corner][len(m.States):], parameters)
	}
	// twin returns the first corner that is the same as the given one in all of some variables.
	names := m.Variables()
	twin := func(corner int, variables ...string) (first int) {
		for i, side := range sides {
			if slices.Contains(variables, names[side]) {
				first |= corner & (1 << i)
			}
		}
		return first
	}

	// Each call of nn has a column for each corner, of which twins share the first.
	var columns [][]float64
	for corner, point := range points {
		for i, name := range names {
			if i < firstPart || i >= firstPart+parts {
				point[i] = points[twin(corner, name)][i]
			}
		}
		for j, part := range m.Parts {
			point[firstPart+j] = points[twin(corner, part.Args...)][firstPart+j]
		}
		for i, row := range m.sensitivities(rates, point) {
			for len(columns) < len(row)+(corners-1)*parts {
				columns = append(columns, make([]float64, corners*len(m.States)))
			}
			for j, v := range row {
				column := (corners-1)*parts + j
				if j < parts {
					column = corners*j + twin(corner, m.Parts[j].Args...)
				}
				columns[column][corner*len(m.States)+i] = v
			}
		}
	}
	for _, column := range columns[corners*parts:] {
		whole = append(whole, slices.Clone(column))
	}
	return whole, projectOut(columns, corners*parts)
}

// sensitivities returns a row for each rate, of its derivatives at a point: by each call of nn, by each
// parameter, and by the unit and the zero of each hidden state. A row that is not finite is zero.
func (m *Mechanism) sensitivities(rates *language.Program, point []float64) (rows [][]float64) {
	firstPart, values := m.FirstPart(), make([]float64, len(m.States))
	rates.Evaluate(values, point)
	for i, rate := range values {
		gradient := rates.Gradient(i)
		row := slices.Concat(gradient[firstPart:][:len(m.Parts)], gradient[len(m.States):firstPart])
		for k, p := range m.Parameters {
			if m.isSeen(p.Name) {
				row[len(m.Parts)+k] = 0
			}
		}
		for _, h := range m.floating() {
			byUnit := gradient[h] * point[h]
			if h == i {
				byUnit -= rate
			}
			if math.Abs(byUnit) < dependent*math.Abs(rate) { // as when a rate is proportional to its own state
				byUnit = 0
			}
			row = append(row, byUnit, gradient[h])
		}
		floats.Scale(1/m.Spreads[i], row)
		if !kernels.Finite(floats.Dot(row, row)) {
			clear(row)
		}
		rows = append(rows, row)
	}
	return rows
}

// projectOut returns the columns after the first n, less their parts along those, by Gram–Schmidt.
func projectOut(columns [][]float64, n int) [][]float64 {
	squares := make([]float64, n)
	for j := range squares {
		squares[j] = floats.Dot(columns[j], columns[j])
	}
	for j, pivot := range columns[:n] {
		square := floats.Dot(pivot, pivot)
		if square <= dependent*dependent*squares[j] {
			continue
		}
		for _, column := range columns[j+1:] {
			floats.AddScaled(column, -floats.Dot(column, pivot)/square, pivot)
		}
	}
	return columns[n:]
}

func addProducts(gram *mat.SymDense, columns [][]float64) {
	for i, a := range columns {
		for j, b := range columns[:i+1] {
			gram.SetSym(i, j, gram.At(i, j)+floats.Dot(a, b))
		}
	}
}

// nullProjector returns the projector on the null space of gram, in units that give scale a diagonal of ones.
func nullProjector(gram, scale *mat.SymDense) *mat.SymDense {
	n := gram.SymmetricDim()
	scaled, projector := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			if size := math.Sqrt(scale.At(i, i)) * math.Sqrt(scale.At(j, j)); size > 0 {
				scaled.SetSym(i, j, gram.At(i, j)/size)
			}
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(scaled, true) {
		return projector
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for i, value := range eigen.Values(nil) {
		if value < dependent*dependent {
			projector.SymRankOne(projector, 1, vectors.ColView(i))
		}
	}
	return projector
}
