package neural

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"condp/internal/autodiff"
	"condp/internal/optim"
	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/model/internal/modeltest"
	"condp/numerics/random"
)

// untrained returns a study of each backbone, with noise and missing values.
func untrained() map[string]*study {
	field := modeltest.Design{Law: modeltest.FieldLaw(6, 5, math.Sin), Trajectories: 20, Points: 5, Gap: 0.2, Noise: 0.01, Dropped: 0.1}
	several := func(channels int) *study { // of a field's snapshots, cut into that many channels
		d := field
		d.Law = modeltest.FieldLaw(3*channels, 4, math.Sin)
		d.Shape = model.Shape{Channels: channels, Grid: [2]int{3, 4}}
		return newStudy(d.Shape, model.Settings{CodeSize: 2}, d.Environments(0.2, 0.4))
	}
	return map[string]*study{
		"two channels on a grid": several(2), "five channels on a grid": several(maxCubicStates + 1),
		"vector": newStudy(modeltest.PredatorPrey.Shape, model.Settings{Hidden: 1}, modeltest.NoisyDesign.Environments(0.5, 1)),
		"known":  newStudy(modeltest.PredatorPrey.Shape, knowing("x' = a*x*nn(y) + h\ny' = nn() - c*sin(y)\nh' = nn()\nshared c", "x", "y"), modeltest.NoisyDesign.Environments(0.5, 1)),
		"grid":   newStudy(field.Shape, model.Settings{CodeSize: 2}, field.Environments(0.2, 0.4)),
	}
}

// stirred returns starting parameters in which no weight is zero.
func (s *study) stirred() model.Params {
	p, r := s.Start(1), random.NewKey(1, "stir").Rand()
	for i := range p.Weights[:s.encoder.End] {
		p.Weights[i] += float32(0.02 * r.NormFloat64())
	}
	for i := s.encoder.End; i < s.processNoise.End(); i++ {
		p.Weights[i] += float32(0.1 * r.NormFloat64())
	}
	return p
}

func (s *study) descender(task model.Task, p model.Params) model.Descender {
	like := func() model.Params {
		return model.Params{Weights: make([]float32, len(p.Weights)), Codes: make([]float32, len(p.Codes))}
	}
	w := task.Bind(s.windows[0]).(model.Descender)
	w.Prepare(p, like(), like(), random.NewKey(1, "prepare"))
	return w
}

func TestWholeLossesMatchFiniteDifferences(t *testing.T) {
	for name, s := range untrained() {
		p, g := s.stirred(), newGraph[float64](s.process)
		field, lessons := s.descender(fieldTask{s.process}, p).(*fieldWorker), s.descender(encoderTask{process: s.process}, p).(*encoderWorker).lessons

		lanes := 3
		if s.Space.IsField() {
			lanes = 1
		}
		for _, c := range []struct {
			name       string
			first, end int // the weights that it depends on
			loss       func(codeGrads, codes []float64) float64
		}{
			{"gaps", 0, s.field.Weights(), func(codeGrads, codes []float64) float64 {
				return g.gapLoss(codeGrads, codes, field.gaps[:lanes], &field.filter, 1)
			}},
			{"encoder", s.encoder.First, s.encoder.End, func(codeGrads, codes []float64) float64 {
				envs := []int{0, 0}
				code := g.codes(codes, envs)
				read, _ := g.Encode(&s.encoder, []attention.Context{lessons[0].Context, lessons[1].Context}, code)
				loss := g.Finish(g.CrossEntropy(read, g.Filled(s.codeSize, len(envs), 1), autodiff.None), 1)
				g.AddCodeGrads(codeGrads, envs, code)
				return loss
			}},
		} {
			at, n := flat.Converted[float64](slices.Concat(p.Weights, p.Codes)), len(p.Weights)
			eval := func(at []float64) (float64, []float64) {
				grad := make([]float64, len(at))
				g.begin(at[:n], grad[:n])
				return c.loss(grad[n:], at[n:]), grad
			}
			_, grad := eval(at)
			check := func(part string, from, to int) {
				above, below, slope, r := slices.Clone(at), slices.Clone(at), 0.0, random.NewKey(3, part).Rand()
				for i := from; i < to; i++ {
					d := r.NormFloat64()
					above[i], below[i], slope = at[i]+1e-6*d, at[i]-1e-6*d, slope+grad[i]*d
				}
				high, _ := eval(above)
				low, _ := eval(below)
				if want := (high - low) / 2e-6; slope == 0 || math.Abs(slope-want) > 1e-7+1e-4*math.Abs(want) {
					t.Errorf("%s, %s, %s: the slope is %g, want %g", name, c.name, part, slope, want)
				}
			}
			check("codes", n, len(at))
			from := 0
			for _, block := range s.Blocks() {
				to := from + block.Rows*block.Cols
				if from >= c.first && to <= c.end {
					check(block.Name, from, to)
				}
				from = to
			}
		}
	}
}

