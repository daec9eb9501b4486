package neural

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"condp/internal/language"
	"condp/internal/syntax"
	"condp/model"
	"condp/model/internal/mechanism"
	"condp/model/internal/network"
	"condp/numerics/equation"
)

// farFromZero is the mean, in standard deviations, beyond which a channel's own
// monomials are too alike to tell apart.
const farFromZero = 5

// vagueParameter is the prior standard deviation of a parameter's coordinate, in which 1 is a large step.
const vagueParameter = 10

// additive is the only error model that the filter has.
const additive = "additive"

// known is a user's equations as the field of (6). The last layer then has a row for
// each call of nn, and one for each parameter that is not shared, of which only the
// constant counts. So both depend on the control as any controlled weight does.
type known struct {
	*mechanism.Mechanism
	own, shared []int        // among the law's parameters
	sharedSlot  network.Slot // their coordinates' moves from the first guess
	sights      []sight
	// values give each parameter over its size, from its coordinate's move.
	values []func(move float64) (value, slope float64)
}

// A sight is the parts that see the same states, and the same monomials.
type sight struct {
	states, monomials []bool
	parts             []int
}

// newKnown returns nil if there are no equations.
func newKnown(s model.Settings, data model.Summary) (*known, error) {
	if s.Equations == nil || s.Equations.Text == "" {
		return nil, nil
	}
	if data.Shape.IsField() {
		return nil, errors.New("equations are for states of a few numbers, and not for a field; leave out --grid or the equations")
	}
	law, err := s.Equations.Law()
	if err != nil {
		return nil, err
	}
	if what := beyondReach(law, s, data); what != "" {
		return nil, fmt.Errorf("the model condp cannot use equations with %s\nUse --model ude", what)
	}
	if s.Hidden > 0 {
		return nil, mechanism.ErrHidden
	}
	k := new(known)
	if k.Mechanism, err = mechanism.New(law, data, nil); err != nil {
		return nil, err
	}
	for i, p := range law.Parameters {
		if p.Shared {
			k.shared = append(k.shared, i)
		} else {
			k.own = append(k.own, i)
		}
		axis, size := k.Axes[i], k.Sizes[len(law.States)+i]
		k.values = append(k.values, func(move float64) (float64, float64) {
			value, slope := axis.Value(axis.Start + move)
			return value / size, slope / size
		})
	}
	k.look()
	return k, nil
}

// look finds the sights. A part that is added to a term with a parameter does not
// see that term, or the parameter would mean nothing.
func (k *known) look() {
	variables, monomials := slices.Clone(k.States), monomials(k.States)
	for _, part := range k.Parts {
		variables = append(variables, part.Name)
	}
	for i, part := range k.Parts {
		s := sight{monomials: slices.Repeat([]bool{true}, len(monomials))}
		for _, name := range k.States {
			s.states = append(s.states, slices.Contains(part.Args, name))
		}
		for _, rate := range k.Rates {
			terms := language.Expand(rate, variables)
			if !slices.ContainsFunc(terms, func(t language.Term) bool { return t.Name == part.Name }) {
				continue
			}
			for _, t := range terms {
				if m := slices.Index(monomials, t.Name); m >= 0 && math.IsNaN(t.Coefficient.Eval(nil)) {
					s.monomials[m] = false
				}
			}
		}
		at := slices.IndexFunc(k.sights, func(other sight) bool {
			return slices.Equal(other.states, s.states) && slices.Equal(other.monomials, s.monomials)
		})
		if at < 0 {
			at, k.sights = len(k.sights), append(k.sights, s)
		}
		k.sights[at].parts = append(k.sights[at].parts, i)
	}
}

// monomials names those of φ, as [equation.Expand] does.
func monomials(states []string) []string {
	names := append([]string{"1"}, states...)
	for i, name := range states {
		for j := 0; j < i && len(states) <= maxQuadraticStates; j++ {
			names = append(names, states[j]+"*"+name)
		}
		names = append(names, name+"^2")
	}
	return names
}

// beyondReach names what a law has that the process has no place for, or is "".
func beyondReach(law *language.Law, s model.Settings, data model.Summary) string {
	timed := slices.ContainsFunc(law.Rates, func(e *equation.Expr) bool { return e.Uses(syntax.Time) }) ||
		slices.ContainsFunc(law.Parts, func(p language.Part) bool { return slices.Contains(p.Args, syntax.Time) })
	switched := slices.ContainsFunc(law.Rates, func(rate *equation.Expr) bool {
		return rate.Find(func(e *equation.Expr) bool { return e.Op.Switches() }) != nil
	})
	switch {
	case data.Driven():
		return "doses, inputs or covariates"
	case s.Censored:
		return "censored values"
	case slices.Contains(s.Equations.Logged, true):
		return "a channel on a log scale"
	case timed && !slices.Contains(law.States, syntax.Time):
		return "the time t"
	case switched:
		return "a switch (if, a comparison or sign), as its solver has fixed steps and cannot stop at one"
	case slices.ContainsFunc(law.Noise, func(kind string) bool { return kind != "" && kind != additive }):
		return "noise that is not additive"
	case slices.ContainsFunc(law.Parameters, func(p language.Parameter) bool { return p.Block != 0 }):
		return "correlated parameters"
	case len(law.Outputs) > 0:
		return "an output line"
	case !slices.Equal(law.States[:min(len(law.States), len(law.Channels))], law.Channels):
		return "a channel that is not a state"
	case slices.ContainsFunc(law.Initials, func(e *equation.Expr) bool { return e != nil }):
		return "an initial value"
	case len(law.Parts) == 0 && !slices.ContainsFunc(law.Parameters, func(p language.Parameter) bool { return !p.Shared }):
		return "nothing that depends on the environment"
	}
	return ""
}

// rows returns how many the last layer has.
func (k *known) rows() int { return len(k.Parts) + len(k.own) }

// spareParameters gives each parameter's mean a vague prior in place of a learned
// one. The priors then prune from the remainder whatever a known term can do.
func (m *process) spareParameters(precisions []float32) {
	for i := 0; m.known != nil && i < m.field.Shared+m.field.Controlled; i++ {
		if m.backbone.(*vector).isParameter(i) {
			precisions[i] = 1.0 / (vagueParameter * vagueParameter)
		}
	}
}

// parameterWeight returns the weight that is parameter i's move under the mean code.
func (b *vector) parameterWeight(i int) int {
	if row := slices.Index(b.known.shared, i); row >= 0 {
		return b.known.sharedSlot.Offset + row
	}
	return b.last.Offset + (len(b.known.Parts)+slices.Index(b.known.own, i))*b.last.Cols
}
