package ude

import (
	"slices"

	"condp/internal/lanes"
	"condp/model/internal/sde"
)

// These make a system an [sde.Formula].

func (m *ude) Twin() sde.System {
	s := m.newSystem()
	if s.guardCount == 0 && len(s.clocked) == 0 {
		return s
	}
	return newSwitched(s)
}

// widest returns [sde.Layout.Widest]. Sensitivities that are any wider fill the vectors better than the environments do, and so
// do the stages of a step if there are few environments.
func (s *system) widest() int {
	const alone, together, several = 1, 24, 4 // columns, and environments
	switch {
	case len(s.passes) > 0 || s.guardCount > 0:
		return 0
	case s.data.Environments < several:
		return alone
	}
	return together
}

func (s *system) Givens() []float64 {
	s.givens = append(append(append(s.givens[:0], s.origin, s.direction), s.byCoordinate...), s.variables[s.FirstParameter():s.TimeAt()]...)
	return s.givens
}

func (s *system) Record(r *lanes.Recorder, givens, z []lanes.Value, time lanes.Value) (rates []lanes.Value, byState, byCoordinate [][]lanes.Value) {
	origin, direction, slopes, held := givens[0], givens[1], givens[2:][:len(s.order)], givens[2+len(s.order):]
	variables := slices.Concat(z, held, []lanes.Value{r.MulAdd(direction, time, origin)})
	for i, size := range s.Sizes[:len(z)] {
		variables[i] = r.Mul(z[i], r.Constant(size))
	}
	rates, gradients := s.rates.Record(r, variables)
	for i, gradient := range gradients {
		factor := r.Mul(direction, r.Constant(1/s.Sizes[i]))
		rates[i], byState, byCoordinate = r.Mul(factor, rates[i]), append(byState, nil), append(byCoordinate, nil)
		for j, size := range s.Sizes[:len(z)] {
			byState[i] = append(byState[i], r.Mul(gradient[j], r.Mul(factor, r.Constant(size))))
		}
		for j, k := range s.order {
			byCoordinate[i] = append(byCoordinate[i], r.Mul(gradient[s.FirstParameter()+k], r.Mul(factor, slopes[j])))
		}
	}
	return rates, byState, byCoordinate
}
