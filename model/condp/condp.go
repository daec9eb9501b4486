// Package condp is the Context-informed Neural ODE Process of Liu, Cui, Yang and Yang. docs/model.md and
// docs/measured.md describe its two kinds of field.
package condp

import (
	"errors"
	"fmt"

	"condp/model"
	"condp/model/internal/neural"
	"condp/model/internal/selection"
	"condp/model/internal/terms"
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
	field, err := neural.New(s, data)
	if err != nil || onlyNeural {
		return field, err
	}
	return choose(s, data, field)
}

// choose returns the model that chooses between the libraries of terms and any pretrained field.
func choose(s model.Settings, data model.Summary, pretrained selection.Pretrained) (model.Model, error) {
	candidates, err := terms.Candidates(s, data)
	if err != nil {
		return nil, err
	}
	return selection.New(s, data, pretrained, candidates), nil
}
