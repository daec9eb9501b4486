package selection

import (
	"slices"

	"condp/model"
)

// Carry makes a blend a [model.Carrier]. Its Past is the number of measured times, and then sections, each after its length: every part's
// Past, and of a reserve its Past and its code's mean and precision. A part that has failed has an empty one, and fails from then on.
func (b *blend) Carry(t model.Trajectory, code model.Code) []float64 {
	var sections [][]float64
	for j, own := range b.split(&code) {
		sections = append(sections, chosen{Predictor: b.parts[j].Predictor}.Carry(b.oneFor(j, t), *own))
	}
	if b.reserve != nil {
		context, own := b.tuneReserve(t)
		sections = append(sections, chosen{Predictor: b.reserve.Predictor}.Carry(context, own), own.Mean, own.Precision)
	}
	if sections[0] == nil {
		return nil
	}
	past := []float64{timesOf(t)}
	for _, section := range sections {
		past = append(append(past, float64(len(section))), section...)
	}
	return past
}

// timesOf counts a trajectory's measured times, with those of its Past.
func timesOf(t model.Trajectory) float64 {
	count := float64(len(t.Measured().Times))
	if len(t.Past) > 0 {
		count += t.Past[0]
	}
	return count
}

// sections returns those of a Past. All are nil if that is, and empty if it is damaged.
func (b *blend) sections(past []float64) [][]float64 {
	const ofReserve = 3
	count := len(b.parts)
	if b.reserve != nil {
		count += ofReserve
	}
	if past == nil {
		return make([][]float64, count)
	}
	var all [][]float64
	rest := past[min(1, len(past)):]
	for len(rest) > 0 && rest[0] >= 0 && rest[0] < float64(len(rest)) {
		end := 1 + int(rest[0])
		all, rest = append(all, rest[1:end:end]), rest[end:]
	}
	if len(rest) > 0 || len(all) != count {
		return slices.Repeat([][]float64{{}}, count)
	}
	return all
}

// oneFor returns a trajectory as part j takes it: with its own Past.
func (b *blend) oneFor(j int, t model.Trajectory) model.Trajectory {
	t.Past = b.sections(t.Past)[j]
	return t
}

func (b *blend) allFor(j int, env []model.Trajectory) []model.Trajectory {
	own := slices.Clone(env)
	for i, t := range env {
		own[i] = b.oneFor(j, t)
	}
	return own
}

// tuneReserve returns a trajectory as the reserve takes it, and the code that it alone gives.
func (b *blend) tuneReserve(t model.Trajectory) (model.Trajectory, model.Code) {
	own, size := b.sections(t.Past)[len(b.parts):], b.reserve.CodeSize
	t.Past = own[0]
	evidence := model.Evidence{Trajectories: []model.Trajectory{t}, Covariates: t.Covariates}
	if t.Past != nil && len(own[1]) == size && len(own[2]) == size*size {
		evidence.Prior = &model.Code{Mean: own[1], Precision: own[2]}
	}
	return t, b.reserve.Adapt([]model.Evidence{evidence})[0].Code
}
