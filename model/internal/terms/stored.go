package terms

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"condp/model"
	"condp/model/internal/arrays"
	"condp/model/internal/residual"
	"condp/model/internal/sde"
	"condp/model/internal/selection"
	"condp/model/internal/stored"
)

// noiseArrays names the array of each kind of variance.
var noiseArrays = [sde.Kinds]string{
	sde.Start:                stored.StartVariances,
	sde.Process:              stored.AdditiveProcessVariances,
	sde.ProportionalProcess:  stored.ProportionalProcessVariances,
	sde.Residual:             stored.AdditiveResidualVariances,
	sde.ProportionalResidual: stored.ProportionalResidualVariances,
}

// Record adds a member to a stored mixture, and the units that all members share.
func (c candidate) Record(t *model.Trained, weights []float32) {
	m, d := c.decode(weights), t.Description.Mixture
	values := m.arrays()
	for k, b := range m.blocks(len(d.Members)) {
		t.Arrays[b.Name] = model.Array{Rows: b.Rows, Cols: b.Cols, Float64: values[k]}
	}
	described := stored.Member{
		Terms: m.family.String(), Hidden: m.hidden, Wiring: m.wiring.String(), Cosines: m.waves, CodeSize: m.codeSize,
		DoseOrder: m.doseOrder, Coordinates: m.describeCoordinates(), Likelihood: (*stored.MaximumLikelihood)(m.likelihood),
	}
	for _, form := range m.noise.Forms {
		described.LogFloors = append(described.LogFloors, form.Floor)
	}
	convention := m.convention()
	*d = stored.Mixture{
		Channels: convention.Channels, Inputs: convention.Inputs, Covariates: m.covariates, CovariateLimit: m.covariateLimit, Dose: m.dose, Time: m.time,
		WeightScale: m.weightScale, HalfSaturationScale: m.kneeScale, StateLimit: m.bound, ClockSpan: m.span, ClockPower: m.clockPower,
		Wary: m.wary, BandFactors: d.BandFactors, Informed: d.Informed, Members: append(d.Members, described),
	}
}

// blocks names what [member.arrays] returns, for member number i of a mixture.
func (f *form) blocks(i int) (blocks []model.Block) {
	add := func(name string, rows, cols int) {
		blocks = append(blocks, model.Block{Name: stored.OfMember(i, name), Rows: rows, Cols: cols, Float64: true})
	}
	effects := 1 + len(f.covariates)
	add(stored.FixedEffects, effects, f.weights)
	add(stored.Basis, f.weights, f.weights)
	add(stored.RandomEffectsCovariance, f.weights, f.weights)
	add(stored.FixedEffectsCovariance, effects*f.weights, effects*f.weights)
	for _, name := range noiseArrays {
		add(name, f.states, 1)
	}
	return blocks
}

// factorNames returns the stored name of each factor. The first, which is 1, has none.
func (f *form) factorNames() []string {
	names, bent := make([]string, f.waveFactor(f.waves)), stored.Square
	if f.family == saturating {
		bent = stored.Saturated
	}
	for i := range f.states {
		names[f.stateFactor(i)] = stored.Factor(stored.Plain, i)
		names[f.boundedFactor(i)] = stored.Factor(stored.Clipped, i)
		names[f.bentFactor(i)] = stored.Factor(bent, i)
	}
	for j := range f.inputs {
		names[f.inputFactor(j)] = stored.Factor(stored.Input, j)
	}
	for k := range f.waves {
		names[f.waveFactor(k)] = stored.Factor(stored.Cosine, k+1)
	}
	return names
}

func (f *form) describeCoordinates() []stored.Coordinate {
	all, names := make([]stored.Coordinate, f.weights), f.factorNames()
	for p, t := range f.terms {
		all[p] = stored.Coordinate{Role: stored.Rate, State: t.state}
		for _, factor := range [...]int{t.a, t.b} {
			if factor != 0 {
				all[p].Factors = append(all[p].Factors, names[factor])
			}
		}
	}
	forStates := func(role string, from, to int) {
		for i := range to - from {
			all[from+i] = stored.Coordinate{Role: role, State: i}
		}
	}
	for p := range f.firstStart - f.firstDose {
		all[f.firstDose+p] = stored.Coordinate{Role: stored.Dose, State: p % f.states}
		if routes := f.routes(); len(routes) > 1 {
			all[f.firstDose+p].Route = routes[p/f.states].Number
		}
	}
	forStates(stored.Start, f.firstStart, f.firstKnee)
	forStates(stored.HalfSaturation, f.firstKnee, f.pace)
	all[f.pace].Role = stored.Pace
	return all
}

