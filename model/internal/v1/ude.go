package v1

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"condp/internal/language"
	"condp/model"
	"condp/model/internal/stored"
	"condp/numerics/equation"
)

// migrateUDE reads the parameters, the networks' layers, the spreads, the variances, the ratio of the process
// noise, the weights' precision, and the Cholesky factor of [J r]ᵀ·[J r], of which r's row and column are of no more use.
func migrateUDE(t *model.Trained, weights []float32) error {
	equations, err := udeEquations(t.Settings, t.Summary)
	if err != nil {
		return err
	}
	law, err := sizeLaw(equations, t.Summary)
	if err != nil {
		return err
	}
	described := law.describe()
	if described.Networks, err = law.networks(t.Settings); err != nil {
		return err
	}
	numbers, err := joinPieces(weights)
	if err != nil {
		return err
	}

	r, own := &reader{left: numbers}, 0
	for _, p := range law.Parameters {
		if !p.Shared {
			own++
		}
	}
	t.Description.Units.Law, t.Arrays = described, map[string]model.Array{}
	read := func(name string, rows, cols int) {
		if rows > 0 {
			t.Arrays[name] = r.matrix(rows, cols)
		}
	}
	read(stored.Parameters, len(law.Parameters), 1)
	for i, n := range described.Networks {
		in := len(n.Inputs)
		for k, out := range append(slices.Clone(n.Widths), len(n.Calls)) {
			read(stored.Layer(i, k), out, in+1)
			in = out
		}
	}
	unknowns := len(numbers) - len(r.left)
	read(stored.RandomEffectsSD, own, 1)
	variances, ratio := r.next(len(law.Channels)), r.number()
	read(stored.WeightPrecision, 1, 1)
	factor := r.next((unknowns + 1) * (unknowns + 1))
	if err := r.end(); err != nil {
		return err
	}
	law.migrateNoise(t.Arrays, variances, ratio)
	column := func(values ...float64) model.Array { return model.Array{Rows: len(values), Cols: 1, Float64: values} }
	t.Arrays[stored.DoseOrder], t.Arrays[stored.Dependence], t.Arrays[stored.Likelihood] = column(0), column(1), column(0, 0, 0, 0)
	t.Arrays[stored.SettledCodes] = column(0)
	if n := len(law.Parameters); n > 0 {
		t.Arrays[stored.Intervals] = model.Array{Rows: n, Cols: 2, Float64: slices.Repeat([]float64{math.NaN()}, 2*n)}
	}
	if unknowns == 0 {
		return nil
	}
	var triangle []float64
	for i := range unknowns {
		triangle = append(triangle, factor[i*(unknowns+1):][i:unknowns]...)
	}
	t.Arrays[stored.PrecisionFactor] = model.Array{Rows: len(triangle), Cols: 1, Float64: triangle}
	return nil
}

// migrateNoise parts each channel's variance into a measurement's and the process noise of a mean gap, which is ratio
// times that. A hidden state had the channels' mean share of their spreads.
func (l sizedLaw) migrateNoise(arrays map[string]model.Array, variances []float64, ratio float64) {
	const below = 10 // the least prediction of a logged channel, in the logarithm, under its least value
	column := func(name string, rows int) []float64 {
		arrays[name] = model.Array{Rows: rows, Cols: 1, Float64: make([]float64, rows)}
		return arrays[name].Float64
	}
	channels, states := len(l.Channels), len(l.States)
	additive, proportional := column(stored.AdditiveResidualVariances, channels), column(stored.ProportionalResidualVariances, channels)
	logs, floors := column(stored.LogResiduals, channels), column(stored.ResidualFloors, channels)
	shares, typical := make([]float64, channels), 0.0
	for c, scale := range units(l.data).Channels {
		shares[c] = variances[c] / (scale.Size * scale.Size)
		typical += shares[c] / float64(channels)
		if l.logged[c] {
			logs[c], proportional[c], floors[c] = 1, variances[c]/(1+ratio), math.Exp(l.data.Channels[c].Min-below-scale.Zero)
		} else {
			additive[c] = shares[c] / (1 + ratio)
		}
	}
	column(stored.ProportionalProcessVariances, states)
	process := column(stored.AdditiveProcessVariances, states)
	for i := range process {
		share, spread := typical, l.spreads[i]/l.sizes[i]
		if c := l.Channel(i); c >= 0 {
			share = shares[c]
		}
		process[i] = share * spread * spread * ratio / (1 + ratio) / l.data.Gaps.Mean
	}
}

