// Package dynamics describes a fitted model as an ordinary differential equation in the user's units, which
// needs none of our code to be evaluated. Each model yields such a description, and package export writes it.
package dynamics

import (
	"fmt"
	"slices"

	"condp/internal/language"
	"condp/numerics/equation"
)

// A Describer is a predictor that may be an ordinary differential equation, or a blend of several.
type Describer interface {
	// Fields returns each member, or nil if the model has no such form.
	Fields(Data) []*Field
}

// Of returns the fields of a predictor, or nil if it has none.
func Of(predictor any, data Data) []*Field {
	if d, ok := predictor.(Describer); ok {
		return d.Fields(data)
	}
	return nil
}

// Data names what a model was fitted to.
type Data struct {
	equation.Columns
	Logged []bool // of each channel, whether the model saw its logarithm; nil for none
}

// IsLogged reports whether the model saw the logarithm of state i. The channels come first.
func (d Data) IsLogged(i int) bool { return i < len(d.Logged) && d.Logged[i] }

// A Field is dx/dt = rate(t, x). Its expressions hold the names of its states, parameters and steps, of the inputs and
// the covariates, and those that this package gives. One of vectors works element by element, and a list of them stands end to end.
type Field struct {
	Data
	Kind  string   // such as "a neural field"
	Share float64  // in the forecasts
	Notes []string // what its user must know, as sentences

	States     []string // those that are channels come first
	Parameters []string
	// Values returns the parameters and then [Code], given the mean and the precision of an environment's
	// stored code. Both are nil for the typical environment.
	Values func(mean, precision []float64) []float64

	Steps    map[string]Step
	Rates    []*equation.Expr
	Observed []*equation.Expr // the channels
	Initials []*equation.Expr // nil for a state of which the model knows no start
	Outputs  []string         // the steps that the user has asked to see
	Doses    []Dose
	Encoder  *Encoder // nil unless the states are latent

	// Equations say all of the above, unless they are nil.
	Equations *language.System
}

// A Dose is what the states gain from one of [Amount].
type Dose struct {
	Route     int // 0 for any
	Gains     []*equation.Expr
	Lag, Span *equation.Expr // or nil
}

// An Encoder ties latent states to the measurements. Such a field was trained with Euler's method.
type Encoder struct {
	States      []*equation.Expr // once they have taken in [Measured]
	Step, Bound float64          // Euler's longest step, and where each one clips the states
}

// The names that every field may use.
var (
	Time   = local("t")
	Origin = local("origin") // the time at which the trajectory starts
	State  = local("x")      // the vector of all the states
	Code   = local("code")   // the vector of an environment's values that are no parameters
	Amount = equation.Var(language.Amount)
	// Measured has a number for each channel, which means nothing where Seen has 0 and not 1.
	Measured = local("measured")
	Seen     = local("seen")
)

// local returns a name that no column and no text of equations can have, as it ends in a line break.
func local(name string) *equation.Expr { return equation.Var(name + "\n") }

// New returns a field whose states are the channels and then so many hidden ones, and whose Code is the stored one.
func New(data Data, kind string, hidden, codeSize int) *Field {
	f := &Field{Data: data, Kind: kind, Share: 1, States: slices.Clone(data.Channels), Steps: map[string]Step{}, Observed: names(data.Channels)}
	for i := range hidden {
		f.States = append(f.States, f.Unused(fmt.Sprint("hidden", i+1)))
	}
	f.Initials = make([]*equation.Expr, len(f.States))
	f.Values = func(mean, _ []float64) []float64 {
		if mean == nil {
			return make([]float64, codeSize)
		}
		return mean
	}
	return f
}

// Unstarted returns the states of equations that are no channels, and have no initial value.
func (f *Field) Unstarted() (states []string) {
	for i, initial := range f.Initials {
		if initial == nil && !slices.Contains(f.Channels, f.States[i]) {
			states = append(states, f.States[i])
		}
	}
	return states
}

// Unused returns a name like the given one that no column has.
func (d Data) Unused(name string) string {
	for slices.Contains(slices.Concat(d.Channels, d.Inputs, d.Covariates), name) {
		name += "_"
	}
	return name
}

func names(all []string) (exprs []*equation.Expr) {
	for _, name := range all {
		exprs = append(exprs, equation.Var(name))
	}
	return exprs
}