func TestSolversSensitivitiesMatchFiniteDifferences(t *testing.T) {
	for name, s := range untrained() {
		p, solver := s.stirred(), s.backbone.newSolver()
		start := make([]float32, s.Width())
		for i := range start {
			start[i] = float32(math.Sin(float64(i + 1)))
		}
		effective := []int{0, s.field.Shared - 1, s.field.Shared, s.field.Shared + s.field.Controlled/2, s.field.Shared + s.field.Controlled - 1}
		for _, j := range []job{{effective: effective}, {byControl: true}} {
			j.weights, j.step = p.Weights, 0.1
			moved, indices := p.Weights, effective
			if j.byControl {
				moved, indices = p.Codes, []int{0, 1, 2, 3}[:s.codeSize]
			}
			advance := func() filter.Leg {
				leg := filter.Leg{State: slices.Clone(start), Control: p.Codes[:s.codeSize], Span: 0.3, Sensitivity: make([]float32, len(start)*len(indices))}
				for range 2 { // so that the first leg's sensitivity has to be carried
					solver.advance([]*filter.Leg{&leg}, j)
				}
				return leg
			}
			sensitivity := advance().Sensitivity
			for column, i := range indices {
				const h = 1e-3
				moved[i] += h
				above := advance().State
				moved[i] -= 2 * h
				below := advance().State
				moved[i] += h
				for row := range start {
					got, want := float64(sensitivity[row*len(indices)+column]), float64(above[row]-below[row])/(2*h)
					if math.Abs(got-want) > 2e-3+0.02*math.Abs(want) {
						t.Fatalf("%s, by control %t, parameter %d, value %d: got %g, want %g", name, j.byControl, i, row, got, want)
					}
				}
			}
		}
	}
}

func TestAWarmTrainingStepAllocatesOnlyToShareItsParts(t *testing.T) {
	for name, s := range untrained() {
		p := s.stirred()
		for stage, task := range map[string]model.Task{"field": fieldTask{s.process}, "encoder": encoderTask{process: s.process}} {
			w, n := s.descender(task, p), len(p.Weights)
			grad, zeros := model.Params{Weights: make([]float32, n), Codes: make([]float32, len(p.Codes))}, make([]float32, n)
			optimiser := optim.NewSOAP(n, []optim.Matrix{optim.Matrix(s.encoder.Pooling.Weight)})
			steps := func() {
				for step := range 12 {
					w.Gradient(grad, p, random.NewKey(1, "step").At(step), 0.5)
					optimiser.Step(p.Weights, grad.Weights, zeros, zeros, 1)
				}
			}
			steps()
			const closures = 5 // in a step, where a tape that grew would take hundreds
			if allocations := testing.AllocsPerRun(1, steps); allocations > 12*closures {
				t.Errorf("%s, %s: %g allocations", name, stage, allocations)
			}
		}
	}
}

func TestALongGapKeepsOnlyItsStates(t *testing.T) {
	s := untrained()["grid"]
	p := s.stirred()
	allocated := func(steps int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		g, e, state := newGraph[float32](s.process), newEngine(s.process), make([]float32, s.Width())
		e.use(job{weights: p.Weights})
		g.begin(p.Weights, make([]float32, len(p.Weights)))
		g.gapLoss(make([]float32, len(p.Codes)), p.Codes, []gap{{from: state, to: state, span: float64(steps) * e.job.step}}, &e.filter, 1)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// A step's stages take over a hundred times the memory of its state.
	modeltest.AtMost(t, "bytes for each further step", float64(allocated(2010)-allocated(10))/2000, 2000)
}
