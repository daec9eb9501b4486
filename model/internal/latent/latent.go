// Package latent is CoNDP's field for data whose law no short sum of terms gives. Its state z is free: no element
// is a channel. It is tied to the data by an encoder, which takes in each measurement, and a decoder.
//
//	(z, u) = start(ξ)                                     from the code, which attention pools from other trajectories
//	dz/dt = push(z, u, inputs) − leak(z, u, inputs)·z     between measurements; the control u stays
//	(z, u) += gate·(target − (z, u))                      at one, from its values and their innovations
//	y ~ N(mean(z, u), state(z, u) + noise)
//
// The push is bounded and the leak is positive, so no solution blows up. docs/models.md describes the method.
package latent

import (
	"cmp"
	"errors"
	"math"

	"condp/internal/autodiff"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/arrays"
	"condp/model/internal/flat"
	"condp/model/internal/network"
	"condp/model/internal/scaling"
	"condp/model/internal/stored"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

// MaxChannels keeps the encoder's first layer, which has three inputs for each, the smaller part of the work.
const MaxChannels = 128

const (
	// Plenty is the number of values under which a field is smaller.
	Plenty = 20_000
	// FewestValues is the least from which it learns.
	FewestValues = 1000
	// Codes need so many environments, with so many trajectories each on average.
	fewestForCode, repeats = 3, 1.2
	// Fewer trajectories than fewestStarts say nothing of where another one may start.
	fewestStarts = 8
)

// Suits reports whether some data can train the field. It has no law by which doses add, so it must
// be able to tell the effect of a dose or an input from what merely follows the start. It knows only single boluses, by one route.
func Suits(data model.Summary) bool {
	const spread, manyDoses, manyChanges = 0.1, 32, 4 // of the onsets, in durations; in a trajectory
	trajectories := data.Spans.Count
	varied := data.Onsets.Count == 0 || data.Onsets.SD() >= spread*data.Durations.Mean || data.Doses.Count >= manyDoses*trajectories ||
		data.Doses.Count == 0 && data.Inputs[0].Count > manyChanges*trajectories
	return varied && data.Routes.Plain() && data.Values() >= FewestValues && data.Gaps.Count > 0 && data.Shape.Channels <= MaxChannels
}

// A Field is the model. Its unit of time is the solver's step.
type Field struct {
	stored.Latent
	data       model.Summary
	effort     float64
	lanes      int // in a shard's batch
	convention timeline.Convention

	layout                     network.Layout
	start                      network.Layer // of (z, u), from the code, whether the recording began earlier, and the inputs
	pooling                    network.Layer // what a trajectory says of the code, and its attention score
	hidden, push, leak         network.Layer
	hyper                      network.Layer // u scales each hidden unit, and so the field's last layers
	dose                       network.Slot
	reader, gate, target       network.Layer // the encoder
	decoder, shortcut, readout network.Layer
	noise                      network.Slot // the logarithm of each channel's standard deviation
	floors                     network.Slot // the least variance that is predicted of each, all of which counts as noise
	bands                      network.Slot // a factor on each channel's
}

// New returns the field for some data.
func New(s model.Settings, data model.Summary) *Field {
	d := stored.Latent{
		States: 32, Controls: 16, Width: 64, Step: chooseStep(data),
		Dose: cmp.Or(math.Hypot(data.Doses.Mean, data.Doses.SD()), 1), Channels: scaling.Choose(data).Channels,
	}
	if data.Values() < Plenty {
		d.States, d.Controls, d.Width = max(d.States/4, min(2*len(d.Channels), d.States)), d.Controls/2, d.Width/2
	}
	// Only an environment's other trajectories can teach a code that says nothing of this one's own state.
	if envs := sampling.Population(data); envs >= fewestForCode && float64(data.Spans.Count) > repeats*float64(envs) {
		d.CodeSize = cmp.Or(s.CodeSize, d.Controls/2)
	}
	d.Starts = data.Spans.Count >= fewestStarts
	for _, m := range data.Inputs {
		d.Inputs = append(d.Inputs, standard(m))
	}
	for _, m := range data.Covariates {
		d.Covariates = append(d.Covariates, standard(m))
	}
	f := build(d, data)
	f.effort, f.lanes = cmp.Or(s.Effort, 1), batchLanes/min(cmp.Or(s.Shards, batchShards), batchShards)
	return f
}

func standard(m model.Moments) stored.Scale {
	if m.Constant() {
		return stored.Scale{Zero: m.Mean, Size: cmp.Or(math.Abs(m.Mean), 1)}
	}
	return stored.Scale{Zero: m.Mean, Size: m.SD()}
}

// chooseStep returns the shortest gap where the times lie on a grid of about that, so that steps end at
// measurements. Otherwise it is half the mean gap. A trajectory takes at least fewestSteps.
func chooseStep(data model.Summary) float64 {
	const fewestSteps, gridded = 24, 4
	step := data.Gaps.Mean / 2
	if gridded*data.Gaps.Min >= data.Gaps.Mean {
		step = data.Gaps.Min
	}
	return step / math.Ceil(fewestSteps*step/data.Durations.Mean)
}

func build(d stored.Latent, data model.Summary) *Field {
	const lively, quiet = 1, 0.1 // gains: of a hidden layer, and of one that should start near zero
	f := &Field{Latent: d, data: data, convention: timeline.Convention{Time: d.Step, Dose: d.Dose, Channels: d.Channels, Inputs: d.Inputs}}
	l, free, channels := &f.layout, d.States+d.Controls, len(d.Channels)
	seen := free + f.drivers()
	f.start = l.AddLayer("latent.start", 2*d.CodeSize+1+f.drivers(), free, autodiff.Linear, quiet)
	f.pooling = l.AddLayer("latent.pooling", free, 2*d.CodeSize, autodiff.Linear, lively)
	f.hyper = l.AddLayer("latent.field.hyper", d.Controls, d.Width, autodiff.Linear, quiet)
	f.hidden = l.AddLayer("latent.field.hidden", seen, d.Width, autodiff.Tanh, lively)
	f.push = l.AddLayer("latent.field.push", d.Width, d.States, autodiff.Linear, quiet)
	f.leak = l.AddLayer("latent.field.leak", d.Width, d.States, autodiff.Tanh, quiet)
	f.dose = l.Add("latent.field.dose", d.States, 1, quiet)
	f.reader = l.AddLayer("latent.encoder.hidden", seen+3*channels, d.Width, autodiff.SiLU, lively)
	f.gate = l.AddLayer("latent.encoder.gate", d.Width, free, autodiff.Tanh, quiet)
	f.target = l.AddLayer("latent.encoder.target", d.Width, free, autodiff.Linear, lively)
	f.decoder = l.AddLayer("latent.decoder.hidden", seen, d.Width, autodiff.SiLU, lively)
	f.shortcut = l.AddLayer("latent.decoder.shortcut", seen, channels, autodiff.Linear, lively/2.0)
	f.readout = l.AddLayer("latent.decoder.readout", d.Width, 2*channels, autodiff.Linear, quiet)
	f.noise = l.Add("latent.decoder.noise", channels, 1, 0)
	f.floors = l.Add("latent.decoder.least_variances", channels, 1, 0)
	f.bands = l.Add("latent.decoder.band_factors", channels, 1, 0)
	return f
}

// drivers counts the inputs and the covariates.
func (f *Field) drivers() int { return len(f.Inputs) + len(f.Covariates) }

// Blocks names the weights.
func (f *Field) Blocks() []model.Block { return f.layout.Blocks }

// Describe makes the field a [selection.Form].
func (f *Field) Describe([]float32) model.Candidate {
	return model.Candidate{Terms: "latent", Hidden: f.States, CodeSize: f.CodeSize, Weights: f.layout.Size, Freedom: math.NaN()}
}

// Start has a slow leak and a cautious gate, so that what is read early is still there for late targets to teach.
func (f *Field) Start(widths []float64) []float32 {
	const leakBias, gateBias, logNoise = -1.5, -0.5, -2
	weights := f.layout.Draw(random.NewKey(0, "latent"))
	flat.Fill(f.leak.Bias.Of(weights), leakBias)
	flat.Fill(f.gate.Bias.Of(weights), gateBias)
	flat.Fill(f.noise.Of(weights), logNoise)
	flat.Fill(f.bands.Of(weights), 1)
	copy(f.bands.Of(weights), flat.Converted[float32](widths))
	return weights
}

// Record makes t the stored form of some weights.
func (f *Field) Record(t *model.Trained, weights []float32) {
	t.Description.Units, t.Description.Latent, t.Arrays = nil, &f.Latent, arrays.Split(f.Blocks(), weights)
}

// Load returns a function that makes predictors of a stored field.
func Load(t model.Trained) (func() model.Predictor, error) {
	const largest = 4096 // far above what any build chooses
	d, data := *t.Description.Latent, t.Summary
	switch {
	case len(d.Channels) != len(data.Channels) || len(d.Inputs) != len(data.Inputs) || len(d.Covariates) != len(data.Covariates):
		return nil, errors.New("its latent field is for other columns than its training data had")
	case min(d.States, d.Controls, d.Width, 1+d.CodeSize) < 1 || max(d.States, d.Controls, d.Width, d.CodeSize) > largest || !(d.Step > 0):
		return nil, errors.New("its latent field has impossible sizes")
	}
	f := build(d, data)
	weights, err := arrays.Join(f.Blocks(), t.Arrays)
	return func() model.Predictor { return f.Predictor(weights) }, err
}
