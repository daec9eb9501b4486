package predict

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/internal/calendar"
	"condp/internal/curve"
	"condp/internal/dataset"
	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/output"
	"condp/internal/pool"
	"condp/internal/syntax"
	"condp/model"
	"condp/model/assess"
	"condp/numerics/equation"
	"condp/schemas/fault"
)

const (
	// longestSpan, in the data's mean gaps, bounds the time that metrics follow.
	longestSpan = 1 << 15
	// Draws are made in batches of about batchValues, within limits. The fewest are as many as show their own spread.
	batchValues, fewestInBatch, mostInBatch = 1 << 20, 64, 1024
)

// A gauge works out a question's metrics. Its variables are the values of a draw at one time, that time, and then the result of each step.
type gauge struct {
	model    *Model
	question Question
	metrics  []language.Metric
	derived  []string       // that they need
	layout   dataset.Layout // with those
	steps    []gaugeStep
	results  []int // the step of each metric
}

// A gaugeStep is a measure, or has no kind and is a metric.
type gaugeStep struct {
	language.Measure
	program *language.Program
}

func (s gaugeStep) follows() bool { return s.Kind != "" && s.Kind != language.At && s.From < s.To }

// newGauge returns nil if a question has no metric.
func (m *Model) newGauge(l dataset.Layout, q Question) (*gauge, error) {
	if len(q.Metrics) == 0 {
		return nil, nil
	}
	metrics, err := m.parseMetrics(l, q.Metrics, q.Calendar)
	if err != nil {
		return nil, err
	}
	g := &gauge{model: m, question: q, metrics: metrics}
	for _, metric := range metrics {
		for _, measure := range metric.Measures {
			g.steps = append(g.steps, gaugeStep{Measure: measure})
		}
		g.results = append(g.results, len(g.steps))
		g.steps = append(g.steps, gaugeStep{Measure: language.Measure{Name: metric.Name, Curve: metric.Expr}})
	}
	if m.law != nil {
		g.derived = lo.Filter(m.quantities(l)[len(l.Channels):], func(name string, _ int) bool {
			return slices.ContainsFunc(g.steps, func(s gaugeStep) bool { return s.Kind != "" && s.Curve.Uses(name) })
		})
	}
	g.layout = Widened(l, g.derived)
	variables := append(slices.Clone(g.layout.Channels), syntax.Time)
	for i, s := range g.steps {
		names := slices.Clone(variables)
		if s.Kind == "" { // Outside a curve, a metric hides a quantity of its name.
			clear(names[:g.layout.Width()+1])
		}
		g.steps[i].program, err = language.Compile([]*equation.Expr{s.Curve}, names)
		if err != nil {
			return nil, err
		}
		variables = append(variables, s.Name)
	}
	if from, to := span(g.steps); to-from > longestSpan*m.gap() {
		return nil, fault.Inputf("the metrics follow the time from %s to %s, which is over %d of the data's mean gaps\nAsk about a shorter time.", q.Calendar.Format(from), q.Calendar.Format(to), longestSpan)
	}
	return g, nil
}

// gap returns the mean one between the training's measurements, or for snapshots their mean age.
func (m *Model) gap() float64 { return cmp.Or(m.Summary.Gaps.Mean, m.Summary.Leads.Mean, 1) }

// span returns the time that some steps follow. It is empty if none does.
func span(steps []gaugeStep) (from, to float64) {
	from, to = math.Inf(1), math.Inf(-1)
	for _, s := range steps {
		if s.follows() {
			from, to = min(from, s.From), max(to, s.To)
		}
	}
	return from, to
}

// reaching returns a query's times, and the last that the metrics need if that is later. g may be nil.
func (g *gauge) reaching(times []float64) []float64 {
	last := math.Inf(-1)
	for i := 0; g != nil && i < len(g.steps); i++ {
		if s := g.steps[i]; s.Kind != "" && s.To > last {
			last = s.To
		}
	}
	if last <= times[len(times)-1] {
		return times
	}
	return append(slices.Clone(times), last)
}

// addMetrics gives each query's answer its own. g may be nil.
func (g *gauge) addMetrics(ctx context.Context, queries []model.Query, answers []Answer) error {
	if g == nil {
		return nil
	}
	return pool.Each(ctx, len(queries), func(i int) error {
		if err := cmp.Or(g.model.CheckDoses(queries[i].Context), g.checkReach(queries[i].Context)); err != nil {
			return err
		}
		g.model.Predictors.Lend(func(p model.Predictor) {
			r := g.newReading(queries[i], g.model.solves)
			if !r.take(ctx, p) {
				r = g.newReading(queries[i], false)
				r.take(ctx, p)
			}
			answers[i].Metrics = r.rows()
		})
		return ctx.Err()
	})
}

// presentOf returns the time of a context's last measurement, or else its start.
func presentOf(t model.Trajectory) float64 {
	last, measured := lastMeasured(t)
	return lo.Ternary(measured, last, t.Start)
}

