package stages

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/inventory"
	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/staged"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/numerics/random"
	"condp/schemas/run"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&splitFoldsFn{})
	beam.RegisterDoFn(&summariseFoldsFn{})
	beam.RegisterDoFn(&foldCensusFn{})
}

// fewPoints is the most times of a new environment's trajectory that are shown by default.
const fewPoints = 5

// A Validation says how a user's data are cut into folds. Each environment
// is held out of one. With one fold, only its later times are. In a backtest, each fold is an origin.
type Validation struct {
	run.Validation
	Run   run.Folder
	Keys  table.Cell
	Data  work.Source
	First []int // the number of each part's first environment
	// Dealt has the fold of the environments at some positions. Any other's is drawn by lot.
	Dealt map[int]int

	Calendar calendar.Calendar
	Gap      float64       // the data's step, or their mean gap if they have none
	Ahead    calendar.Step // of a backtest's horizon
	End      float64       // of its last horizon
}

// DealtEnvironments is how many are dealt to the folds level by level. Among more, chance balances them.
const DealtEnvironments = 512

// Deal gives the environments at some positions to the folds in turn.
func (v *Validation) Deal(positions []int) {
	v.Dealt = make(map[int]int, len(positions))
	for turn, position := range positions {
		v.Dealt[position] = turn % v.Folds
	}
}

// foldOf returns the fold that holds out the environment at a position. In a backtest all do, and the last stands for them.
func (v Validation) foldOf(position int) int {
	if v.Horizon > 0 {
		return v.Folds - 1
	}
	if fold, ok := v.Dealt[position]; ok {
		return fold
	}
	return random.NewKey(uint64(v.Keys.Seed), "folds").At(position).Rand().IntN(v.Folds)
}

// heldOut returns the indices of those among a part's environments that a fold holds out.
func (v Validation) heldOut(part, environments, fold int) (indices []int) {
	for i := range environments {
		if v.foldOf(v.First[part]+i) == fold {
			indices = append(indices, i)
		}
	}
	return indices
}

// Fitted returns a fold's model.
func (v Validation) Fitted(fold int) runs.Fitted {
	keys := v.Keys
	keys.ID = inventory.Trainings(keys.ID, &v.Validation)[fold]
	return runs.Fitted{Run: v.Run, Keys: keys, Trained: v.Run.Checkpoint(keys.ID)}
}

func (v Validation) table(fold int, name string) table.Table {
	return scratch(v.Run, v.Fitted(fold).Keys.ID, name)
}

func (v Validation) source(fold int, name string) work.Source {
	return work.Source{Table: v.table(fold, name), Layout: v.Data.Layout, Buckets: true}
}

// Training returns what a fold's model learns from.
func (v Validation) Training(fold int) work.Source { return v.source(fold, "training") }

// Forecasting returns the question that a fold's model is put: its held-out
// environments at all their times, with the later values blank.
func (v Validation) Forecasting(fold int) Forecasting {
	return Forecasting{
		Known: runs.Known{Fitted: v.Fitted(fold)}, Data: v.source(fold, "contexts"),
		Question: predict.Question{Level: v.Level, Codes: predict.New}, Answers: staged.Answers{Folder: string(v.table(fold, "answers"))},
	}
}

// Shown returns a held-out trajectory with the values that any fold withholds made missing.
func (v Validation) Shown(t dataset.Trajectory) dataset.Trajectory {
	if v.Horizon > 0 {
		return blankFrom(t, predict.UpTo(t.Times, v.zero(t)+v.origin(0)))
	}
	times := slices.Compact(model.Trajectory(t).Measured().Times)
	shown := min(max(len(times)/2, 1), fewPoints)
	switch {
	case v.GivenUntil != nil:
		shown = predict.UpTo(times, *v.GivenUntil)
	case v.Given != nil:
		shown = *v.Given
	case v.Folds == 1: // What is shown is all that there is to learn from.
		shown = max(2*len(times)/3, 1)
	}
	if shown < len(times) {
		from, _ := slices.BinarySearch(t.Times, times[shown])
		return blankFrom(t, from)
	}
	return t
}

// blankFrom returns t with its values missing from a row on. Its inputs count as planned.
func blankFrom(t dataset.Trajectory, row int) dataset.Trajectory {
	t.InputsUntil = nil
	return dataset.Trajectory(predict.BlankFrom(model.Trajectory(t), row))
}

func countValues(t dataset.Trajectory) int {
	return lo.CountBy(t.Values, censor.Recorded)
}

// A division is what a fold has of some environments.
type division struct {
	training []dataset.Trajectory
	// contexts are what it is shown of the trajectories that it forecasts, and whole the same with the values that are withheld.
	contexts, whole []dataset.Trajectory
	zeros           []float64 // the time of each from which a backtest's origins count
}

