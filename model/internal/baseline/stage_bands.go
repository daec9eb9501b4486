package baseline

import (
	"math"

	"condp/model"
)

const (
	// A band has a width for each bin of the time since the latest measurement. The
	// first bin ends at firstLead mean gaps, and each other is twice as long as the last.
	leadBins, firstLead = 10, 0.5
	// bandHorizons is how far the bands' trials reach, in the budget's horizons.
	bandHorizons = 4
)

// leadBin returns the bin of a lead, which may lie beyond the last.
func (m *learner) leadBin(lead float64) int {
	return int(math.Ceil(math.Log2(max(lead/(firstLead*m.Gap), 1))))
}

// band returns the standard deviation of channel c's error after a lead.
func (m *learner) band(weights []float32, c int, lead float64) float64 {
	bin := m.leadBin(lead)
	return math.Ldexp(float64(m.bands.Of(weights)[c*leadBins+min(bin, leadBins-1)]), max(0, bin-leadBins+1))
}

// bandTask sets the bands to the RMS errors of forecasts of the held-out windows,
// or of the training windows if none is held out.
type bandTask struct{ *learner }

func (bandTask) Begin(*model.Params) {}

func (t bandTask) Bind(windows []model.Window) model.Worker { return bandWorker{t.learner, windows} }

// Revise never lets a band narrow with the lead. Past the longest lead that was
// tried, it grows in proportion.
func (t bandTask) Revise(p *model.Params, sums []float64) (bool, error) {
	bands := t.bands.Of(p.Weights)
	tallies := sums[:2*len(bands)]
	tried := 0.0
	for i := range bands {
		tried += tallies[2*i+1]
	}
	if tried == 0 {
		tallies = sums[len(tallies):]
	}
	for c := range t.shape.Channels {
		band, sd := bands[c*leadBins:][:leadBins], 0.0
		for bin := range band {
			if squares, count := tallies[2*(c*leadBins+bin)], tallies[2*(c*leadBins+bin)+1]; count > 0 {
				sd = max(math.Sqrt(squares/count+leastSquare), sd/2)
			}
			band[bin], sd = float32(sd), 2*sd
		}
		for bin, next := leadBins-1, float32(1); bin >= 0; bin-- {
			if band[bin] == 0 {
				band[bin] = next
			}
			next = band[bin]
		}
	}
	return true, nil
}

type bandWorker struct {
	*learner
	windows []model.Window
}

// Survey returns a sum of squares and a count for each band: of the held-out
// windows, and then of the others.
func (b bandWorker) Survey(p model.Params) model.Survey {
	w, size, points := newWalker(b.learner), 2*b.bands.Rows*leadBins, b.shape.Points()
	sums := make([]float64, 2*size)
	training, heldOut := b.split(b.windows)
	for part, tracks := range [][]track{heldOut, training} {
		trials := b.trials(tracks, b.note(p.Weights, stepNote), bandHorizons*b.horizon, float64(4*surveyBatches*b.batchMoves*b.lanes))
		w.walkAll(p.Weights, p.Codes, trials, func(_ *episode, mv move, got []float32) {
			bin := min(b.leadBin(mv.lead), leadBins-1)
			for i, v := range mv.target {
				if r := float64(got[i] - v); math.Abs(r) < b.limit() {
					at := part*size + 2*(i/points*leadBins+bin)
					sums[at], sums[at+1] = sums[at]+r*r, sums[at+1]+1
				}
			}
		})
	}
	return model.Survey{Sums: sums}
}
