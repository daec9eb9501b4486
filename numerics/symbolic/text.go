package symbolic

import (
	"strconv"
	"strings"
)

// Text writes f as an expression. Names gives each column's, and constants a number or a name for
// each of f's Constants.
func (f Formula) Text(names, constants []string) string {
	return (&writer{names, constants}).sum(f)
}

// Shape writes f with k for each constant.
func (f Formula) Shape(names []string) string { return f.Text(names, nil) }

// Name writes t without its coefficient, and with k for each other constant.
func (t Term) Name(names []string) string { return Formula{{Factors: t.Factors}}.Shape(names) }

type writer struct{ names, constants []string }

func (w *writer) constant() string {
	if w.constants == nil {
		return "k"
	}
	next := w.constants[0]
	w.constants = w.constants[1:]
	return next
}

func (w *writer) sum(f Formula) string {
	if len(f) == 0 {
		return "0"
	}
	text := w.term(f[0])
	for _, t := range f[1:] {
		if rest, negative := strings.CutPrefix(w.term(t), "-"); negative {
			text += " - " + rest
		} else {
			text += " + " + rest
		}
	}
	return text
}

func (w *writer) term(t Term) string {
	var above []string
	var sign, below string
	if t.Coefficient != nil {
		above = append(above, w.constant())
	} else if t.Negative {
		sign = "-"
	}
	for _, f := range t.Factors {
		if f.Power > 0 {
			above = append(above, w.factor(f))
		} else {
			below += "/" + w.factor(f)
		}
	}
	if len(above) == 0 {
		above = []string{"1"}
	}
	return sign + strings.Join(above, "*") + below
}

func (w *writer) factor(f Factor) string {
	var base string
	if f.Inner == nil {
		base = w.names[f.Column]
	} else {
		base = f.Function + "(" + w.sum(f.Inner) + ")"
	}
	if f.Exponent != nil {
		exponent := w.constant()
		if strings.HasPrefix(exponent, "-") {
			exponent = "(" + exponent + ")"
		}
		return base + "^" + exponent
	}
	if power := max(f.Power, -f.Power); power > 1 {
		return base + "^" + strconv.Itoa(power)
	}
	return base
}
