package fieldlaw

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/internal/pde"
	"condp/internal/sparse"
	"condp/internal/spectral"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// The library grows as the cube of the channels. Past fullChannels it has no cubes, and no products of two channels'
// derivatives. Past maxChannels no law is sought.
const fullChannels, maxChannels = 3, 8

// A candidate is a term that a channel's rate may have, or a few that share a coefficient.
type candidate struct {
	channel int
	expr    *equation.Expr
	rarity  float64 // in nats: how much less is expected of it than of the plainest terms
}

// isStencil reports whether c is the nine-point Laplacian. A law that has it for the plain one is no other law.
func (c candidate) isStencil() bool { return strings.HasPrefix(c.expr.Name, "lap9(") }

// In a pattern, U and V are channels, X is an axis, and LAP(U) is a Laplacian. ΣX(...) is a sum over the axes.
// Each has the rarity that it has in U's own rate.
var patterns = []struct {
	text   string
	rarity float64
	plane  bool // only there
}{
	{"LAP(U)", 0, false},
	{"U_X", 1, false},
	{"V*U_X", 1, false},
	{"U_XXX", 2, false},
	{"LAP(LAP(U))", 2, false},
	{"U^2*U_X", 3, false},
	{"ΣX(U_X^2)", 3, false},
	{"U*LAP(U)", 4, false},
	{"V*LAP(U) + ΣX(V_X*U_X)", 3, false},     // ∇·(v∇u)
	{"U^2*LAP(U) + ΣX(2*U*U_X^2)", 4, false}, // ∇·(u²∇u)
	{"psi(U)_y*U_x - psi(U)_x*U_y", 2, true}, // the transport of vorticity
	{"lap9(U)", 7, true},                     // which only a simulation has, and which is hard to tell from lap(U) on a fine grid
	{"U_XX", 2, true},
	{"U_xy", 3, true},
}

// library returns the candidates of every channel.
func (f field) library(degree int) (all []candidate) {
	const foreign, forced = 2, 5 // the rarity of another channel's derivative, and of a forcing
	if len(f.channels) > fullChannels {
		degree = min(degree, 2)
	}
	names := f.variables()
	for c := range f.channels {
		for _, m := range sparse.Monomials(len(names), degree) {
			product, factors := equation.Num(1), 0
			for v, power := range m.Powers {
				for range power {
					product, factors = equation.New(syntax.Mul, product, names[v]), factors+1
				}
			}
			all = append(all, candidate{c, f.expand(product)[0].Shape, float64(max(factors, 2)-1) / 2})
		}
		for u := range f.channels {
			for _, p := range patterns {
				if p.plane && len(pde.Axes(f.Points)) < 2 || u != c && len(f.channels) > fullChannels {
					continue
				}
				for _, e := range f.spell(p.text, u) {
					rarity := p.rarity
					if u != c && !e.Uses(f.channels[c]) {
						rarity += foreign
					}
					all = append(all, candidate{c, e, rarity})
				}
			}
		}
		for _, forcing := range f.forcings() {
			all = append(all, candidate{c, forcing.Expr, forced})
		}
	}
	return all
}

// forcings returns those of a ring, and none for other edges.
func (f field) forcings() []pde.Forcing {
	if f.Boundary != spectral.Periodic {
		return nil
	}
	return pde.NewSpace(f.Grid, f.channels, [2]int{}).Forcings()
}

// spell returns the distinct terms that a pattern gives for the channel u.
func (f field) spell(pattern string, u int) (terms []*equation.Expr) {
	axes, known := strings.Split(pde.Axes(f.Points), ""), language.GridNames(f.columns())
	if before, each, ok := strings.Cut(pattern, "ΣX("); ok {
		var parts []string
		for _, axis := range axes {
			parts = append(parts, strings.ReplaceAll(strings.TrimSuffix(each, ")"), "X", axis))
		}
		pattern = before + strings.Join(parts, " + ")
	}
	laplacians := strings.NewReplacer("LAP", "lap")
	if len(axes) == 1 {
		laplacians = strings.NewReplacer("LAP(LAP(U))", "U_XXXX", "LAP(U)", "U_XX")
	}
	for _, axis := range axes {
		e, _ := language.ParseExpr(strings.ReplaceAll(laplacians.Replace(pattern), "X", axis)) // the texts are those above
		for _, v := range f.channels {
			names, sound := strings.NewReplacer("U", f.channels[u], "V", v), true
			term := e.Replace(func(part *equation.Expr) *equation.Expr {
				if part.Op != syntax.Name {
					return nil
				}
				name := names.Replace(part.Name)
				sound = sound && slices.Contains(known[len(f.channels):], name) == (len(part.Name) > 1) // unless a channel has a derivative's name
				return equation.Var(name)
			})
			if sound && !slices.ContainsFunc(terms, term.Equal) {
				terms = append(terms, term)
			}
		}
	}
	return terms
}

