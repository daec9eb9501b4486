package identify

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/model"
	"condp/numerics/random"
)

const (
	// At most so many alternatives are listed: each with at least this probability, but for the runner-up.
	mostAlternatives, leastProbability = 10, 1e-3
	// Two laws are one in two spellings if their rates nowhere differ by sameRates of their size. They part ways at otherRates.
	sameRates, otherRates = 1e-3, 0.25
)

// An Alternative is a law that was fitted to the measurements, beside its rivals.
type Alternative struct {
	Equations string  // as 'fit --equations' reads them
	Cost      float64 // in nats: the negative logarithm of its likelihood times its prior
	// Probability is its share among the laws that were tried.
	Probability float64
	// Differs names the lines in which it is unlike the first alternative. Parting is a state, such as "x = 12, y = 0.3",
	// at which the two give clearly different rates. That is empty if none is near the data.
	Differs []string
	Parting string
}

// A rival is the best trial of a structure.
type rival struct {
	trial
	probability float64
	rates       [][]float64 // at the survey's points; nil if it has none
}

// rivals returns the laws from the likeliest on. Those that differ only in their ties or their spelling count as one.
func (c *comparison) rivals(s survey) (all []rival) {
	trials, total := c.ranked(), 0.0
	for _, t := range trials {
		r := rival{trial: t, probability: math.Exp(c.cost(trials[0]) - c.cost(t))}
		total += r.probability
		if len(all) > 1 && r.probability < leastProbability {
			continue
		}
		r.rates = s.rates(t)
		same := slices.IndexFunc(all, func(other rival) bool {
			return other.structure.key() == t.structure.key() || len(c.envs) == 1 && s.same(other.rates, r.rates)
		})
		if same >= 0 {
			all[same].probability += r.probability
		} else {
			all = append(all, r)
		}
	}
	for i := range all {
		all[i].probability /= total
	}
	slices.SortStableFunc(all, func(a, b rival) int { return cmp.Compare(b.probability, a.probability) })
	return all[:min(len(all), mostAlternatives)]
}

// result fits the likeliest law that can be to all of some environments.
func (c *comparison) result(envs []Environment) Result {
	s, out := c.newSurvey(), Result{Exhausted: c.exhausted}
	rivals := c.rivals(s)
	if rivals == nil {
		return out
	}
	first := rivals[0]
	out.Refit = c.refitOf(c.conclude(first.trial, envs, 1))
	for i, r := range rivals {
		a := Alternative{Equations: out.Refit.Text, Cost: c.cost(r.trial), Probability: r.probability}
		if i > 0 {
			var columns []string
			for part, f := range r.structure {
				if h := c.Holes[part]; f.Key() != first.structure[part].Key() {
					a.Differs = append(a.Differs, h.Owner)
					for _, column := range slices.Concat(f.Columns(), first.structure[part].Columns()) {
						columns = append(columns, slices.DeleteFunc(c.Varying(), func(name string) bool { return !h.Columns[column].Uses(name) })...)
					}
				}
			}
			a.Equations, a.Differs, a.Parting = c.freeze(r.trial, true).String(), slices.Compact(a.Differs), s.parting(first.rates, r.rates, columns)
		}
		out.Alternatives = append(out.Alternatives, a)
	}
	return out
}

// A survey is states, inputs and times at which laws are compared: random ones within the data's ranges, and then ever further beyond them.
type survey struct {
	names  []string
	points [][]float64
	first  model.Trajectory // which gives the covariates
}

const pointsInShell = 200

// newSurvey returns one with no points if a state is not measured.
func (c *comparison) newSurvey() survey {
	s := survey{names: c.Varying(), first: c.envs[0].Trajectories[0]}
	if !slices.Equal(c.Law.States, c.Law.Channels) {
		return s
	}
	ranges, r := slices.Concat(c.data.Channels, c.data.Inputs, []model.Moments{c.data.Times}), random.NewKey(0, "survey").Rand()
	for _, beyond := range []float64{0, 0.25, 0.5, 1, 2} {
		for range pointsInShell {
			var point []float64
			for j, m := range ranges {
				if c.logged(j) {
					m.Min, m.Max = math.Exp(m.Min), math.Exp(m.Max)
				}
				least, most := m.Min-beyond*(m.Max-m.Min), m.Max+beyond*(m.Max-m.Min)
				if m.Min > -sameRates*m.Max {
					least = max(least, 0)
				}
				point = append(point, least+(most-least)*r.Float64())
			}
			s.points = append(s.points, point)
		}
	}
	return s
}

// rates returns a trial's at each point, with its parameters at their means.
func (s survey) rates(t trial) (all [][]float64) {
	variables := t.law.Variables()
	program, _ := language.Compile(t.law.Rates, variables) // a law holds no other names
	row, states := make([]float64, len(variables)), len(t.law.States)
	for k, mean := range t.fitted.Means {
		row[t.law.FirstParameter()+k] = mean.Value
	}
	copy(row[t.law.FirstCovariate():], s.first.Covariates)
	for _, point := range s.points {
		copy(row, point[:states])
		copy(row[t.law.FirstInput():t.law.FirstCovariate()], point[states:])
		row[t.law.TimeAt()] = point[len(point)-1]
		all = append(all, make([]float64, states))
		program.Evaluate(all[len(all)-1], row)
	}
	return all
}

// differences returns the greatest between two laws' rates at each point, as a share of the first's there plus its usual size.
func (s survey) differences(a, b [][]float64) []float64 {
	all := make([]float64, len(a))
	for i := 0; a != nil && i < len(a[0]); i++ {
		usual := 0.0
		for k := range pointsInShell {
			if rate := math.Abs(a[k][i]) + math.Abs(b[k][i]); kernels.Finite(rate) {
				usual += rate / (2 * pointsInShell)
			}
		}
		for k := range a {
			if share := math.Abs(a[k][i]-b[k][i]) / (usual + math.Abs(a[k][i])); share > all[k] {
				all[k] = share
			}
		}
	}
	return all
}

func (s survey) same(a, b [][]float64) bool {
	return a != nil && slices.Max(s.differences(a, b)) < sameRates
}

// parting returns, in some of its columns, the nearest point at which two laws clearly differ.
func (s survey) parting(a, b [][]float64, columns []string) string {
	const mostNamed = 6
	differences := s.differences(a, b)
	for from := 0; from < len(differences); from += pointsInShell {
		shell := differences[from:][:pointsInShell]
		if slices.Max(shell) < otherRates {
			continue
		}
		var values []string
		for j, v := range s.points[from+slices.Index(shell, slices.Max(shell))] {
			if j < len(s.names) && slices.Contains(columns, s.names[j]) && len(values) < mostNamed {
				values = append(values, fmt.Sprintf("%s = %.3g", s.names[j], v))
			}
		}
		return strings.Join(values, ", ")
	}
	return ""
}
