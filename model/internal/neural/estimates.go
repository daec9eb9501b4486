package neural

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"condp/internal/linear"
	"condp/model"
	"condp/model/internal/mechanism"
)

// informed is the trained model of a user's equations.
type informed struct {
	*predictor
	rivals [][]string // of each parameter: see [mechanism.Mechanism.Rivals]
}

func newInformed(p *predictor) informed {
	in := informed{predictor: p}
	if len(p.known.Parameters) > 0 {
		typical := make([]float64, len(p.known.Parameters))
		for i, axis := range p.known.Axes {
			move, _ := in.coordinate(i, p.centred(1))
			typical[i], _ = axis.Value(axis.Start + move)
		}
		in.rivals = p.known.Rivals(typical)
	}
	return in
}

// Adapt adds the parameters under each code.
func (in informed) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := in.predictor.Adapt(envs)
	for e := range adapted {
		for i := range in.known.Parameters {
			adapted[e].Estimates = append(adapted[e].Estimates, in.estimate(i, adapted[e].Code))
		}
	}
	return adapted
}

// estimate returns a parameter under a code. One that data cannot determine is as uncertain as its prior.
func (in informed) estimate(i int, code model.Code) model.Estimate {
	axis, parameter := in.known.Axes[i], in.known.Parameters[i]
	move, sd := in.coordinate(i, code)
	if in.rivals[i] != nil {
		sd = vagueParameter
	}
	value, slope := axis.Value(axis.Start + move)
	below, _ := axis.Value(axis.Start + move - bandSDs*sd)
	above, _ := axis.Value(axis.Start + move + bandSDs*sd)
	return model.Estimate{
		Name: parameter.Name, Shared: parameter.Shared,
		Value: value, SD: math.Abs(slope) * sd, Lower: min(below, above), Upper: max(below, above),
	}
}

// coordinate returns how far a parameter's coordinate has moved from its first guess under a code,
// and its standard deviation, which is NaN if the model has no measure of it.
func (in informed) coordinate(i int, code model.Code) (move, sd float64) {
	b := in.backbone.(*vector)
	weight := b.parameterWeight(i)
	move, variance := float64(in.weights[weight]), 0.0
	for row := range in.draws.Rows {
		v := float64(in.draws.Of(in.weights)[row*in.draws.Cols+weight-b.firstUncertain()])
		variance += v * v
	}
	if !in.known.Parameters[i].Shared {
		slopes := make([]float64, in.codeSize)
		for k, u := range code.Mean {
			slopes[k] = float64(in.weights[weight+(k+1)*in.field.Controlled])
			move += u * slopes[k]
		}
		linear.SolveLower(in.factor(code), in.codeSize, slopes)
		variance *= leverage(code.Mean)
		for _, v := range slopes {
			variance += v * v
		}
	}
	if variance == 0 {
		return move, math.NaN()
	}
	return move, math.Sqrt(variance)
}

// Fit gives the noise, and names each parameter that data cannot determine.
func (in informed) Fit() (fit model.Fit) {
	for c := range in.Space.Channels {
		measurement, processNoise := in.noise(in.weights, c)
		fit.Noise = append(fit.Noise, model.Noise{Kind: additive, Additive: in.SD[c] * math.Sqrt(measurement)})
		fit.ProcessNoise = fit.ProcessNoise || processNoise*in.Gap > max(measurement, goodMisfit)
	}
	for i, rivals := range in.rivals {
		if rivals == nil {
			continue
		}
		name, cause := in.known.Parameters[i].Name, "it changes no rate within the range of the data"
		if len(rivals) > 0 {
			cause = strings.Join(rivals, " and ") + " can make up for any change in it"
		}
		message := fmt.Sprintf("%s is not determined: %s. Write a value in its place", name, cause)
		if slices.Contains(rivals, mechanism.AnyNetwork) {
			message += ", or give nn fewer arguments"
		}
		fit.Findings = append(fit.Findings, model.Finding{Check: model.Confounded, Name: name, Message: message})
	}
	return fit
}
