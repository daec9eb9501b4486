package discovery

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"condp/internal/dosing"
	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
	"condp/numerics/sindy"
	"condp/numerics/symbolic"
)

// gapsInSpan is how many time scales a trajectory lasts at least, however sparse its measurements.
const gapsInSpan = 30

// burstTimes returns those of a number of bursts, as sindy.Bursts takes them, spread over a trajectory.
// None spans a measurement, a dose or a change of input, at which a forecast may jump or bend.
func burstTimes(t model.Trajectory, bursts int) (times []float64) {
	from, to := t.Times[0], t.Times[len(t.Times)-1]
	events := slices.Concat(t.Times, t.InputTimes)
	for d := range dosing.ScheduleOf(t.DoseTimes, t.Doses, t.Regimens).Until(to).Given() {
		events = append(events, d.Time, d.Time+d.Length())
	}
	events = slices.Compact(slices.Sorted(slices.Values(events)))
	for _, anchor := range sindy.Anchors(from, to, bursts) {
		next := sort.Search(len(events), func(i int) bool { return events[i] > anchor })
		if from == to || next == len(events) {
			break
		}
		// A burst lasts three quarters of its scale, and so stays clear of both events.
		scale := min(events[next]-events[next-1], (to-from)/float64(max(gapsInSpan, bursts)))
		burst := sindy.Plan([]float64{min(max(anchor, events[next-1]+scale/8), events[next]-scale*7/8)}, scale)
		if len(times) == 0 || burst[0] > times[len(times)-1] {
			times = append(times, burst...)
		}
	}
	return times
}

// An Environment is what discovery knows of one.
type Environment struct {
	Name         string
	Trajectories []model.Trajectory // at their measured times
	Code         *model.Code
	Parameters   map[string]float64 // those of the known terms, as the model fitted them
	// Probes are the forecasts from which the unknown parts are read, at times that come in bursts.
	// If nil, they are of the very trajectories that the code was tuned on.
	Probes []model.Query

	// A search sets the rest.
	Tables []symbolic.Table   // one for each unknown part
	Bursts []model.Trajectory // of a field: the model's answers to the probes
	Probed bool               // false if every forecast failed, which leaves no tables
}

// withProbes returns env with those of its own trajectories, unless it has others.
func (s *Search) withProbes(env Environment) Environment {
	if env.Probes != nil {
		return env
	}
	moving := slices.DeleteFunc(slices.Clone(env.Trajectories), func(t model.Trajectory) bool { return t.Times[0] == t.Times[len(t.Times)-1] })
	moving = sampling.Trajectories(moving, s.Starts)
	bursts := min(s.Starts*s.Anchors, fieldRows/s.Grid.Points())
	for _, t := range moving {
		if times := burstTimes(t, max(bursts/len(moving), 1)); len(times) > 0 {
			env.Probes = append(env.Probes, model.Query{Context: t, Times: times, Code: env.Code, Tuned: true, MeanOnly: true})
		}
	}
	return env
}

// probe gives each environment its tables, from rows that have a value for each of the law's variables.
// A model that shows its parts is asked for them. Any other is forecast and differentiated.
func (s *Search) probe(p model.Predictor, envs []Environment) {
	inspector, shows := p.(ude.Inspector)
	shows = shows && slices.Equal(inspector.Equations().Variables(), s.law.Variables())
	var queries []model.Query
	var forecasts []model.Forecast
	for _, env := range envs {
		queries = append(queries, env.Probes...)
	}
	if !shows {
		forecasts = forecast(p, queries)
	}
	known, _ := language.Compile(s.law.Rates, s.law.Variables()) // a law holds no other names
	for i, env := range envs {
		var rows [][]float64
		for _, q := range env.Probes {
			if shows {
				q.Times = sindy.Middles(q.Times)
				rows = append(rows, inspector.Trace(q)...)
			} else {
				rows, forecasts = append(rows, s.differentiate(q, env.Parameters, forecasts[0], known)...), forecasts[1:]
			}
		}
		s.tabulate(&envs[i], rows)
	}
}

