package transforms

import (
	"context"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/model"
	"condp/numerics/random"
	"condp/schemas/export"
	"condp/schemas/manifest"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&forecastFn{}) }

// A Policy says what becomes of an environment's stored code.
type Policy string

// The policies. An environment with no stored code is always New.
const (
	Keep   Policy = "keep"
	Update Policy = "update" // tune it further, on the trajectories that it has not seen
	New    Policy = "new"    // ignore it, and tune a code afresh
)

// A Question says what to forecast.
type Question struct {
	GivenUntil *float64 // if set, later values are withheld from the model
	// If Step is positive, each trajectory goes on from its last row, by Step, up to Until.
	Until, Step float64
	Level       float64
	Codes       Policy
	Samples     int    // joint draws of each trajectory
	Seed        uint64 // of those
}

// Beyond returns how many times q adds to a trajectory that ends at last. It is
// a float64, as a mistaken step can ask for any number.
func (q Question) Beyond(last float64) float64 {
	const slack = 1e-9 // lets 0.1 step to 0.3, for all its rounding
	if q.Step <= 0 {
		return 0
	}
	return max(math.Floor((q.Until-last)/q.Step+slack), 0)
}

// query asks for t at each of its times and beyond, given what it may show.
func (q Question) query(t model.Trajectory) model.Query {
	times := slices.Compact(slices.Clone(t.Times))
	last := times[len(times)-1]
	for i := range int(q.Beyond(last)) {
		times = append(times, min(last+float64(i+1)*q.Step, q.Until))
	}
	if q.GivenUntil != nil {
		t = t.Slice(0, sort.Search(len(t.Times), func(i int) bool { return t.Times[i] > *q.GivenUntil }))
	}
	return model.Query{Context: t.Measured(), Times: times, Draws: q.Samples, Key: random.NewKey(q.Seed, "samples").With(t.Env)}
}

// An Answer is the forecast of one trajectory, and the story of its environment's code.
type Answer struct {
	export.Forecast
	Code        Policy // what was done
	Contradicts bool   // the data do not fit the stored code
}

// A Forecasting puts a question to a finished run.
type Forecasting struct {
	Cell     Cell
	Index    []manifest.Bucket // of the run's codes
	Data     Source
	Question Question
	Out      table.Table // of Answer
}

// Forecast takes a PCollection<Batch> of the data's parts, finds or tunes each
// environment's code, and writes an Answer for each trajectory.
func Forecast(s beam.Scope, f Forecasting, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Forecast"), &forecastFn{f}, parts)
}

type forecastFn struct{ Forecasting Forecasting }

func (f *forecastFn) ProcessElement(ctx context.Context, parts Batch) error {
	job := f.Forecasting
	return parts.eachWithModel(ctx, job.Cell.Trained, job.Out.Part, job.forecast)
}

func (f Forecasting) forecast(ctx context.Context, m *trained, part int) error {
	envs, err := f.Data.read(ctx, part)
	if err != nil {
		return err
	}
	if len(envs) == 0 { // as a fold's share of a part may be
		return table.Write[Answer](ctx, f.Out.Part(part), nil)
	}
	stored, err := f.storedCodes(ctx, envs[0][0].Env, envs[len(envs)-1][0].Env)
	if err != nil {
		return err
	}
	inquiries := make([]inquiry, len(envs))
	var evidence []model.Evidence
	for i, env := range envs {
		if inquiries[i] = f.Question.inquire(env, stored); inquiries[i].adapts() {
			evidence = append(evidence, inquiries[i].evidence)
		}
	}
	adapted, err := m.adapt(ctx, evidence)
	if err != nil {
		return err
	}
	var queries []model.Query
	var answers []Answer
	for _, in := range inquiries {
		code, answer := in.evidence.Prior, Answer{Code: in.policy}
		if in.adapts() {
			if answer.Contradicts = adapted[0].Contradicts; in.policy != Keep {
				code = &adapted[0].Code
			}
			adapted = adapted[1:]
		}
		for _, q := range in.queries {
			q.Code = code
			queries, answers = append(queries, q), append(answers, answer)
		}
	}
	forecasts, err := m.forecast(ctx, queries)
	if err != nil {
		return err
	}
	for i, q := range queries {
		answers[i].Forecast = m.present(f.Data.Layout, q, forecasts[i], f.Question.Level)
	}
	return table.Write(ctx, f.Out.Part(part), answers)
}

// storedCodes returns the run's codes for at least the names from first to last.
// Both sides are sorted by name, so all the parts together read each code about once.
func (f Forecasting) storedCodes(ctx context.Context, first, last string) (map[string]table.Code, error) {
	stored := map[string]table.Code{}
	for part, bucket := range f.Index {
		if f.Question.Codes == New || bucket.Last < first || last < bucket.First {
			continue
		}
		codes, err := f.Cell.readCodes(ctx, part)
		if err != nil {
			return nil, err
		}
		maps.Copy(stored, codes)
	}
	return stored, nil
}

// An inquiry is what is asked about one environment.
type inquiry struct {
	policy   Policy
	queries  []model.Query
	evidence model.Evidence // the contexts that the stored code has not seen
}

func (q Question) inquire(env []model.Trajectory, stored map[string]table.Code) inquiry {
	in, seen := inquiry{policy: New, evidence: model.Evidence{Covariates: env[0].Covariates}}, map[int64]bool{}
	if code, known := stored[env[0].Env]; known {
		in.policy, in.evidence.Prior = q.Codes, belief(code)
		for _, mark := range code.Evidence {
			seen[mark] = true
		}
	}
	for _, t := range env {
		query := q.query(t)
		fresh := len(seen) == 0 || !seen[fingerprint(query.Context)]
		if fresh && len(query.Context.Times) > 0 {
			in.evidence.Trajectories = append(in.evidence.Trajectories, query.Context)
		}
		query.Tuned = !fresh || in.policy != Keep
		in.queries = append(in.queries, query)
	}
	return in
}

// adapts reports whether there is a code to make, or something to tell a stored
// one. A trajectory of one time says nothing of how a system moves, unless it started earlier.
func (in inquiry) adapts() bool {
	return in.policy == New || slices.ContainsFunc(in.evidence.Trajectories, func(t model.Trajectory) bool {
		return len(t.Times) > 1 || t.Start < t.Times[0]
	})
}
