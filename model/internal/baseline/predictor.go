package baseline

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/samber/lo"

	"condp/model"
	"condp/model/internal/flat"
)

type predictor struct {
	*walker
	shared []float32
}

func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	if p.CodeSize() == 0 {
		return adapted
	}
	for i, env := range envs {
		tracks := lo.Map(env.Trajectories, func(t model.Trajectory, _ int) track { return p.track(t.Measured(), 0) })
		adapted[i].Code = p.sharing.adapt(p.walker, p.shared, tracks, env.Prior)
	}
	return adapted
}

// limit returns the standardised value beyond which a solution has diverged.
func (m *learner) limit() float64 { return 20 * float64(m.clip) }

// Forecast walks each run of queries that have the same code together.
func (p *predictor) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	var episodes []*episode
	for i, q := range queries {
		forecasts[i] = model.FailedForecast(q, p.shape.Width())
		episodes = append(episodes, p.plan(q, i)...)
		if i+1 < len(queries) && slices.Equal(meanOf(q.Code), meanOf(queries[i+1].Code)) {
			continue
		}
		code := make([]float32, p.CodeSize())
		copy(code, flat.Converted[float32](meanOf(q.Code)))
		p.use(p.shared, code)
		p.walk(episodes, func(e *episode, mv move, got []float32) {
			p.answer(&forecasts[e.env], mv, got, e.held)
		})
		episodes = episodes[:0]
	}
	return forecasts
}

func meanOf(code *model.Code) []float64 {
	if code == nil {
		return nil
	}
	return code.Mean
}

// plan returns the episodes that stop at q's times, with index as their
// environment: one that goes forwards, and one for the times before the context.
func (p *predictor) plan(q model.Query, index int) []*episode {
	context := q.Context.Measured()
	if len(context.Times) == 0 {
		return nil
	}
	t := p.track(context, index)
	timeOf := func(stop int) float64 { return (q.Times[stop] - context.Times[0]) / p.Time }
	stops := lo.Range(len(q.Times))
	slices.SortStableFunc(stops, func(a, b int) int { return cmp.Compare(q.Times[a], q.Times[b]) })
	early := sort.Search(len(stops), func(i int) bool { return timeOf(stops[i]) >= 0 })

	forwards, backwards := new(episode), new(episode)
	p.begin(forwards, index, p.note(p.shared, stepNote))
	p.begin(backwards, index, p.note(p.shared, stepNote))
	next := 0
	for _, stop := range stops[early:] {
		latest := sort.Search(len(t.times), func(k int) bool { return t.times[k] > timeOf(stop) }) - 1
		if !forwards.started {
			next = t.lookBack(latest)
			if p.remembers() {
				next = max(0, latest-p.memory())
			}
		}
		for ; next <= latest; next++ {
			forwards.show(t.times[next], t.states[next], false)
		}
		forwards.ask(timeOf(stop), stop, nil)
	}
	if early == 0 {
		return []*episode{forwards}
	}

	// A recurrent cell cannot run backwards, so it holds the first measurement.
	t, backwards.held = t.reversed(), p.remembers()
	first := len(t.times) - 1
	if !p.remembers() {
		first = t.lookBack(first)
	}
	for k := first; k < len(t.times); k++ {
		backwards.show(t.times[k], t.states[k], false)
	}
	for _, stop := range slices.Backward(stops[:early]) {
		if p.remembers() {
			backwards.ask(0, stop, nil)
			backwards.moves[len(backwards.moves)-1].lead = -timeOf(stop)
		} else {
			backwards.ask(timeOf(stop), stop, nil)
		}
	}
	return []*episode{forwards, backwards}
}

// answer fills in the time at which mv stops, unless the solution has diverged. A
// held state was not forecast at all, and is as uncertain as the data are wide.
func (p *predictor) answer(f *model.Forecast, mv move, got []float32, held bool) {
	largest := 0.0
	for _, v := range got {
		largest = max(largest, math.Abs(float64(v)))
	}
	if !(largest < p.limit()) {
		return
	}
	f.Status[mv.stop] = model.OK
	if held || largest > float64(p.clip) {
		f.Status[mv.stop] = model.Extrapolated
	}
	points := p.shape.Points()
	for c := range p.shape.Channels {
		at := mv.stop*len(got) + c*points
		for i, v := range got[c*points:][:points] {
			f.Mean[at+i] = p.Mean[c] + p.SD[c]*float64(v)
		}
		if f.SD != nil {
			// No baseline tells noise from misfit, so the state's band includes both.
			sd := p.SD[c] * max(p.band(p.shared, c, mv.lead), lo.Ternary(held, 1.0, 0))
			flat.Fill(f.SD[at:][:points], sd)
			flat.Fill(f.StateSD[at:][:points], sd)
		}
	}
}
