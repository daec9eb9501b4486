package neural

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/filter"
)

const (
	// minMisfit is the least variance that a mean gap adds. It is a little above
	// what float32 rounding does to a standardised state, and ends the training.
	minMisfit = 4e-10
	// Neither variance falls below minShare of the other, so that it can return.
	minShare = 1e-3
	// No state's misfit counts as less than misfitTie of the worst channel's. Else
	// the easy channels take over the shared weights, and the hard ones get worse.
	misfitTie = 0.1
	// maxNoiseRevision limits a variance's change in one round.
	maxNoiseRevision = 10
	// Where the measurement noise is under faintShare of the misfit, it is probed in one iteration out of probeEvery.
	faintShare, probeEvery = 0.15, 4
)

// noise returns state c's measurement variance, and its process noise in a unit of time.
func (m *process) noise(weights []float32, c int) (measurement, processNoise float64) {
	return math.Exp(2 * float64(weights[m.measurement.Offset+c])), math.Exp(2 * float64(weights[m.processNoise.Offset+c]))
}

// setNoise sets state c's measurement variance, and its process noise over a mean gap.
func (m *process) setNoise(weights []float32, c int, measurement, misfit float64) {
	misfit = max(misfit, minShare*measurement, minMisfit)
	weights[m.measurement.Offset+c] = float32(math.Log(max(measurement, minShare*misfit)) / 2)
	weights[m.processNoise.Offset+c] = float32(math.Log(misfit/m.Gap) / 2)
}

// noiseSums is the length of the evidence on the noise: two ratios for each state.
func (m *process) noiseSums() int { return 4 * m.States }

// weighNoise adds the filtered tracks' evidence on the noise to sums.
func (e *engine) weighNoise(sums []float64, tracks []*filter.Track) {
	evidence := make([]filter.NoiseEvidence, e.Width())
	for _, t := range tracks {
		if !t.Lost {
			e.filter.WeighNoise(evidence, t)
		}
	}
	for i, v := range evidence {
		s := sums[4*(i/e.Space.Points()):]
		if !e.filter.Exact {
			s[0], s[1] = s[0]+v.Measurement.Seen, s[1]+v.Measurement.Expected
		}
		s[2], s[3] = s[2]+v.Process.Seen, s[3]+v.Process.Expected
	}
}

// probeNoise weighs the noise on a sample of w, and reports true, if the filter is
// exact and so would take noise for misfit. The engine then needs a new job.
func (e *engine) probeNoise(sums []float64, w windows, p model.Params) bool {
	if !e.filter.Exact {
		return false
	}
	e.use(job{weights: p.Weights, outlook: probing})
	e.loss(w.fixedSample(2*e.recipe.probeGaps), p, func(_ int, group []*filter.Track) { e.weighNoise(sums, group) })
	return true
}

// reviseNoise moves each variance towards its maximum likelihood. Where the
// filter was exact, it saw no measurement noise, which then keeps its share.
func (m *process) reviseNoise(weights []float32, sums []float64) {
	factor := func(ratio []float64, otherwise float64) float64 {
		if f := ratio[0] / ratio[1]; f >= 0 {
			return min(max(f, 1.0/maxNoiseRevision), maxNoiseRevision)
		}
		return otherwise
	}
	measurements, misfits := make([]float64, m.States), make([]float64, m.States)
	for c := range m.States {
		measurement, processNoise := m.noise(weights, c)
		misfitFactor := factor(sums[4*c+2:], 1)
		measurements[c], misfits[c] = measurement*factor(sums[4*c:], misfitFactor), processNoise*m.Gap*misfitFactor
	}
	least := misfitTie * slices.Max(misfits[:m.Space.Channels])
	for c := range m.States {
		m.setNoise(weights, c, measurements[c], max(misfits[c], least))
	}
}

// noiseless reports whether each channel's measurement noise is faint beside the worst misfit.
func (m *process) noiseless(weights []float32) bool {
	var noise, misfit float64
	for c := range m.Space.Channels {
		measurement, processNoise := m.noise(weights, c)
		noise, misfit = max(noise, measurement), max(misfit, processNoise*m.Gap)
	}
	return noise < faintShare*misfit
}

// within reports whether no channel's variance over a mean gap exceeds limit.
func (m *process) within(weights []float32, limit float64) bool {
	for c := range m.Space.Channels {
		if measurement, processNoise := m.noise(weights, c); measurement+processNoise*m.Gap > limit {
			return false
		}
	}
	return true
}

// independence returns the share of the residuals that count as independent. A
// misfit repeats along a trajectory and over a grid; noise does not.
func (m *process) independence(weights []float32) float64 {
	const ofMisfit, gridPoints = 0.1, 16
	if m.Space.IsField() { // single gaps cannot tell the two apart
		return min(1, gridPoints/float64(m.Space.Points()))
	}
	noisy := 0.0
	for c := range m.Space.Channels {
		measurement, processNoise := m.noise(weights, c)
		noisy += measurement / (measurement + processNoise*m.Gap) / float64(m.Space.Channels)
	}
	return ofMisfit + (1-ofMisfit)*noisy*noisy
}
