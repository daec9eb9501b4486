package mixed

// A hindsight is what later measurements say of the state at one point of a trace, as in the smoother of
// Bryson and Frazier: the smoothed mean is the filter's plus P·pull, and its covariance is P − P·weight·P.
// Each row of pull has a column for each of those in the trace's rows.
type hindsight struct {
	pull, spare [][]float64
	weight      [][]float64
}

// A listener hears of each tick of a trace, from the last to the first, with the hindsight just after
// it. For a measurement it also gets the pull on the value itself, and that pull's weight.
type listener func(done tick, after *hindsight, pull []float64, weight float64)

// smooth walks back along t, with some rows of a width, and returns the hindsight at the start.
func (f *form) smooth(t *trace, rows []float64, width int, hear listener) *hindsight {
	n := f.states
	h := &hindsight{newRows(n, width), newRows(n, width), newRows(n, n)}
	pull, weighted, half := make([]float64, width), make([]float64, n), newRows(n, n)
	for at := len(t.ticks) - 1; at >= 0; at-- {
		done := t.ticks[at]
		if done.event != measured {
			if hear(done, h, nil, 0); done.event == stepped {
				h.retreat(t.numbers[done.data:], half)
			}
			continue
		}
		c, gain := done.index, t.numbers[done.data:][:n]
		clear(pull)
		addScaled(pull, 1/done.span, rows[len(rows)-width:])
		rows = rows[:len(rows)-width]
		for i, g := range gain {
			addScaled(pull, -g, h.pull[i])
			weighted[i] = dot(h.weight[i], gain)
		}
		weight := 1/(done.span*done.span) + dot(gain, weighted)
		hear(done, h, pull, weight)
		addScaled(h.pull[c], 1, pull)
		for i, v := range weighted {
			h.weight[c][i] -= v
			h.weight[i][c] -= v
		}
		h.weight[c][c] += weight
	}
	return h
}

// retreat takes h back through a step. half is scratch.
func (h *hindsight) retreat(transition []float64, half [][]float64) {
	n := len(h.pull)
	for i, row := range h.spare {
		clear(row)
		clear(half[i])
		for j := range n {
			addScaled(row, transition[j*n+i], h.pull[j])
			addScaled(half[i], transition[j*n+i], h.weight[j])
		}
	}
	h.pull, h.spare = h.spare, h.pull
	for i, row := range h.weight {
		clear(row)
		for j, v := range half[i] {
			addScaled(row, v, transition[j*n:])
		}
	}
}

// revise smooths the mean of a filtered belief and its slopes, and returns the smoothed variances.
func (h *hindsight) revise(b belief) []float64 {
	n, variances := len(b.state), b.variances()
	for i := range n {
		row := b.covariance[i*n:][:n]
		for j, v := range row {
			b.state[i] += v * h.pull[j][0]
			addScaled(b.slopes[i], v, h.pull[j][1:])
			variances[i] -= v * dot(h.weight[j], row)
		}
	}
	return variances
}