// checkReach refuses a metric that reads a time far from a trajectory, or one of which a stored state keeps nothing.
func (g *gauge) checkReach(t model.Trajectory) error {
	dates, reach := g.question.Calendar, longestSpan*g.model.gap()
	for _, s := range g.steps {
		switch {
		case s.Kind == "":
		case s.From < t.Origin()-reach || s.To > presentOf(t)+reach:
			return fault.Inputf("a --metric reads a time that lies over %d of the data's mean gaps from environment %q, which goes on from %s\nAsk about a nearer time.",
				longestSpan, t.Env, dates.Format(presentOf(t)))
		case t.Past != nil && s.From < t.PastTime:
			return fault.Inputf("a --metric reads the time %s, and the run keeps the state of environment %q only from %s on\nAsk about later times, or give all of its rows after the run.",
				dates.Format(s.From), t.Env, dates.Format(t.PastTime))
		}
	}
	return nil
}

// A reading is a gauge at work on one trajectory. It keeps each metric's value in each draw, but no draw beyond a batch.
type reading struct {
	*gauge
	query  model.Query
	steps  []gaugeStep // with this trajectory's times, and programs of their own
	mesh   mesh
	places []int          // of its times, among the query's
	status []model.Status // at the query's times
	values [][]float64    // of each metric

	variables []float64
	arcs      curve.Arcs
	rest      []float64 // by which a draw differs from its solver's path
	added     curve.Path
	sum       curve.Path
}

// newReading lays out the times. A draw is its solver's path after the last measurement, unless an input is forecast, and then needs no mesh there.
func (g *gauge) newReading(q model.Query, solved bool) *reading {
	m, t := g.model, q.Context
	r := &reading{gauge: g, steps: slices.Clone(g.steps), values: make([][]float64, len(g.metrics)), variables: make([]float64, g.layout.Width()+1+len(g.steps))}
	now := presentOf(t)
	steps := ladder{g.question.Calendar, g.question.Calendar.StepFor(t.Times), now}
	if !steps.step.Regular() {
		steps.step = calendar.Step{Length: m.gap()}
	}
	q.Times, q.Derived, q.Skews = []float64{}, g.derived, false
	for i := range r.steps {
		s := &r.steps[i]
		s.program = s.program.Clone()
		switch {
		case s.Kind == "":
			continue
		case math.IsNaN(s.From):
			s.From, s.To = now, now
		case m.Lawless && s.Kind != language.Area && s.Kind != language.TimeAbove:
			s.From, s.To = steps.inside(s.From, s.To)
		}
		if s.Kind == language.At {
			s.To = s.From
		}
		if !s.follows() || !m.Lawless {
			q.Times = append(q.Times, s.From, s.To)
		}
	}
	if len(q.Times) == 0 {
		q.Times = []float64{now}
	}
	switch from, to := span(r.steps); {
	case from > to:
	case m.Lawless:
		r.mesh.join(steps.around(from, to))
	case solved:
		if m.unplanned(q) == nil {
			to = min(to, now)
		}
		q.PathsFrom = new(max(from, t.Origin()))
		q.Times = append(q.Times, *q.PathsFrom)
		fallthrough
	default:
		if from < to {
			r.mesh.follow(q, from, to, m.gap())
		}
	}
	q.Times = slices.DeleteFunc(append(q.Times, r.mesh.asked...), math.IsNaN)
	slices.Sort(q.Times)
	q.Times = slices.Compact(q.Times)
	r.query, r.places = q, r.mesh.places(q.Times)
	return r
}

// take works through the draws. It reports false if it has asked for paths, and the model has none.
func (r *reading) take(ctx context.Context, p model.Predictor) bool {
	const pointsInGap = 16 // of a solver's path, about
	m, q, l := r.model, r.query, r.layout
	from, to := span(r.steps)
	points := len(q.Times) + int(pointsInGap*max(to-from, 0)/m.gap())
	batch := min(max(batchValues/(points*l.Width()), fewestInBatch), mostInBatch)
	var meshed curve.Path
	for ; q.FirstDraw < r.question.Draws && ctx.Err() == nil; q.FirstDraw += batch {
		q.Draws = min(batch, r.question.Draws-q.FirstDraw)
		f := m.forecastAll(p, []model.Query{q})[0]
		if q.PathsFrom != nil && f.Paths == nil {
			return false
		}
		assess.Flag(m.Summary, q, f)
		r.status, f.Support = f.Status, m.supports(l, q.Context, f.Support)
		states, _ := assess.Measure(q, f)
		for s, draw := range slices.Collect(slices.Chunk(unlogged(l, states), len(f.Mean))) {
			var solved curve.Path
			if f.Paths != nil {
				solved = r.complete(f.Paths[s], draw, f.Support)
			}
			meshed = r.mesh.path(meshed, r.places, draw, l.Width())
			r.add(draw, meshed, solved)
		}
	}
	return true
}

