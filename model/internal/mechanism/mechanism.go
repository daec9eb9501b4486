// Package mechanism readies a user's equations for fitting: it finds how large
// each unknown is likely to be, and a coordinate in which it is free of its bounds.
package mechanism

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"condp/internal/language"
	"condp/internal/syntax"
	"condp/model"
	"condp/model/internal/scaling"
	"condp/numerics/equation"
)

// ErrHidden refuses a number of hidden states beside equations.
var ErrHidden = errors.New("model.hidden does not apply to equations; give each hidden state a line of its own, such as h' = nn()")

// briefly is the share of the states' time scale that a dose's lag or length is first taken for. One that is too
// long would leave the first values with no prediction, and so with no slope by which to shorten it.
const briefly = 0.1

// A Mechanism is a law, sized to a dataset.
type Mechanism struct {
	*language.Law
	Sizes   []float64 // the typical size of each of the law's variables
	Spreads []float64 // how far each state moves
	Axes    []Axis    // of each parameter

	places map[string]int           // of the variables
	spans  map[string]model.Moments // of those that the data hold
}

// New sizes a law, unless the summary has a stored model's sizes. logged tells of each channel
// whether the data hold its logarithm, and may be nil.
func New(law *language.Law, data model.Summary, logged []bool) (*Mechanism, error) {
	m := balanced(law, data, logged, scaling.New(data).Time)
	if data.Units == nil {
		return m, nil
	}
	return m, m.restore(data.Units.Law)
}

// Guesses returns each parameter's first guess, were the states to move by their spreads in a given time.
func Guesses(law *language.Law, data model.Summary, logged []bool, time float64) (values []float64) {
	for _, a := range balanced(law, data, logged, time).Axes {
		value, _ := a.Value(a.Start)
		values = append(values, value)
	}
	return values
}

func balanced(law *language.Law, data model.Summary, logged []bool, time float64) *Mechanism {
	units := scaling.New(data)
	known, spreads := map[string]float64{syntax.Time: time, language.Amount: size(data.Doses)}, map[string]float64{}
	channels := make([]float64, len(law.Channels))
	for c, values := range data.Channels {
		spread := units.SD[c]
		channels[c] = size(values)
		if logged != nil && logged[c] {
			channels[c] = math.Exp(values.Mean)
			spread = channels[c] * min(spread, 1)
		}
		if e := law.Observed[c]; e.Op == syntax.Name {
			known[e.Name], spreads[e.Name] = channels[c], spread
		}
	}
	for i, values := range data.Inputs {
		known[law.Inputs[i]] = size(values)
	}
	for i, values := range data.Covariates {
		known[law.Covariates[i]] = size(values)
	}
	for _, p := range law.Parameters {
		delete(known, p.Name)
		if math.Abs(p.Start) > 0 {
			known[p.Name] = math.Abs(p.Start)
		}
	}

	b := newBalance(law.Variables(), known, spreads)
	for i, name := range law.States {
		state := b.measure(equation.Var(name))
		b.match(law.Initials[i], state)
		for _, d := range law.Doses {
			if d.State == i {
				b.match(d.Amount, state)
				b.match(d.Lag, b.number(briefly*time))
				b.match(d.Span, b.number(briefly*time))
			}
		}
		if spread, ok := spreads[name]; ok {
			state = b.number(spread)
		}
		b.match(law.Rates[i], combine(1, state, -1, b.number(time)))
	}
	for c, e := range law.Observed {
		b.match(e, b.number(channels[c]))
	}
	m := &Mechanism{Law: law, Sizes: b.solve(), places: map[string]int{}, spans: map[string]model.Moments{syntax.Time: data.Times}}
	for c, e := range law.Observed {
		if e.Op == syntax.Name && (logged == nil || !logged[c]) {
			m.spans[e.Name] = data.Channels[c]
		}
	}
	for i, values := range slices.Concat(data.Inputs, data.Covariates) {
		m.spans[slices.Concat(law.Inputs, law.Covariates)[i]] = values
	}
	for i, name := range slices.Backward(law.Variables()) {
		m.places[name] = i
	}
	for i, name := range law.States {
		m.Spreads = append(m.Spreads, cmp.Or(spreads[name], m.Sizes[i]))
	}
	for k, p := range law.Parameters {
		m.Axes = append(m.Axes, newAxis(p, m.Sizes[len(law.States)+k]))
	}
	return m
}

// size returns the root mean square, or 1 for nothing but zeros.
func size(values model.Moments) float64 { return cmp.Or(math.Hypot(values.Mean, values.SD()), 1) }

// Compile returns the program of some of the law's expressions, over its variables and any further ones. Each is [language.Guarded].
func (m *Mechanism) Compile(exprs []*equation.Expr, further ...string) *language.Program {
	guarded := make([]*equation.Expr, len(exprs))
	for i, e := range exprs {
		if e != nil {
			guarded[i] = language.Guarded(e, m.States)
		}
	}
	p, err := language.Compile(guarded, append(m.Variables(), further...))
	if err != nil {
		panic(err) // a law holds no other names
	}
	return p
}
