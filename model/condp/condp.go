// Package condp is the Context-informed Neural ODE Process of Liu, Cui, Yang and Yang. docs/models.md
// describes its kinds of field.
package condp

import (
	"fmt"
	"slices"

	"condp/model"
	"condp/model/internal/fieldlaw"
	"condp/model/internal/fourier"
	"condp/model/internal/identify"
	"condp/model/internal/latent"
	"condp/model/internal/neural"
	"condp/model/internal/selection"
	"condp/model/internal/series"
	"condp/model/internal/terms"
)

const (
	// On plenty of data the latent field is hard to beat, and no library of terms is tried that has over costlyWeights, but for the simplest and the screened one.
	costlyWeights = 40
	// The neural field needs most channels of a state to be measured together. Under this share of them, it gives way on plenty of data.
	sparsest = 0.5
)

// New returns CoNDP, which sizes itself to the data. It has three kinds of field. The neural one suits precise
// data, in which the channels are the whole state. The libraries of terms suit few values, noise, hidden states, doses,
// inputs and covariates. The latent one suits many values of a law that lies inside neither. Where the neural field applies, it trains
// first, and the others are tried unless it leaves little to explain; on few values it is the other way round.
// Their rival is a model of series, which has no law, but knows the calendar.
func New(s model.Settings, data model.Summary) (model.Model, error) {
	written, channels := s.Equations != nil && s.Equations.Text != "", data.Shape.Channels
	simulates := s.Objective == "simulation" // which only the libraries can, as the others always have process noise
	switch {
	case s.Field.Channels != nil && data.Units == nil:
		return newField(s, data)
	case simulates && (written || data.Shape.IsField() || channels > terms.MaxChannels):
		return nil, fmt.Errorf("with equations, a grid or over %d channels, the model condp always has process noise\nLeave out model.objective, or with equations use --model ude", terms.MaxChannels)
	case written || data.Shape.IsField() || data.Units != nil: // of the stored models, only the neural field has units
		return neural.New(s, data)
	}
	// Only the libraries can use a censored value.
	alone := simulates || s.Censored
	var rivals selection.Rivals
	var err error
	if !alone && s.Hidden == 0 && s.DoseOrder != "after" && latent.Suits(data) {
		rivals.Learner = latent.New(s, data)
	}
	if rivals.Learner == nil && channels > terms.MaxChannels {
		return nil, tooWide(channels)
	}
	rich := rivals.Learner != nil && data.Values() >= latent.Plenty
	sparse := float64(data.Values()) < sparsest*float64(data.Times.Count*channels)
	outclassed := rich && sparse || rivals.Learner != nil && channels > neural.MaxChannels
	if !alone && !data.Driven() && data.Gaps.Count > 0 && !outclassed {
		if rivals.Pretrained, err = neural.New(s, data); err != nil {
			return nil, err
		}
		if s.Width == 0 && s.CodeSize == 0 && s.Hidden == 0 && !neural.Suits(rivals.Pretrained) {
			rivals.Pretrained = nil
		}
	}
	if rivals.Candidates, err = terms.Candidates(s, data); err != nil && rivals.Pretrained == nil && rivals.Learner == nil {
		return nil, err
	}
	if rich && rivals.Candidates != nil {
		cheap := slices.DeleteFunc(rivals.Candidates[1:], func(c selection.Candidate) bool {
			d := c.Describe(nil)
			return d.Weights > costlyWeights && d.Terms != selection.Screened
		})
		rivals.Candidates = rivals.Candidates[:1+len(cheap)]
	}
	// Settings that size a field ask for one, and so does a study, which scores it without its codes too.
	if s.AlwaysTuned && !alone && s.Hidden == 0 && s.CodeSize == 0 && series.Suits(s, data) {
		rivals.Series = series.New(s, data)
	}
	if s.AlwaysTuned && !alone && s.Objective == "" && s.Hidden == 0 && s.CodeSize == 0 && s.Width == 0 {
		rivals.Law = identify.NewField(s, data)
		rivals.PretrainedWaits = rivals.Pretrained != nil && rivals.Candidates != nil && rivals.Learner == nil && neural.IsLongShot(data)
	}
	return selection.New(s, data, rivals), nil
}

// tooWide returns the error for more channels than any form that suits the data can take.
func tooWide(channels int) error {
	const advice = "Choose some channels with --state, or give --grid if they are a field"
	if channels > latent.MaxChannels {
		return fmt.Errorf("the data have %d channels, and the limit is %d where the latent field applies, and otherwise %d\n%s", channels, latent.MaxChannels, terms.MaxChannels, advice)
	}
	return fmt.Errorf("the data have %d channels, and the limit is %d, as the latent field does not apply\n"+
		"That takes up to %d. It needs %d values, none censored; doses and inputs that begin at varied times;\n"+
		"only plain boluses by one route; and neither model.hidden nor --dose-order after\n%s", channels, terms.MaxChannels, latent.MaxChannels, latent.FewestValues, advice)
}

// newField returns the model of a user's grid: its law, or the neural field if no law fits or the settings size that.
func newField(s model.Settings, data model.Summary) (model.Model, error) {
	written := s.Equations != nil && s.Equations.Text != ""
	if written || fourier.Check(data.Shape.Grid) != nil && s.CodeSize+s.Width == 0 {
		return fieldlaw.New(s, data, nil)
	}
	return fieldlaw.New(s, data, func(s model.Settings) (fieldlaw.Fallback, error) { return neural.New(s, data) })
}
