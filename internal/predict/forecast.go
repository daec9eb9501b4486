package predict

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/dataset"
	"condp/internal/output"
	"condp/model"
	"condp/numerics/random"
)

// An Answer is the forecast of one trajectory, or a piece of it, and the story of its environment's code.
type Answer struct {
	output.Forecast
	Code        Policy // what was done
	Contradicts bool   // the data do not fit the stored code
	Leaks       bool   // the stored code was tuned on values that the question withholds
	Unplanned   []int  // the inputs that were forecast too
	Continues   bool   // the trajectory goes on from its stored state
	Cause       string // of its failed times, if the model knows one
	// Curve is the same forecast at the right times to draw it, if the question asks for that.
	Curve   output.Forecast
	Kin     random.Key // the same for curves that belong in one picture
	Metrics []output.Metric
}

// A Forecaster puts a question to a finished run.
type Forecaster struct {
	Model    *Model
	Layout   dataset.Layout
	Question Question
	Stored   Stored
	Pieces   bool // work out a long answer in several, so that no one holds it whole
	Curves   int  // gives the first Answer its Curve, and that of so many environments in all if they are its kin
	// Reject, if it is set, hears of an environment whose rows cannot follow its stored states. The others then go on.
	Reject func(env string, cause error)
}

// Forecast finds or tunes the code of each of some environments, which are sorted by name, and
// passes on the answers for their trajectories in order.
func (f Forecaster) Forecast(ctx context.Context, envs [][]model.Trajectory, pass func(Answer) error) error {
	memories, err := f.recollect(ctx, envs)
	if err != nil {
		return err
	}
	var inquiries []*inquiry
	for _, env := range envs {
		switch in, err := f.inquire(env, memories[cmp.Or(f.Question.Continue, env[0].Env)]); {
		case err == nil:
			inquiries = append(inquiries, in)
		case f.Reject == nil:
			return err
		default:
			f.Reject(env[0].Env, err)
		}
	}
	if len(inquiries) == 0 {
		return nil
	}
	return f.pursue(ctx, inquiries, pass)
}

func (f Forecaster) inquire(env []model.Trajectory, stored *memory) (_ *inquiry, err error) {
	if stored != nil {
		if env, err = joinRecords(f.Layout, lo.Values(stored.states), env); err != nil {
			return nil, err
		}
	}
	in := f.Question.inquire(env, stored)
	return in, f.checkContinues(env, in)
}

// Onward is like Forecast, for the trajectories of a part of the run itself that have been measured. It goes on from their states.
func (f Forecaster) Onward(ctx context.Context, part int, pass func(Answer) error) error {
	paths := f.Stored.Folder.Paths()
	codes, codesErr := ReadCodes(ctx, paths.Codes.PartOf(f.Stored.Keys.ID, part), f.Stored.Keys.Run)
	states, err := ReadStates(ctx, paths.States.Part(part), f.Layout)
	if err := cmp.Or(codesErr, err); err != nil {
		return err
	}
	var learnt map[string][]model.Trajectory
	if len(f.Question.Held) > 0 && f.Stored.Learnt != nil {
		envs, err := f.Stored.Learnt(ctx, part)
		if err != nil {
			return err
		}
		learnt = lo.KeyBy(envs, func(env []model.Trajectory) string { return env[0].Env })
	}
	var inquiries []*inquiry
	for _, s := range slices.DeleteFunc(states, func(s State) bool { return len(s.Times) == 0 }) {
		if _, err := f.Question.Extent([]dataset.Trajectory{dataset.Trajectory(s.Trajectory)}); err != nil {
			return err
		}
		stored := &memory{env: s.Env, code: Belief(codes[s.Env]), tolerances: f.Model.tolerances()}
		if learnt != nil {
			stored.recall(MeasuredOnly(learnt[s.Env]))
		}
		s = stored.uncut(s.Modelled(f.Layout))
		query := f.Question.query(s.Trajectory)
		query.Context = s.Context()
		inquiries = append(inquiries, &inquiry{env: s.Env, queries: []model.Query{query}, memory: stored, policy: Keep, code: stored.code})
	}
	return f.pursue(ctx, inquiries, pass)
}

func (f Forecaster) pursue(ctx context.Context, inquiries []*inquiry, pass func(Answer) error) (err error) {
	if err := f.Model.settle(ctx, inquiries, f.Question.Codes); err != nil {
		return err
	}
	if len(f.Question.Held) > 0 {
		if f.Model, err = f.Model.holding(ctx, f.Question.Held, inquiries); err != nil {
			return err
		}
	}
	g, err := f.Model.newGauge(f.Layout, f.Question)
	if err != nil {
		return err
	}
	queries, answers := f.pose(inquiries, g)
	if err := f.addCurves(ctx, queries, answers, g); err != nil {
		return err
	}
	if err := g.addMetrics(ctx, queries, answers); err != nil {
		return err
	}
	return f.answer(ctx, queries, func(i int, forecast output.Forecast, cause string) error {
		answers[i].Forecast, answers[i].Cause = forecast, cause
		err := pass(answers[i])
		answers[i].Forecast, answers[i].Curve, answers[i].Metrics = output.Forecast{}, output.Forecast{}, nil
		return err
	})
}

