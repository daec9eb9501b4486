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
	// a mean move, is under exactFit, or under closeFit on data too many to be overfitted.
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
	if in.data.Values() >= plentyOfValues {
		bar = closeFit
	}
	for c, moves := range in.data.Moves {
		measurement, drift := in.noise(weights, c)
		if misfit, move := 2*measurement+drift*in.Gap, moves.Mean/in.SD[c]; move > 0 && !(misfit <= bar*move*move) {
			return false
		}
	}
	return true
}

func (in pretrained) Essential() []model.Stage { return in.schedule(false) }

func (in pretrained) Describe([]float32) model.Candidate {
	return model.Candidate{Terms: "neural", Hidden: in.States - in.Space.Channels, CodeSize: in.codeSize, Weights: in.field.Weights(), Freedom: math.NaN()}
}
