package condp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/selection"
	"condp/model/internal/terms"
)

const (
	// The neural field goes unchallenged if its misfit over a gap, as a share of the square of
	// a mean move, is under exactFit, or under closeFit on data too many to be overfitted.
	exactFit, closeFit = 1e-4, 0.02
	plentyOfValues     = 1000
)

// New returns CoNDP, which sizes itself to the data. It has two kinds of field. The neural one
// suits precise data, in which the channels are the whole state. The mixed-effects ones of
// package terms suit noise, hidden states, doses, inputs and covariates. Where both apply, the
// neural field trains first, and the others challenge it unless it leaves little to explain.
func New(s model.Settings, data model.Summary) (model.Model, error) {
	written := s.Equations != nil && s.Equations.Text != ""
	onlyNeural := written || data.Shape.IsField() || data.Shape.Channels > terms.MaxChannels
	simulates := s.Objective == "simulation" // which the neural field cannot, as it always has process noise
	switch {
	case data.Shape.IsField() && (data.Driven() || data.Gaps.Count == 0):
		return nil, errors.New("a field needs snapshots at two times, and cannot have doses, inputs or covariates; leave out --grid, or --dose, --input and --covariate")
	case simulates && onlyNeural:
		return nil, fmt.Errorf("with equations, a grid or over %d channels, the model condp always has process noise\nLeave out model.objective, or with equations use --model ude", terms.MaxChannels)
	case !written && (data.Driven() || data.Gaps.Count == 0 || simulates):
		return choose(s, data, nil)
	}
	neural, err := newProcess(s, data)
	if err != nil {
		return nil, err
	}
	if onlyNeural {
		return neural, nil
	}
	return choose(s, data, pretrained{neural, data})
}

// choose returns the model that chooses between the libraries of terms and any pretrained field.
func choose(s model.Settings, data model.Summary, pretrained selection.Pretrained) (model.Model, error) {
	candidates, err := terms.Candidates(s, data)
	if err != nil {
		return nil, err
	}
	return selection.New(s, data, pretrained, candidates), nil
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
		if misfit, move := 2*measurement+drift*in.gap, moves.Mean/in.sd[c]; move > 0 && !(misfit <= bar*move*move) {
			return false
		}
	}
	return true
}

func (in pretrained) Describe([]float32) model.Candidate {
	return model.Candidate{Terms: "neural", Hidden: in.states - in.shape.Channels, CodeSize: in.codeSize, Weights: in.field.Weights(), Freedom: math.NaN()}
}