// pose completes the queries of some settled inquiries, and begins the answer to each.
func (f Forecaster) pose(inquiries []*inquiry, g *gauge) (queries []model.Query, answers []Answer) {
	var derived []string
	if f.Question.Derived {
		derived = f.Model.Derived(f.Question.Hidden)
	}
	for _, in := range inquiries {
		key := f.Question.drawKey(in)
		for i, q := range in.queries {
			if len(q.Times) == 0 { // as there may be none ahead
				continue
			}
			q.Context.Env, q.Key, q.Derived, q.Skews = in.env, key, derived, true
			r, reaching := in.resumed[i], q
			reaching.Times = g.reaching(q.Times)
			queries = append(queries, q)
			answers = append(answers, Answer{
				Code: in.policy, Contradicts: in.contradicted, Leaks: in.leaks, Continues: r != nil && r.joins,
				Unplanned: f.Model.unplanned(reaching).inputs(), Kin: f.Question.kinOf(in, key),
			})
		}
	}
	return queries, answers
}

// addCurves gives some answers theirs, which go on as far as the metrics do.
func (f Forecaster) addCurves(ctx context.Context, queries []model.Query, answers []Answer, g *gauge) error {
	m, left := f.Model, f.Curves
	for i := 0; i < len(queries) && left > 0; i++ {
		q := queries[i]
		if i > 0 && (answers[i].Kin != answers[0].Kin || q.Context.Env == queries[i-1].Context.Env) {
			continue
		}
		q.Times = g.reaching(q.Times)
		q = m.forPlot(q, f.Layout)
		forecasts, err := m.Forecast(ctx, []model.Query{q})
		if err == nil {
			answers[i].Curve, err = m.present(ctx, f.Layout, q, forecasts[0], f.Question.Level)
		}
		if err != nil {
			return err
		}
		left--
	}
	return nil
}

const (
	// stretchValues is how many a model forecasts of one trajectory at a time. Some need a kilobyte for each.
	stretchValues = 1 << 17
	// pieceRows makes a piece a megabyte or so.
	pieceRows = 1 << 14
)

// answer passes on the forecast of each query, in order.
func (f Forecaster) answer(ctx context.Context, queries []model.Query, pass func(i int, forecast output.Forecast, cause string) error) error {
	m, layout, rows := f.Model, f.Layout, math.MaxInt
	if f.Pieces {
		rows = pieceRows
	}
	starts := slices.Clone(queries)
	for i, q := range queries {
		starts[i].Times = q.Times[:f.stretch(q)]
	}
	forecasts, err := m.Forecast(ctx, starts)
	if err != nil {
		return err
	}
	for i, whole := range queries {
		q, forecast := starts[i], forecasts[i]
		for from := 0; from < len(whole.Times); from += len(q.Times) {
			if from > 0 {
				q.Times = whole.Times[from:min(from+f.stretch(whole), len(whole.Times))]
				if forecast, err = m.forecastAfter(ctx, whole.Times[:from], q); err != nil {
					return err
				}
			}
			out, err := m.present(ctx, layout, q, forecast, f.Question.Level)
			if err != nil {
				return err
			}
			for piece := range out.Pieces(rows) {
				if err := pass(i, piece, forecast.Cause); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// stretch returns how many of a query's times are forecast together. Joint draws need them all,
// and each stretch reads the context again.
func (f Forecaster) stretch(q model.Query) int {
	if !f.Pieces || q.Draws > 0 {
		return len(q.Times)
	}
	return min(max(stretchValues/f.Layout.Width(), 4*len(q.Context.Times), 1), len(q.Times))
}

// forecastAfter answers q by way of some of the earlier times, as a solver's budget of steps is for one gap.
func (m *Model) forecastAfter(ctx context.Context, earlier []float64, q model.Query) (model.Forecast, error) {
	const timesForEach = 8
	stops := Evenly(earlier, len(q.Times)/timesForEach)
	q.Times = append(stops, q.Times...)
	forecasts, err := m.Forecast(ctx, []model.Query{q})
	if err != nil {
		return model.Forecast{}, err
	}
	f, skipped := forecasts[0], len(stops)*(m.Summary.Shape.Width()+len(q.Derived))
	f.Skews = f.Skews[min(skipped, len(f.Skews)):]
	f.Mean, f.SD, f.StateSD, f.Status = f.Mean[skipped:], f.SD[skipped:], f.StateSD[skipped:], f.Status[len(stops):]
	return f, nil
}
