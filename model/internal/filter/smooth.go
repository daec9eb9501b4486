package filter

import (
	"math"

	"condp/model/internal/dense"
)

// NoiseEvidence says how each value's two variances should change. At the
// maximum of the likelihood, each Seen equals its Expected; otherwise their
// ratio is a good factor to apply. Evidence adds up over tracks.
type NoiseEvidence struct{ Measurement, Process Ratio }

// A Ratio compares the squared disturbances with their expectation.
type Ratio struct{ Seen, Expected float64 }

// Smooth revises a filtered track's nodes in the light of its later measurements.
func (f *Filter) Smooth(t *Track) { f.backward(t, nil) }

// WeighNoise adds a filtered track's evidence on each value's noise.
func (f *Filter) WeighNoise(evidence []NoiseEvidence, t *Track) { f.backward(t, evidence) }

// backward is the Bryson–Frazier recursion. score is the gradient of the later
// measurements' log-likelihood by the state, and information its curvature.
func (f *Filter) backward(t *Track, evidence []NoiseEvidence) {
	n := f.Block
	f.scratch = sized(f.scratch, 3*n*n+2*n)
	score, work, information := f.scratch[:n], f.scratch[n:2*n], f.scratch[2*n:][:n*n]
	tmp, lost := f.scratch[2*n+n*n:][:n*n], f.scratch[2*n+2*n*n:]
	for first := 0; first < f.Width; first += n {
		clear(score)
		clear(information)
		for k := len(t.Nodes) - 1; k >= 0; k-- {
			node := &t.Nodes[k]
			if evidence == nil {
				covariance := node.Covariance[first*n:][:n*n]
				copy(lost, information)
				clear(tmp)
				sandwich(lost, tmp, covariance, n, n, 1)
				for i := range n {
					node.State[first+i] += float32(dense.Dot(covariance[i*n:][:n], score))
				}
				for i, v := range lost {
					covariance[i] -= v
				}
			}
			for i := n - 1; i >= 0; i-- {
				innovation, variance := node.innovations[first+i], node.variances[first+i]
				if variance == 0 {
					continue
				}
				if evidence != nil && k > 0 {
					innovation *= math.Sqrt(Trust(innovation * innovation / variance))
				}
				gain := node.gains[(first+i)*n:][:n]
				for j := range n {
					work[j] = dense.Dot(information[j*n:][:n], gain)
				}
				disturbance, expected := innovation/variance-dense.Dot(gain, score), 1/variance+dense.Dot(gain, work)
				score[i] += disturbance
				for j, v := range work {
					information[i*n+j] -= v
					information[j*n+i] -= v
				}
				information[i*n+i] += expected
				if evidence != nil {
					evidence[first+i].Measurement.add(disturbance*disturbance, expected)
				}
			}
			if k == 0 {
				break
			}
			if span := node.span; evidence != nil {
				for i := range n {
					evidence[first+i].Process.add(span*score[i]*score[i], span*information[i*n+i])
				}
			}
			switch {
			case len(node.transition) > 0:
				clear(work)
				for i, p := range score {
					for j, v := range node.transition[i*n:][:n] {
						work[j] += float64(v) * p
					}
				}
				copy(score, work)
				clear(tmp)
				sandwich(information, tmp, node.transition, n, 1, n)
			case node.fresh || f.Coupled() || f.Pins(t, k-1):
				clear(score)
				clear(information)
			}
		}
	}
}

func (r *Ratio) add(seen, expected float64) { r.Seen, r.Expected = r.Seen+seen, r.Expected+expected }