// forecast answers queries a batch at a time.
func forecast(p model.Predictor, queries []model.Query) (forecasts []model.Forecast) {
	const batch = 256
	for some := range slices.Chunk(queries, batch) {
		forecasts = append(forecasts, p.Forecast(some)...)
	}
	return forecasts
}

func (s *Search) differentiate(probe model.Query, parameters map[string]float64, f model.Forecast, known *language.Program) (rows [][]float64) {
	levels, rates, err := sindy.Bursts{}.Differentiate(sindy.Trajectory{Times: probe.Times, States: f.Mean})
	if err != nil || len(s.law.States) != len(s.law.Channels) {
		return nil
	}
	n, t := len(s.law.States), probe.Context
	for i, time := range sindy.Middles(probe.Times) {
		state, rate := levels[i*n:][:n], rates[i*n:][:n]
		for c, logged := range s.Known.Logged {
			if logged {
				state[c] = math.Exp(state[c])
				rate[c] *= state[c]
			}
		}
		row := slices.Clone(state)
		for _, p := range s.law.Parameters {
			row = append(row, parameters[p.Name])
		}
		row = append(row, make([]float64, len(s.holes))...)
		if width := len(s.law.Inputs); width > 0 {
			changes := sort.SearchFloat64s(t.InputTimes, time)
			row = append(row, t.Inputs[max(changes-1, 0)*width:][:width]...)
		}
		row = append(append(row, t.Covariates...), 0, time)
		solveParts(known, row, row[s.law.FirstPart():s.law.FirstInput()], s.law.FirstPart(), rate)
		rows = append(rows, row)
	}
	return rows
}

// solveParts sets the parts, which stand in a row from some place on, so that the law gives the rates. A
// part may lie within a function, so it takes Newton's steps. Of several in one rate, the first does it all.
func solveParts(law *language.Program, row, parts []float64, first int, rates []float64) {
	const steps, settled = 20, 1e-10
	explained := make([]float64, len(rates))
	for c, rate := range rates {
		for range steps {
			law.Evaluate(explained, row)
			sensitivities, miss := law.Gradient(c)[first:][:len(parts)], rate-explained[c]
			part := slices.IndexFunc(sensitivities, func(v float64) bool { return v != 0 })
			if part < 0 || math.Abs(miss) <= settled*math.Abs(rate) {
				break
			}
			parts[part] += miss / sensitivities[part]
		}
	}
}

// tabulate sets an environment's tables and parameters from the rows of its probes.
func (s *Search) tabulate(env *Environment, rows [][]float64) {
	variables := s.law.Variables()
	env.Parameters, env.Probes = nil, nil
	rows = slices.DeleteFunc(rows, func(row []float64) bool { return row == nil || !kernels.Finite(floats.Sum(row)) })
	if len(rows) == 0 {
		return
	}
	env.Parameters, env.Probed = map[string]float64{}, true
	for _, p := range s.law.Parameters {
		env.Parameters[p.Name] = rows[0][slices.Index(variables, p.Name)]
	}
	for i, h := range s.holes {
		program, _ := language.Compile(append(slices.Clone(h.Columns), equation.Var(s.law.Parts[i].Name)), variables)
		columns, values := make([][]float64, len(h.Columns)+1), make([]float64, len(h.Columns)+1)
		for _, row := range rows {
			program.Evaluate(values, row)
			for j, v := range values {
				columns[j] = append(columns[j], v)
			}
		}
		env.Tables = append(env.Tables, symbolic.Table{Columns: columns[:len(h.Columns)], Target: columns[len(h.Columns)]})
	}
}

// moves reports whether some trajectory was measured at two times.
func (e Environment) moves() bool {
	return slices.ContainsFunc(e.Trajectories, func(t model.Trajectory) bool { return t.Times[0] < t.Times[len(t.Times)-1] })
}