// joinPieces returns the float64 values that weights hold, each as four pieces of 16 bits with the lowest first.
func joinPieces(weights []float32) (numbers []float64, err error) {
	const pieces, bitsInPiece = 4, 16
	if len(weights)%pieces != 0 {
		return nil, errLength
	}
	for number := range slices.Chunk(weights, pieces) {
		var bits uint64
		for i, piece := range number {
			if float32(uint16(piece)) != piece {
				return nil, errors.New("its weights are not pieces of float64 values")
			}
			bits |= uint64(piece) << (i * bitsInPiece)
		}
		numbers = append(numbers, math.Float64frombits(bits))
	}
	return numbers, nil
}

// udeEquations returns the equations that were fitted. The oracle's are the true ones, with the fixed parameters written in.
func udeEquations(s model.Settings, data model.Summary) (model.Equations, error) {
	if s.Name == "ude" {
		known := *cmp.Or(s.Equations, new(model.Equations))
		for c := len(known.Columns.Channels); c < len(data.Channels); c++ {
			known.Columns.Channels = append(known.Columns.Channels, "x"+strconv.Itoa(c))
		}
		return known, nil
	}
	system, err := language.Parse(s.Truth.Equations.Text)
	if err != nil {
		return model.Equations{}, err
	}
	whole, err := system.Bind(s.Truth.Equations.Columns)
	if err != nil {
		return model.Equations{}, err
	}
	system.Parameters = nil
	for _, p := range whole.Parameters {
		bounds, varies := s.Truth.Free[p.Name]
		if !varies {
			system.Definitions = append(system.Definitions, language.Line{Name: p.Name, Expr: equation.Num(s.Truth.Fixed[p.Name])})
			continue
		}
		free := language.NewParameter(p.Name)
		free.Start = bounds[0] + (bounds[1]-bounds[0])*0.51
		system.Parameters = append(system.Parameters, free)
	}
	return model.Equations{Text: system.String(), Columns: whole.Columns}, nil
}

// networks returns one for each list of arguments that nn has, in the order of their first calls.
func (l sizedLaw) networks(s model.Settings) (all []stored.Network, err error) {
	const narrowest, widest, depth, activation = 8, 16, 2, "silu"
	const maxWidth, maxDepth = 512, 8
	if s.Width < 0 || s.Width > maxWidth || s.Depth < 0 || s.Depth > maxDepth {
		return nil, errors.New("version 1 had no network with its settings")
	}
	for first, part := range l.Parts {
		n := stored.Network{Inputs: part.Args, Activation: cmp.Or(s.Activation, activation)}
		for call, other := range l.Parts {
			if slices.Equal(other.Args, part.Args) {
				n.Calls = append(n.Calls, call)
			}
		}
		if n.Calls[0] != first {
			continue
		}
		for _, name := range n.Inputs {
			n.Scales = append(n.Scales, l.inputScale(name))
		}
		width := cmp.Or(s.Width, min(max(2*len(n.Calls), narrowest), widest))
		n.Widths = slices.Repeat([]int{width}, cmp.Or(s.Depth, depth))
		all = append(all, n)
	}
	return all, nil
}

// inputScale returns how a network sees a state, an input, a covariate or the time.
func (l sizedLaw) inputScale(name string) stored.Scale {
	if state := slices.Index(l.States, name); state >= 0 {
		s := stored.Scale{Size: l.spreads[state]}
		if c := l.Channel(state); c >= 0 && !l.logged[c] {
			s.Zero = l.data.Channels[c].Mean
		}
		return s
	}
	values := l.data.Times
	if i := slices.Index(l.Inputs, name); i >= 0 {
		values = l.data.Inputs[i]
	} else if j := slices.Index(l.Covariates, name); j >= 0 {
		values = l.data.Covariates[j]
	}
	return stored.Scale{Zero: values.Mean, Size: cmp.Or(sd(values), l.sizes[slices.Index(l.Variables(), name)])}
}
