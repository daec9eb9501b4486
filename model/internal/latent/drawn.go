package latent

import "condp/model/internal/timeline"

// Drawn returns the last batch as arrays, so that scripts/bench can give it to a peer. "resumed" has a number for each lane, "look"
// and "move" a row of them for each tick, and "measured", "shown" and "values" a row for each tick and channel.
func (w *worker) Drawn() map[string][]float32 {
	g := graph[float32]{paths: w.batch}
	lanes, ticks, channels := len(w.batch), g.length(), len(w.Channels)
	resumed, look, move := make([]float32, lanes), make([]float32, ticks*lanes), make([]float32, ticks*lanes)
	size := ticks * channels * lanes
	measured, shown, values := make([]float32, size), make([]float32, size), make([]float32, size)
	for lane, p := range w.batch {
		if p.resumed || !w.Starts {
			resumed[lane] = 1
		}
		for k, t := range p.ticks {
			look[k*lanes+lane], move[k*lanes+lane] = t.look, t.move
			for i, e := range t.events {
				if e.Kind != timeline.Measurement {
					continue
				}
				at := (k*channels+e.Index)*lanes + lane
				measured[at], values[at] = 1, float32(w.plausible(e.Index, e.Value))
				if t.shown[i] {
					shown[at] = 1
				}
			}
		}
	}
	return map[string][]float32{"resumed": resumed, "look": look, "move": move, "measured": measured, "shown": shown, "values": values}
}