// A Wish is a term to add to the library or to take from it.
type Wish struct {
	Channel int // or −1 for all
	Term    *equation.Expr
}

// ReadWish reads a term, which may follow a channel's name and a colon.
func ReadWish(columns equation.Columns, text string) (w Wish, err error) {
	w.Channel = -1
	if name, rest, ok := strings.Cut(text, ":"); ok {
		w.Channel, text = slices.Index(columns.Channels, strings.Trim(name, " `")), rest
		if w.Channel < 0 {
			return w, fmt.Errorf("there is no channel %s; choose from %s", strings.TrimSpace(name), syntax.List(columns.Channels))
		}
	}
	if w.Term, err = language.ParseExpr(text); err != nil {
		return w, err
	}
	w.Term = w.Term.Substituted(map[string]float64{"pi": math.Pi})
	names := append(language.GridNames(columns), syntax.Time)
	if bad := w.Term.Find(func(e *equation.Expr) bool {
		return e.Op == syntax.Network || e.Op == syntax.Name && !slices.Contains(names, e.Name)
	}); bad != nil {
		return w, fmt.Errorf("a field's term cannot hold %s; its names are %s, the coordinates and t", bad, syntax.List(names))
	}
	return w, nil
}

// wished returns a library with some terms added, and without each candidate that holds a forbidden one.
func (f field) wished(library []candidate, add, forbid []Wish) []candidate {
	for _, w := range add {
		for c := range f.channels {
			if w.Channel < 0 || w.Channel == c {
				library = append(slices.DeleteFunc(library, func(other candidate) bool { return other.channel == c && other.expr.Equal(w.Term) }), candidate{c, w.Term, 0})
			}
		}
	}
	for _, w := range forbid {
		for _, forcing := range f.forcings() {
			if forcing.Name == strings.ReplaceAll(w.Term.String(), " ", "") {
				w.Term = forcing.Expr
			}
		}
		for _, forbidden := range f.expand(w.Term) {
			library = slices.DeleteFunc(library, func(c candidate) bool {
				return (w.Channel < 0 || w.Channel == c.channel) && slices.ContainsFunc(f.expand(c.expr), func(t language.Term) bool { return t.Name == forbidden.Name })
			})
		}
	}
	slices.SortStableFunc(library, func(a, b candidate) int { return a.channel - b.channel })
	return library
}

// write returns the law that has a parameter for each of some candidates, which are sorted by channel. Each that is marked is subtracted.
func (f field) write(chosen []candidate, negative []bool) *law {
	system, taken, number := new(language.System), language.GridNames(f.columns()), 0
	for _, name := range f.channels {
		system.Rates = append(system.Rates, language.Line{Name: name, Expr: equation.Num(0)})
	}
	for j, c := range chosen {
		name := f.channels[0]
		for ; slices.Contains(taken, name); name = fmt.Sprint("k", number) {
			number++
		}
		k := equation.Var(name)
		if negative != nil && negative[j] {
			k = equation.New(syntax.Neg, k)
		}
		system.Rates[c.channel].Expr = equation.Plus(system.Rates[c.channel].Expr, scaled(k, c.expr))
		system.Parameters = append(system.Parameters, language.NewParameter(name))
	}
	l := &law{system: system, parameters: system.Parameters}
	for _, rate := range system.Rates {
		l.terms = append(l.terms, f.expand(rate.Expr))
	}
	return l
}

// scaled returns k times e, with no brackets around a product.
func scaled(k, e *equation.Expr) *equation.Expr {
	switch {
	case e.Equal(equation.Num(1)):
		return k
	case e.Op == syntax.Mul:
		return equation.New(syntax.Mul, scaled(k, e.Args[0]), e.Args[1])
	}
	return equation.New(syntax.Mul, k, e)
}

// variables returns the channels as expressions.
func (f field) variables() []*equation.Expr {
	return lo.Map(f.channels, func(name string, _ int) *equation.Expr { return equation.Var(name) })
}
