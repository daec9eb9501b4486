package attention

import (
	"math"

	"condp/model/internal/flat"
	"condp/model/internal/fourier"
)

// gridToken describes each channel by numbers that do not change under translation:
// its mean, variance and roughness, their slopes, and the size of its change.
func (s *Units) gridToken(dst, state, before []float32, span float64) {
	points := s.Space.Points()
	for c := range s.Space.Channels {
		field, past, token := state[c*points:][:points], before[c*points:][:points], dst[8*c:]
		now, ok := s.describe(field)
		if !ok {
			continue
		}
		token[0], token[1], token[2], token[3] = 1, float32(now[0]), float32(now[1]/2), float32(now[2]/2)
		then, ok := s.describe(past)
		if !ok {
			continue
		}
		moved := 0.0
		for i, v := range field {
			if change := v - past[i]; !flat.Missing(change) {
				moved += float64(change*change) / float64(points)
			}
		}
		token[4], token[5], token[6], token[7] = s.slope(4*(now[0]-then[0]), span), s.slope(now[1]-then[1], span), s.slope(now[2]-then[2], span), s.slope(math.Sqrt(moved), span)
	}
}

// describe returns a field's mean, and the logarithms of its variance and of the
// share of that between neighbours. It reports false if nothing was measured.
func (s *Units) describe(field []float32) (features [3]float64, ok bool) {
	const least = 1e-6
	side := s.Space.Grid[1]
	var count, sum, squares, rough float64
	for first := 0; first < len(field); first += side {
		line, below := field[first:][:side], field[(first+side)%len(field):][:side]
		for j, v := range line {
			if flat.Missing(v) {
				continue
			}
			count, sum, squares = count+1, sum+float64(v), squares+float64(v)*float64(v)
			beside := line[0]
			if j+1 < side {
				beside = line[j+1]
			}
			for _, step := range [2]float32{below[j] - v, beside - v} {
				if !flat.Missing(step) {
					rough += float64(step * step)
				}
			}
		}
	}
	mean := sum / count
	variance := max(squares/count-mean*mean, 0) + least
	return [3]float64{mean, math.Log(variance), math.Log((rough/count + least) / variance / (fourier.ReferenceWave * fourier.ReferenceWave))}, count > 0
}
