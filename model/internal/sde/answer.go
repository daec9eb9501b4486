package sde

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/model/internal/dense"
	"condp/model/internal/timeline"
)

// An Answer is an output at a question's time, given all the measurements, the coordinates and the starts.
type Answer struct {
	At             int // the question's number times the outputs, plus the output's place among those
	Mean, Variance float64
	Slopes         []float64 // of the mean, as in a trace's rows
	Smoothed       bool      // later values have moved it

	byState, cross []float64
}

// Answer filters and smooths a trace, and gives take some outputs at each question that it reaches.
func (f *Filter) Answer(t *Trace, starts []float64, coordinates int, outputs []int, take func(Answer)) {
	t.Smoothed = true
	f.ask = func(question int) {
		t.reached = f.time
		for i, output := range outputs {
			a := Answer{At: question*len(outputs) + i, Slopes: make([]float64, t.Rows.Cols), Smoothed: f.recording}
			a.Mean, a.Variance = f.observe(output, a.Slopes)
			if !f.recording {
				take(a)
				continue
			}
			a.byState, a.cross = slices.Clone(f.byState), slices.Clone(f.cross)
			t.ticks, t.answers = append(t.ticks, tick{kind: asked, at: len(t.answers)}), append(t.answers, a)
		}
	}
	f.Run(t, starts, coordinates)
	if len(t.answers) == 0 {
		return
	}
	innovations := dense.New(t.Rows.Rows, 1+t.Rows.Cols)
	for i, in := range t.Innovations {
		innovations.Row(i)[0] = in.Score
		copy(innovations.Row(i)[1:], t.Rows.Row(i))
	}
	f.smooth(t, innovations, func(done tick, after adjoint, _ []float64, _ float64) {
		if done.kind != asked {
			return
		}
		a := t.answers[done.at]
		shift := dense.TMulVec(after.score, a.cross)
		a.Mean += shift[0]
		dense.AddScaled(a.Slopes, 1, shift[1:])
		a.Variance = max(a.Variance-dense.Dot(a.cross, dense.MulVec(after.information, a.cross)), 0)
		take(a)
	})
}

// A slip is a draw of a filter's errors, from which a smoother's are found (Durbin and Koopman, Biometrika 89, 2002).
type slip struct {
	state       []float64    // at the last measurement; nil if nothing is random
	answers     []float64    // those that are smoothed, in the trace's order
	innovations dense.Matrix // that the smoother is to be given, less those that the errors cause
}

// drawSlip simulates the filter's errors along a trace under fresh noise, times a scale.
func (f *Filter) drawSlip(t *Trace, scale float64, r *rand.Rand) slip {
	n := f.n
	miss, s := make([]float64, n), slip{answers: make([]float64, len(t.answers)), innovations: dense.New(len(t.Innovations), 1)}
	if scale == 0 {
		return s
	}
	normal := func(variance float64) float64 { return scale * math.Sqrt(max(variance, 0)) * r.NormFloat64() }
	for i := range miss {
		miss[i] = normal(f.startVariance(t, i))
	}
	if t.From != nil {
		dense.Scale(miss, scale, t.From.draw(r))
	}
	for _, done := range t.ticks {
		switch done.kind {
		case stepped:
			step := linearStep{t.numbers[done.at:], n}
			miss = dense.MulVec(step.transition(), miss)
			t.eachPush(step, done.length, func(row, i int, exposure, z float64) {
				dense.AddScaled(miss, normal(exposure*f.noise.process(i, z)), step.pushes().Row(row))
			})
		case measured:
			in := &t.Innovations[done.at]
			gain, byState := t.numbers[in.gain:][:n], t.numbers[in.gain+n:][:n]
			if in.jump > 0 {
				dense.AddScaled(miss, normal(in.jump)/dense.Dot(byState, byState), byState)
			}
			difference := dense.Dot(byState, miss) + normal((1-dense.Dot(gain, byState))/in.Weight())
			dense.AddScaled(miss, -difference, gain)
			s.innovations.Data[done.at] = -difference / in.sd
		case asked:
			s.answers[done.at] = dense.Dot(t.answers[done.at].byState, miss)
		}
	}
	s.state = miss
	return s
}

// smoothDraw turns the filter's values at a trace's answers into a draw of the smoother's.
func (f *Filter) smoothDraw(values []float64, t *Trace, s slip) {
	if len(t.answers) == 0 {
		return
	}
	f.smooth(t, s.innovations, func(done tick, after adjoint, _ []float64, _ float64) {
		if done.kind == asked {
			a := &t.answers[done.at]
			values[a.At] += s.answers[done.at] + dense.Dot(a.cross, after.score.Data)
		}
	})
}

// Asking returns a fresh trace of the same trajectory, on a timeline that has questions.
func (t *Trace) Asking(line timeline.Timeline) *Trace {
	asking := &Trace{Timeline: line, Guess: t.Guess, Resumed: t.Resumed, Lenient: t.Lenient, Exact: t.Exact}
	if t.From != nil {
		asking.Resume(t.From)
	}
	return asking
}
