package nlme

import (
	"math"

	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

// A Summary is what a fit's subjects say of its variances. Its parts are views of one slice.
type Summary struct {
	Effects, Squares []float64 // the sums of η, and of its elements' squares
	// Information is Fisher's, on Ω's diagonal, then its elements for the [Pairs], and then each channel's additive and proportional variance.
	Information dense.Matrix
	// Gradient is that of the exact negative log-likelihood by the fixed effects, or zero if it was not gauged.
	Gradient []float64
}

// newSummary lays one over some numbers, or over new ones if those are nil.
func newSummary(p *Population, numbers []float64) (s Summary, all []float64) {
	n := len(p.elements()) + 2*len(p.Noise.Forms)
	all = numbers
	if all == nil {
		all = make([]float64, 2*p.Own+n*n+len(p.Fixed))
	}
	return Summary{all[:p.Own], all[p.Own:][:p.Own], kernels.Dense(all[2*p.Own:][:n*n], n, n), all[2*p.Own+n*n:]}, all
}

// elements returns the places of those of Ω that are estimated.
func (p *Population) elements() (places [][2]int) {
	for k := range p.Own {
		places = append(places, [2]int{k, k})
	}
	return append(places, Pairs(p.Variation.Blocks)...)
}

// summarise returns the numbers of the shard's [Summary].
func (s *part) summarise(p *Population, gauging bool) []float64 {
	sum, numbers := newSummary(p, nil)
	for i := range s.locals {
		l := &s.locals[i]
		mean := Mean(p.Fixed, l.Design)
		for k, effect := range dense.Moved(l.to.x[:p.Own], -1, mean) {
			sum.Effects[k] += effect
			sum.Squares[k] += effect * effect
		}
		s.inform(sum.Information, p, l)
		if gauging {
			gradient := l.exactGradient(s.filter, Gaussian{mean[:p.Own], s.priors.variation})
			for j, a := range l.Design {
				dense.AddScaled(sum.Gradient[j*len(mean):][:len(mean)], a, gradient)
			}
		}
	}
	dense.Mirror(sum.Information)
	return numbers
}

// inform adds a subject's information to the lower triangle of a sum. Linearised in η, its standardised values have the covariance
// V = I + Z·Ω·Zᵀ, and the information on two variances a and b is
//
//	tr(V⁻¹·∂V/∂a·V⁻¹·∂V/∂b)/2,   V⁻¹ = I − U·Uᵀ
//
// (Mentré, Mallet and Baccar, Biometrika 84, 1997). A row of U has a value's changes by the independent moves of η and of the starts.
func (s *part) inform(sum dense.Matrix, p *Population, l *local) {
	own, free, places := p.Own, s.filter.Starts(), p.elements()
	pulls := dense.Mul(l.moves, s.priors.variation) // by which U becomes V⁻¹·Z
	curvature, grams := dense.New(own, own), make([]dense.Matrix, sum.Rows-len(places))
	for i := range l.Traces {
		t := &l.Traces[i]
		changes := dense.Mul(t.Rows.Block(0, 0, t.Rows.Rows, free+own), dense.T(l.allMoves(i, l.moves)))
		for r := range t.Innovations {
			in, u := &t.Innovations[r], changes.Row(r)
			if !in.Counts() {
				continue
			}
			dense.Rescale(u, math.Sqrt(in.Information))
			starts, u := u[:free], u[free:]
			dense.AddOuter(curvature, 1, u)
			pull, left := dense.TMulVec(pulls, u), min(in.Information, 1)-dense.Dot(starts, starts)-2*dense.Dot(u, u)
			exposures := exposuresOf(&p.Noise, in)
			for kind, exposure := range exposures {
				a := 2*in.Index + kind
				if grams[a].Data == nil {
					grams[a] = dense.New(own, own)
				}
				dense.AddOuter(grams[a], exposure, u)
				row := sum.Row(len(places) + a)
				for b, place := range places {
					row[b] += exposure * multiplicity(place) * pull[place[0]] * pull[place[1]] / 2
				}
				dense.AddScaled(row[len(places)+2*in.Index:][:kind+1], exposure*left/2, exposures[:])
			}
		}
	}
	for a, gram := range grams {
		for b, other := range grams[:a+1] {
			if gram.Data != nil && other.Data != nil {
				sum.Row(len(places) + a)[len(places)+b] += dense.Dot(gram.Data, other.Data) / 2
			}
		}
	}
	// Zᵀ·V⁻¹·Z, as a product, since the difference Ω⁻¹ − Ω⁻¹·C·Ω⁻¹ would lose its digits where Ω is small.
	w := dense.TMul(pulls, dense.Mul(curvature, dense.Mul(dense.Inverse(dense.Mul(l.moves, dense.T(l.moves))), l.moves)))
	for a, first := range places {
		j, k := w.Row(first[0]), w.Row(first[1])
		for b, second := range places[:a+1] {
			sum.Row(a)[b] += multiplicity(first) * multiplicity(second) * (j[second[0]]*k[second[1]] + j[second[1]]*k[second[0]]) / 4
		}
	}
}

// multiplicity returns how often an element stands in a symmetric matrix.
func multiplicity(place [2]int) float64 {
	if place[0] == place[1] {
		return 1
	}
	return 2
}

// exposuresOf returns the derivatives of the logarithm of a value's variance by its channel's additive and proportional one,
// without process noise. That by one which the error model lacks is zero. A censored value has its stand-in's.
func exposuresOf(n *sde.Noise, in *sde.Innovation) (exposures [2]float64) {
	m := n.Error(in.Index)
	if m.Additive > 0 {
		exposures[0] = in.Weight()
	}
	if m.Proportional > 0 {
		exposures[1] = (in.Variance() - m.Variance(0)) * in.Weight() / m.Proportional
	}
	return exposures
}