// divide returns a fold's share of environment number index.
func (v Validation) divide(env []dataset.Trajectory, index, fold int) division {
	if v.Horizon > 0 {
		return v.divideAtOrigin(env, fold)
	}
	if v.foldOf(index) != fold {
		return division{training: v.past(env)}
	}
	d := division{whole: env}
	for _, t := range env {
		d.contexts = append(d.contexts, v.Shown(t))
	}
	if v.Folds == 1 {
		d.training = v.past(d.contexts)
	}
	return d
}

// past returns all that had happened in an environment by TrainUntil, if that is set.
func (v Validation) past(env []dataset.Trajectory) (past []dataset.Trajectory) {
	if v.TrainUntil == nil {
		return env
	}
	for _, whole := range env {
		if t := until(whole, *v.TrainUntil); len(t.Times) > 0 {
			past = append(past, t)
		}
	}
	return past
}

// until returns all that had happened in a trajectory by a time.
func until(whole dataset.Trajectory, last float64) dataset.Trajectory {
	t := model.Trajectory(whole).Slice(0, predict.UpTo(whole.Times, last))
	return dataset.Trajectory(predict.ActingUntil(t, last))
}

// FoldCensuses describes the folds before any is written.
type FoldCensuses struct {
	Training []Census // of each fold
	Withheld int      // how many measured values are to be forecast, in all
}

type partFolds struct {
	Training []partCensus
	Withheld int
}

// Summarise writes the [FoldCensuses] to a path.
func (v Validation) Summarise(to string, claim store.Claim, parts work.Span) Stage {
	return reduce("SummariseFolds", &summariseFoldsFn{v}, &foldCensusFn{v, to, claim}, parts, to)
}

type summariseFoldsFn struct{ Validation Validation }

func (f *summariseFoldsFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(int, []byte)) error {
	v := f.Validation
	return parts.EmitEach(ctx, emit, func(ctx context.Context, part int) (any, error) {
		var folds partFolds
		err := v.eachFold(ctx, part, func(_ int, d division) error {
			folds.Training = append(folds.Training, censusOf(v.Data.Layout, part, predict.ByEnvironment(d.training), uint64(v.Keys.Seed)))
			folds.Withheld += lo.SumBy(d.whole, countValues) - lo.SumBy(d.contexts, countValues)
			return nil
		})
		return folds, err
	})
}

type foldCensusFn struct {
	Validation Validation
	Path       string
	Claim      store.Claim
}

func (f *foldCensusFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) (work.Batch, error) {
	return finish(ctx, f.Claim, func(ctx context.Context) error {
		var all FoldCensuses
		takers := lo.Times(f.Validation.Folds, func(int) *censusTaker { return newCensusTaker(uint64(f.Validation.Keys.Seed)) })
		err := work.MergeResults(next, func(part *partFolds) {
			all.Withheld += part.Withheld
			for fold, taker := range takers {
				taker.add(&part.Training[fold])
			}
		})
		if err != nil {
			return err
		}
		all.Training = lo.Map(takers, func(t *censusTaker, _ int) Census { return t.census() })
		return work.SaveResult(ctx, f.Path, all)
	})
}

// Split writes each fold's training data and contexts. Neither holds a withheld value, and a model reads nothing else.
func (v Validation) Split(parts work.Span) Stage {
	return pass("SplitFolds", &splitFoldsFn{v}, parts, v.lastSplit)
}

func (v Validation) lastSplit(part int) string { return v.Training(v.Folds - 1).Table.Part(part) }

type splitFoldsFn struct{ Validation Validation }

func (f *splitFoldsFn) ProcessElement(ctx context.Context, parts work.Batch) (work.Batch, error) {
	return parts, parts.EachMissing(ctx, f.Validation.lastSplit, f.Validation.split)
}

func (v Validation) split(ctx context.Context, part int) error {
	return v.eachFold(ctx, part, func(fold int, d division) error {
		if err := table.Write(ctx, v.Forecasting(fold).Data.Table.Part(part), d.contexts); err != nil {
			return err
		}
		return table.Write(ctx, v.Training(fold).Table.Part(part), d.training)
	})
}

// eachFold passes on each fold's share of a part.
func (v Validation) eachFold(ctx context.Context, part int, use func(fold int, d division) error) error {
	envs, err := v.Data.Environments(ctx, part)
	for fold := 0; fold < v.Folds && err == nil; fold++ {
		var all division
		for i, env := range envs {
			d := v.divide(env, v.First[part]+i, fold)
			all = division{append(all.training, d.training...), append(all.contexts, d.contexts...), append(all.whole, d.whole...), append(all.zeros, d.zeros...)}
		}
		err = use(fold, all)
	}
	return err
}
