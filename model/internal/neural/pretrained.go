package neural

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/selection"
)

const (
	// The neural field goes unchallenged if its misfit over a gap, as a share of the square of
	// a mean move, is under exactFit, or under closeFit on data too many to be overfitted. A field
	// that is too large for Newton's method can come that close, and still be far behind a sparse law.
	exactFit, closeFit = 1e-4, 0.02
	plentyOfValues     = 1000
)

// New returns the model.
func New(s model.Settings, data model.Summary) (selection.Pretrained, error) {
	m, err := newProcess(s, data)
	if err != nil {
		return nil, err
	}
	return pretrained{m, data}, nil
}

// Suits reports whether a field that New has returned can win. One that is too large for Newton's method learns only
// from single gaps, and so needs nearly whole states that are close together. One that has lost its products too is far behind the other fields.
func Suits(field selection.Pretrained) bool {
	// The share of the values that is measured, a mean move in standard deviations, and the times of a trajectory. With
	// fewer, states that soon settle can have small moves on average, and long gaps on which the solver's steps never settle.
	const whole, near, long = 0.9, 0.3, 20
	in := field.(pretrained)
	channels, move := float64(len(in.data.Channels)), 0.0
	for c, moves := range in.data.Moves {
		move += moves.Mean / in.SD[c] / channels
	}
	dense := float64(in.data.Values()) >= whole*channels*float64(in.data.Times.Count) && move <= near
	dense = dense && in.data.Times.Count >= long*in.data.Spans.Count
	return len(in.recipe.tiers) > 0 || dense && in.States <= maxQuadraticStates
}

// IsLongShot reports whether data are so few that the field is as a rule not worth training before the other fields
// have been tried. On those it goes unchallenged only if they have no noise.
func IsLongShot(data model.Summary) bool { return data.Values() < plentyOfValues }

// pretrained is the neural field as a [selection.Pretrained].
type pretrained struct {
	*process
	data model.Summary
}

func (in pretrained) Unrivalled(weights []float32) bool {
	if slices.ContainsFunc(weights, flat.Missing) { // its training failed, which constant channels would not show below
		return false
	}
	bar := exactFit
	if in.data.Values() >= plentyOfValues && len(in.recipe.tiers) > 0 {
		bar = closeFit
	}
	for c, moves := range in.data.Moves {
		measurement, processNoise := in.noise(weights, c)
		if misfit, move := 2*measurement+processNoise*in.Gap, moves.Mean/in.SD[c]; move > 0 && !(misfit <= bar*move*move) {
			return false
		}
	}
	return true
}

func (in pretrained) Essential() []model.Stage { return in.schedule(false) }

func (in pretrained) Describe([]float32) model.Candidate {
	return model.Candidate{Terms: "neural", Hidden: in.States - in.Space.Channels, CodeSize: in.codeSize, Weights: in.field.Weights(), Freedom: math.NaN()}
}
