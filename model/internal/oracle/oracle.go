// Package oracle fits the true equations of a simulated system to the
// observations that the other models see. Its error is what the data allow.
//
// An environment's code is the system's free parameters, in the order of their
// names. The only weight is the standard deviation of the noise.
package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"condp/model"
	"condp/numerics/systems"
)

// Levels of noise, as shares of the data's standard deviation.
const (
	startNoise = 0.1
	// leastNoise keeps bands open on clean data, well above the solver's error.
	leastNoise = 1e-6
	// exactNoise is the most at which a measurement is taken for the state.
	exactNoise = 1e-5
)

type oracle struct {
	system systems.System
	fixed  systems.Params
	names  []string // of the free parameters
	ranges [][2]float64
	data   model.Summary
	spread float64 // the root mean variance of the channels
}

// New returns the oracle of the system that s.Truth names.
func New(s model.Settings, data model.Summary) (model.Model, error) {
	if s.Truth == nil {
		return nil, errors.New("the oracle needs a simulated system, whose equations it fits; choose another model for measured data")
	}
	if s.Truth.Equations != nil {
		return newWritten(s, data)
	}
	system, err := systems.Lookup(s.Truth.System)
	if err != nil {
		return nil, err
	}
	if channels, points := len(system.Channels()), system.Grid().Points(); channels != data.Shape.Channels || points != data.Shape.Points() {
		return nil, fmt.Errorf("a state of %s has %d channels of %d values, but the data have %d of %d", s.Truth.System, channels, points, data.Shape.Channels, data.Shape.Points())
	}
	m, given := &oracle{system: system, data: data}, systems.Params{}
	maps.Copy(given, s.Truth.Fixed)
	for _, name := range slices.Sorted(maps.Keys(s.Truth.Free)) {
		r := s.Truth.Free[name]
		if !(r[0] <= r[1]) {
			return nil, fmt.Errorf("the range of %s is [%g, %g], and must ascend", name, r[0], r[1])
		}
		given[name] = (r[0] + r[1]) / 2
		if r[0] < r[1] {
			m.names, m.ranges = append(m.names, name), append(m.ranges, r)
		}
	}
	if m.fixed, err = systems.Resolve(system, given); err != nil {
		return nil, err
	}
	for _, c := range data.Channels {
		m.spread += c.SD() * c.SD() / float64(len(data.Channels))
	}
	m.spread = cmp.Or(math.Sqrt(m.spread), 1)
	return m, nil
}

func (m *oracle) Blocks() []model.Block { return []model.Block{{Name: "noise", Rows: 1, Cols: 1}} }
func (m *oracle) CodeSize() int         { return len(m.names) }

// WindowGaps is enough to tell the noise from the start and the parameters.
func (m *oracle) WindowGaps() int { return 64 }

func (m *oracle) Start(uint64) model.Params {
	return model.Params{Weights: []float32{float32(startNoise * m.spread)}, Codes: make([]float32, m.data.Environments*len(m.names))}
}

func (m *oracle) Stages() []model.Stage {
	return []model.Stage{{Name: "noise", Rounds: noiseRounds, Task: noiseTask{m}}}
}

func (m *oracle) Predictor(weights []float32) model.Predictor { return m.predictor(weights) }

// predictor is the oracle at a known level of noise.
type predictor struct {
	*oracle
	noise  float64
	params systems.Params // scratch
}

func (m *oracle) predictor(weights []float32) *predictor {
	return &predictor{m, float64(weights[0]), maps.Clone(m.fixed)}
}

// belief returns a copy of c. If c is nil, it returns what the ranges alone say:
// their middles, give or take half their widths.
func (m *oracle) belief(c *model.Code) model.Code {
	n := len(m.names)
	b := model.Code{Mean: make([]float64, n), Precision: make([]float64, n*n)}
	for k, r := range m.ranges {
		b.Mean[k], b.Precision[k*n+k] = (r[0]+r[1])/2, 4/((r[1]-r[0])*(r[1]-r[0]))
	}
	if c != nil {
		copy(b.Mean, c.Mean)
		copy(b.Precision, c.Precision)
	}
	return b
}

// simulate returns the states at times under the free parameters, or nil if the
// solution fails.
func (p *predictor) simulate(free, start, times []float64) []float64 {
	for k, name := range p.names {
		p.params[name] = free[k]
	}
	states, err := p.system.Simulate(p.params, start, times)
	if err != nil {
		return nil
	}
	return states
}
