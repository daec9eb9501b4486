package language

import (
	"fmt"
	"slices"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A Law is a system whose every name has a meaning. Its expressions have their
// shorthands written out, and hold only the names of [Law.Variables].
type Law struct {
	equation.Columns
	Source     *System     // that was bound
	States     []string    // those that are channels in the channels' order, and then the hidden ones
	Parameters []Parameter // declared or not, in the order of their first use
	Parts      []Part

	Rates    []*equation.Expr // of each state
	Initials []*equation.Expr // of each state; nil where it is to be inferred
	Doses    []Dose
	Observed []*equation.Expr // of each channel
	Outputs  []Line

	Noise []string // each channel's [Noise.Kind], or "" where no line gives it
}

// A Part is one call of nn. The law's expressions have its name in its place.
type Part struct {
	Name string
	Args []string // states, inputs, covariates or the time
}

// partName is no name that a text or a column can have, as it holds a line break.
func partName(i int) string { return fmt.Sprintf("nn\n%d", i+1) }

// Amount is the name of a dose's size in [Law.Doses]. Like a part's name, it cannot be written.
const Amount = "dose\n"

// Variables returns the names that the law's expressions may hold, in this order:
// the states, the parameters, the parts, the inputs, the covariates, [Amount], and
// the time. A column or state that is called t hides the time.
func (l *Law) Variables() []string {
	names := slices.Clone(l.States)
	for _, p := range l.Parameters {
		names = append(names, p.Name)
	}
	for _, p := range l.Parts {
		names = append(names, p.Name)
	}
	return slices.Concat(names, l.Inputs, l.Covariates, []string{Amount, syntax.Time})
}

// FirstParameter returns the place of the parameters among the [Law.Variables].
func (l *Law) FirstParameter() int { return len(l.States) }

// FirstPart returns the place of the parts among the [Law.Variables].
func (l *Law) FirstPart() int { return l.FirstParameter() + len(l.Parameters) }

// FirstInput returns the place of the inputs among the [Law.Variables].
func (l *Law) FirstInput() int { return l.FirstPart() + len(l.Parts) }

// FirstCovariate returns the place of the covariates among the [Law.Variables].
func (l *Law) FirstCovariate() int { return l.FirstInput() + len(l.Inputs) }

// AmountAt returns the place of the [Amount] among the [Law.Variables].
func (l *Law) AmountAt() int { return l.FirstCovariate() + len(l.Covariates) }

// TimeAt returns the place of the time among the [Law.Variables].
func (l *Law) TimeAt() int { return l.AmountAt() + 1 }

// Channel returns the number of the channel that measures a state as it is, or -1.
func (l *Law) Channel(state int) int {
	return slices.IndexFunc(l.Observed, func(e *equation.Expr) bool { return e.Op == syntax.Name && e.Name == l.States[state] })
}
