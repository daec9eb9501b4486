package discovery

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"condp/internal/formula"
	"condp/internal/kernels"
	"condp/internal/sampling"
	"condp/internal/sparse"
	"condp/numerics/random"
	"condp/numerics/sindy"
	"condp/numerics/symbolic"
)

const (
	// islandsPerPart is how many independent searches each unknown part gets.
	islandsPerPart = 4
	// births is an island's budget for a part of one or two variables. It grows with their number.
	births = 2000
	// breedingTables is how many environments a genetic search sees, and breedingRows how many of
	// their rows. More tables show which structure is shared, and more rows add little.
	breedingTables, breedingRows = 4, 192
	// longestPath is the most terms of a library that are offered to the refit.
	longestPath = 12
)

// stlsq returns the few terms of the library that explain each part in one environment.
func (s *Search) stlsq(env Environment) structure {
	found := make(structure, len(s.holes))
	for part, table := range env.Tables {
		solution := sindy.STLSQ{Threshold: s.Threshold}.Solve(s.libraryOf(part, env), [][]float64{table.Target})[0]
		for j, coefficient := range solution {
			if coefficient != 0 {
				found[part] = append(found[part], formula.Term{Coefficient: []float64{coefficient}, Factors: s.holes[part].library[j].Factors})
			}
		}
	}
	return found
}

func (s *Search) libraryOf(part int, env Environment) (columns [][]float64) {
	p := s.problem(part, env)
	for _, term := range s.holes[part].library {
		columns = append(columns, p.Values(term, 0))
	}
	return columns
}

// libraryFront returns the best sets of library terms for all the environments at once. It tries
// those that STLSQ passes through in any one of them, and the terms that most of them choose.
func (s *Search) libraryFront(part int, envs []Environment) (front symbolic.Front) {
	var sets [][]int
	votes := map[int]float64{}
	for _, env := range envs {
		path := sparse.Factorise(s.libraryOf(part, env)).Sweep(env.Tables[part].Target)
		for _, fit := range path[:min(longestPath+1, len(path))] {
			set := fit.Columns
			sets = append(sets, set)
			for _, term := range set {
				votes[term] += 1 / float64(len(set))
			}
		}
	}
	popular := slices.SortedFunc(maps.Keys(votes), func(a, b int) int { return cmp.Or(cmp.Compare(votes[b], votes[a]), a-b) })
	for n := range min(len(popular), longestPath) {
		sets = append(sets, slices.Sorted(slices.Values(popular[:n+1])))
	}
	slices.SortFunc(sets, slices.Compare)
	p := s.problem(part, envs...)
	for _, set := range slices.CompactFunc(sets, slices.Equal) {
		var f formula.Formula
		for _, term := range set {
			f = append(f, s.holes[part].library[term])
		}
		front.Add(p.Fit(f))
	}
	return front
}

// Islands returns how many genetic searches there are. The first few serve the first unknown part, and so on.
func (s *Search) Islands() int {
	if !s.uses(byGenetic) {
		return 0
	}
	return len(s.holes) * islandsPerPart
}

// Evolve runs one island's search, on a few of the sampled environments.
func (s *Search) Evolve(island int, envs []Environment) symbolic.Front {
	return s.evolve(island/islandsPerPart, envs, random.NewKey(s.Seed, "evolve").At(island))
}

func (s *Search) evolve(part int, envs []Environment, key random.Key) symbolic.Front {
	if len(envs) == 0 {
		return nil
	}
	p := s.problem(part, pick(envs, breedingTables)...)
	for i, table := range p.Tables {
		rows := min(breedingRows/len(p.Tables), breedingRows/2)
		p.Tables[i] = symbolic.Table{Target: sampling.Spaced(table.Target, rows)}
		for _, column := range table.Columns {
			p.Tables[i].Columns = append(p.Tables[i].Columns, sampling.Spaced(column, rows))
		}
	}
	return p.Evolve(key, int(s.effort()*births*math.Sqrt(max(float64(len(p.Columns))/2, 1))))
}

// knee returns the formula that says most for its size. As with STLSQ, an error of 2% is always good
// enough, since a large formula could fit a model's own smooth error, and past that only a decisive gain counts.
func knee(front symbolic.Front) symbolic.Candidate {
	const modestGain, modelError, decisiveGain, roundingError = 1.05, 0.02, 1.6, 1e-4
	first := front.Ranked(modestGain, modelError)[0]
	return slices.DeleteFunc(slices.Clone(front), func(c symbolic.Candidate) bool { return c.Error > first.Error }).Ranked(decisiveGain, roundingError)[0]
}

// transfer fits a structure's constants to the model's parts in another environment.
func (s *Search) transfer(from structure, env Environment) structure {
	to := make(structure, len(s.holes))
	for part := range min(len(from), len(env.Tables)) {
		if c := s.problem(part, env).Transfer(from[part]); kernels.Finite(c.Error) {
			to[part] = c.Formula
		}
	}
	return to
}
