package series

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/stored"
)

// A stop is where a filter took a value in, or was asked for one.
type stop struct {
	steps         float64 // since the stop before
	design, cross []float64
	outcome
	question    int     // its place among the times; negative at a value
	mean, state float64 // the filter's, at a question
}

// smooth returns the guesses at some ascending times before the last value of t. before and after are the pasts without and with t.
func (b *bank) smooth(before, after []float64, t model.Trajectory, times []float64) []guess {
	kept := func(p point) point {
		p = b.located(p, t)
		p.regressors = slices.Clone(p.regressors)
		return p
	}
	head, points := slices.Clone(before[:stored.PastFilters]), []point(nil)
	for row, time := range t.Times {
		if value := t.At(row)[b.channel]; !math.IsNaN(value) {
			points = append(points, kept(note(head, b.Step, time, value)))
		}
	}
	questions, each := make([]point, len(times)), make([][]guess, len(times))
	for k, time := range times {
		questions[k], each[k] = kept(point{time: time}), make([]guess, len(b.filters))
	}
	for i, f := range b.filters {
		if b.shares[i] > negligible {
			stops := f.visit(slices.Clone(b.of(before, i)), before[stored.PastTime], b.Step, points, questions)
			f.revisit(stops, func(s stop) {
				offset, unsure := f.profile(b.of(after, i), questions[s.question])
				each[s.question][i] = f.guess(b.of(after, i), s.mean+offset, s.state+f.SlotNoise*unsure)
			})
		}
	}
	guesses := make([]guess, len(times))
	for k := range guesses {
		guesses[k] = b.mix(each[k]).widened(b.BandFactor)
	}
	return guesses
}

// visit runs the filter from a past at some time, and returns its stops from the first question on.
func (f *filter) visit(past []float64, now, step float64, points, questions []point) (stops []stop) {
	first := !started(past)
	if first {
		points = points[slices.IndexFunc(points, func(p point) bool { _, ok := transform(f.prior.Power, p.value); return ok }):]
		now = min(points[0].time, questions[0].time)
		f.begin(past, points[0])
	}
	for asked := 0; len(points) > 0; {
		p, s := points[0], stop{question: -1}
		if asked < len(questions) && questions[asked].time < p.time {
			p, s.question = questions[asked], asked
			asked++
		}
		s.steps, now = max(p.time-now, 0)/step, max(p.time, now)
		f.advance(past, s.steps)
		if s.question >= 0 {
			f.weigh(p.regressors)
			s.mean, s.state = f.project(f.belief(past))
		} else {
			x, ok := transform(f.prior.Power, p.value)
			s.outcome = f.measure(past, p, x, ok, first)
			points, first = points[1:], false
		}
		if asked > 0 {
			s.design, s.cross = slices.Clone(f.design), slices.Clone(f.cross)
			stops = append(stops, s)
		}
	}
	return stops
}

// revisit passes on each question's stop, with the moments that the later values give it. With design h, cross c, innovation e
// and spread F, the backward recursions are (Durbin and Koopman 2012, section 4.4)
//
//	r ← r + h·(e − cᵀr)/F        N ← Lᵀ·N·L + h·hᵀ/F,  where L = I − c·hᵀ/F
//
// and a question's mean gains cᵀr, and its variance loses cᵀ·N·c.
func (f *filter) revisit(stops []stop, answer func(stop)) {
	n := len(f.design)
	r, weights, information := make([]float64, n), make([]float64, n), dense.New(n, n)
	for _, s := range slices.Backward(stops) {
		pulled := dense.TMulVec(information, s.cross)
		explained := dense.Dot(s.cross, pulled)
		if s.question >= 0 {
			s.mean, s.state = s.mean+dense.Dot(s.cross, r), s.state-explained
			answer(s)
		} else if s.spread > 0 {
			dense.AddScaled(r, (s.innovation-dense.Dot(s.cross, r))/s.spread, s.design)
			dense.Scale(weights, 1/s.spread, s.design)
			dense.Rescale(pulled, -1)
			dense.AddRankOne(information, weights, pulled)
			dense.AddScaled(pulled, 1+explained/s.spread, s.design)
			dense.AddRankOne(information, pulled, weights)
		}
		m := f.move(s.steps)
		m.pullBack(r)
		// Aᵀ·N·A moves the first rows of N, and then its first columns.
		l, s, t, d := information.Row(level), information.Row(slope), information.Row(transient), information.Row(drift)
		for j := range n {
			column := [fixed]float64{l[j], s[j], t[j], d[j]}
			m.pullBack(column[:])
			s[j], t[j], d[j] = column[slope], column[transient], column[drift]
		}
		for i := range n {
			m.pullBack(information.Row(i))
		}
	}
}