// complete returns a solver's path in the user's units, plus what its draw has beside that: the effects of later values,
// and of inputs that are forecast. Only those are read from the mesh, so each jump stays at the time that the draw gives it.
func (r *reading) complete(solved curve.Path, draw []float64, supports []model.Support) curve.Path {
	for _, values := range [][]float64{solved.Values, solved.Asked} {
		for i, v := range values {
			if v < 0 && supports[i%len(supports)] != model.Real {
				values[i] = 0
			}
		}
		unlogged(r.layout, values)
	}
	r.rest = append(r.rest[:0], draw...)
	floats.Sub(r.rest, solved.Asked)
	if !slices.ContainsFunc(r.rest, func(v float64) bool { return math.Abs(v) > 0 }) {
		return solved
	}
	r.added = r.mesh.path(r.added, r.places, r.rest, r.layout.Width())
	r.sum = solved.Plus(r.added, r.sum)
	return r.sum
}

// add works out the metrics of a draw. Its path is the solver's from where that begins, and the mesh's before.
func (r *reading) add(draw []float64, meshed, solved curve.Path) {
	width := r.layout.Width()
	results := r.variables[width+1:]
	for i, s := range r.steps {
		value := func(time float64, values []float64) float64 {
			copy(r.variables, values)
			r.variables[width] = time
			s.program.Evaluate(results[i:], r.variables)
			return results[i]
		}
		switch {
		case s.Kind == "":
			value(0, nil)
		case r.model.onlyForwards && s.From < r.query.Context.Origin():
			results[i] = math.NaN()
		case s.follows():
			handover := s.To
			if len(solved.Times) > 0 {
				handover = min(max(solved.Times[0], s.From), s.To)
			}
			r.arcs = r.arcs[:0].Append(meshed, s.From, handover, value).Append(solved, handover, s.To, value)
			results[i] = reduce(s.Measure, r.arcs)
		case s.Kind == language.TimeOfMax:
			results[i] = s.From
		default:
			k, _ := slices.BinarySearch(r.query.Times, s.From)
			value(s.From, draw[k*width:][:width])
		}
	}
	for j, step := range r.results {
		if kernels.Finite(results[step]) {
			r.values[j] = append(r.values[j], results[step])
		}
	}
}

func reduce(m language.Measure, arcs curve.Arcs) (result float64) {
	switch {
	case !arcs.Cover(m.From, m.To):
		return math.NaN()
	case m.Kind == language.Area:
		return arcs.Area()
	case m.Kind == language.TimeAbove:
		return arcs.TimeAboveZero()
	case m.Kind == language.TimeOfMax:
		_, result = arcs.Extreme(1)
	default:
		result, _ = arcs.Extreme(lo.Ternary(m.Kind == language.Max, 1.0, -1))
	}
	return result
}

func (r *reading) rows() (rows []output.Metric) {
	level, nothing := r.question.Level, math.NaN()
	for j, metric := range r.metrics {
		values := r.values[j]
		row := output.Metric{
			Env: r.query.Context.Env, Traj: r.query.Context.Name, Name: metric.Name, Draws: r.question.Draws, Failed: r.question.Draws - len(values),
			Mean: nothing, SD: nothing, Lower: nothing, Median: nothing, Upper: nothing, Status: output.Failed,
		}
		if len(values) > 0 {
			slices.Sort(values)
			row.Mean, row.SD = stat.MeanStdDev(values, nil)
			row.Lower, row.Median, row.Upper = quantile(values, (1-level)/2), quantile(values, 0.5), quantile(values, (1+level)/2)
			needed := r.needs(r.results[j])
			row.Status = min(r.worst(needed), model.Extrapolated).String()
			row.Chance = slices.ContainsFunc(needed, compares) && lo.EveryBy(values, func(v float64) bool { return v == 0 || v == 1 })
			row.Time = metric.Expr.Op == syntax.Name && needed[1].Kind == language.TimeOfMax
		}
		rows = append(rows, row)
	}
	return rows
}

// needs returns a step and all those whose results reach it.
func (r *reading) needs(step int) []gaugeStep {
	needed := []gaugeStep{r.steps[step]}
	for _, s := range slices.Backward(r.steps[:step]) {
		if slices.ContainsFunc(needed, func(later gaugeStep) bool { return later.Curve.Uses(s.Name) }) {
			needed = append(needed, s)
		}
	}
	return needed
}

// worst returns the status at the times that some steps read.
func (r *reading) worst(steps []gaugeStep) (status model.Status) {
	for k, time := range r.query.Times {
		if slices.ContainsFunc(steps, func(s gaugeStep) bool { return s.Kind != "" && s.From <= time && time <= s.To }) {
			status = max(status, r.status[k])
		}
	}
	return status
}

func compares(s gaugeStep) bool {
	return s.Curve.Find(func(e *equation.Expr) bool { return e.Op.Compares() }) != nil
}
