package latent

import (
	"condp/model/internal/timeline"
)

// A tick is one evaluation of the field, and what then happens: a look at the state some way along the
// step, for the decoder and perhaps the encoder; a move along it; and a dose.
type tick struct {
	look, move    float32          // in steps
	events        []timeline.Event // measurements, of different channels, and questions
	shown         []bool           // of each event: the encoder takes it in
	before, after []float64        // the inputs
	dose          float32
}

// A path is how a trajectory is solved. Its nodes are a step apart, counted from the last thing that acted on the
// state: a value that is shown, a dose or a change of the inputs. Anything else is looked up between the nodes, and so moves none.
type path struct {
	ticks      []tick
	covariates []float64
	resumed    bool      // the recording began earlier
	past       []float64 // or nil
	cut        bool      // it has too many ticks to reach its last event
}

// newPath follows a timeline's events from one on. shown says of each whether the encoder
// takes it in, and they end where it does. The path has so many ticks at most, and reuses p's.
func newPath(p path, line *timeline.Timeline, from int, shown []bool, most int) path {
	const rounding = 1e-6
	events, node, inputs := line.Events[from:][:len(shown)], 0.0, line.Inputs[0]
	for i := from - 1; i >= 0 && len(line.Inputs) > 1; i-- {
		if e := line.Events[i]; e.Kind == timeline.Input {
			inputs = line.Inputs[e.Index]
			break
		}
	}
	p.ticks, p.covariates, p.resumed = p.ticks[:0], line.Covariates, from > 0
	if p.resumed {
		node = events[0].Time
	}
	looked := false // the last tick did nothing else, so that its evaluation can serve a move too
	for len(events) > 0 && len(p.ticks) < most {
		if events[0].Time-node > 1+rounding {
			if !looked {
				p.ticks = append(p.ticks, tick{before: inputs, after: inputs})
			}
			p.ticks[len(p.ticks)-1].move, node, looked = 1, node+1, false
			continue
		}
		n, acts := together(events), false
		t := tick{look: float32(events[0].Time - node), events: events[:n], shown: shown[:n], before: inputs}
		for i, e := range t.events {
			switch e.Kind {
			case timeline.Input:
				inputs = line.Inputs[e.Index]
			case timeline.Dose:
				t.dose += float32(e.Value)
			}
			acts = acts || shown[i] || e.Kind == timeline.Input || e.Kind == timeline.Dose
		}
		looked = !acts && t.look <= 1-rounding
		if !looked {
			t.move, node = t.look, events[0].Time
		}
		t.after = inputs
		p.ticks, events, shown = append(p.ticks, t), events[n:], shown[n:]
	}
	p.cut = len(events) > 0
	return p
}

// together returns how many of the first events share a tick: they are at one time, and none is a replicate or reads the state after a dose.
func together(events []timeline.Event) int {
	for i := 1; i < len(events); i++ {
		e, last := events[i], events[i-1]
		if e.Time != last.Time || last.Kind == timeline.Dose && e.Kind.Reads() || e.Kind == timeline.Measurement && last.Kind == timeline.Measurement && e.Index <= last.Index {
			return i
		}
	}
	return len(events)
}