// Load returns a function that makes predictors of a stored mixture. It takes the forms and the
// units from the description, and nothing from the candidates that this build would try.
func Load(t model.Trained) (func() model.Predictor, error) {
	d := t.Description.Mixture
	u, err := loadUnits(d, t.Summary)
	if err != nil {
		return nil, err
	}
	if len(d.Members) == 0 {
		return nil, errors.New("its mixture has no member")
	}
	members := make([]*member, len(d.Members))
	for i, described := range d.Members {
		f, err := u.loadForm(described)
		if err != nil {
			return nil, fmt.Errorf("its member %d %w", i, err)
		}
		if members[i], err = f.loadMember(t.Arrays, i, described); err != nil {
			return nil, err
		}
	}
	return func() model.Predictor {
		parts := make([]selection.Part, len(members))
		for i, m := range members {
			parts[i] = selection.Part{Predictor: m.predictor(), Share: d.Members[i].Share, CodeSize: m.codeSize}
		}
		return selection.Blend(t.Summary, parts, d.BandFactors, d.Informed)
	}, nil
}

func loadUnits(d *stored.Mixture, data model.Summary) (*units, error) {
	channels := len(data.Channels)
	if len(d.Channels) != channels || len(d.BandFactors) != channels || d.Informed != nil && len(d.Informed.BandFactors) != channels ||
		len(d.Inputs) != len(data.Inputs) || len(d.Covariates) != len(data.Covariates) {
		return nil, errors.New("its mixture is for other columns than its training data had")
	}
	u := &units{
		data: data, covariates: d.Covariates, covariateLimit: d.CovariateLimit, dose: d.Dose, time: d.Time, wary: d.Wary,
		weightScale: d.WeightScale, kneeScale: d.HalfSaturationScale, bound: d.StateLimit, span: d.ClockSpan, clockPower: d.ClockPower,
	}
	for _, s := range d.Channels {
		u.channels = append(u.channels, variableScale{s, s.Zero == 0})
	}
	for _, s := range d.Inputs {
		u.inputs = append(u.inputs, variableScale{s, s.Zero == 0})
	}
	u.measure()
	return u, nil
}

// loadForm returns an error that reads on from the member's name.
func (u *units) loadForm(d stored.Member) (*form, error) {
	terms, wires := slices.Index(familyNames, d.Terms), slices.Index(wiringNames, d.Wiring)
	if terms < 0 || wires < 0 || min(d.Hidden, d.Cosines) < 0 || max(d.Hidden, d.Cosines) > len(d.Coordinates) {
		return nil, fmt.Errorf("has an unknown form: %q terms with %d hidden states, wired as %q", d.Terms, d.Hidden, d.Wiring)
	}
	f := &form{units: u, shape: shape{family(terms), d.Hidden, wiring(wires)}, states: len(u.channels) + d.Hidden, waves: d.Cosines, doseOrder: d.DoseOrder}
	names := f.factorNames()
	for _, c := range d.Coordinates {
		if c.Role != stored.Rate {
			continue
		}
		factors := []int{0, 0}
		for k, name := range c.Factors[:min(len(c.Factors), len(factors))] {
			factors[k] = slices.Index(names, name)
		}
		if c.State < 0 || c.State >= f.states || slices.Min(factors) < 0 {
			return nil, fmt.Errorf("has an unknown term: %q in the rate of state %d", c.Factors, c.State)
		}
		f.terms = append(f.terms, term{c.State, factors[0], factors[1]})
	}
	f.placeWeights()
	if !reflect.DeepEqual(f.describeCoordinates(), d.Coordinates) {
		return nil, errors.New("has coordinates that its form lacks, or lacks some")
	}
	return f, nil
}

func (f *form) loadMember(named map[string]model.Array, i int, d stored.Member) (*member, error) {
	if d.CodeSize < 1 || d.CodeSize > f.weights {
		return nil, fmt.Errorf("its member %d has a code of %d numbers, and %d coordinates", i, d.CodeSize, f.weights)
	}
	if d.LogFloors != nil && len(d.LogFloors) != len(f.channels) {
		return nil, fmt.Errorf("its member %d has error models for %d channels", i, len(d.LogFloors))
	}
	var values [][]float64
	for _, b := range f.blocks(i) {
		a, err := arrays.Find(named, b)
		if err != nil {
			return nil, err
		}
		values = append(values, a.Float64)
	}
	m := f.newMember()
	m.codeSize, m.likelihood = d.CodeSize, (*model.Likelihood)(d.Likelihood)
	for _, floor := range d.LogFloors {
		m.noise.Forms = append(m.noise.Forms, residual.Form{Log: floor > 0, Floor: floor})
	}
	for k, array := range m.arrays() {
		copy(array, values[k])
	}
	return m, nil
}
