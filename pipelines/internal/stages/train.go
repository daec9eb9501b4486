package stages

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/counter"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model/train"
	"condp/schemas/fault"
	"condp/schemas/table"
)

func init() {
	beam.RegisterDoFn(&roundFn{})
	beam.RegisterDoFn(&mergeFn{})
	register.Iter1[int]()
	register.Emitter1[int]()
}

// Rounds unrolls count rounds of training, which follow the round numbered
// after.
//
// A round passes on only its number, which names its checkpoint. The round that
// ends the training passes on nothing, and so the later ones do nothing.
func Rounds(s beam.Scope, t Training, after, count int, serial bool) {
	shards, last := spread(s, work.Batch{Span: work.Span{To: t.Shards}, Claim: t.Claim}, serial), beam.Create(s, after)
	for range count {
		s := s.Scope("Round")
		updates := beam.ParDo(s, &roundFn{t}, shards, beam.SideInput{Input: last})
		last = beam.ParDo(s, &mergeFn{t}, beam.GroupByKey(s, updates))
	}
}

// roundFn emits each shard's update, keyed by the round that it started from.
type roundFn struct{ Training Training }

func (f *roundFn) ProcessElement(ctx context.Context, shards work.Batch, last func(*int) bool, emit func(int, []byte)) error {
	var round int
	if !last(&round) {
		return nil
	}
	var e *trainee
	var state train.State
	err := work.Once(ctx, shards.Claim, func(ctx context.Context) (err error) {
		if e, err = f.Training.trainee(ctx); err == nil {
			state, err = e.stateAfter(ctx, f.Training, round)
		}
		return err
	})
	if err != nil {
		return err
	}
	blobs := make([][]byte, shards.Span.Len())
	err = shards.Each(ctx, func(ctx context.Context, shard int) error {
		var r report
		err := e.withShard(ctx, f.Training, shard, func(s *train.Shard) {
			start := time.Now()
			r = report{s.Round(state), time.Since(start)}
			counter.Add(ctx, counter.TrainingSteps, r.update.Step-state.Step)
		})
		if err == nil {
			blobs[shard-shards.Span.From], err = r.encode()
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, blob := range blobs {
		emit(round, blob)
	}
	return nil
}

// A report is a shard's update, and how long it took.
type report struct {
	update train.Update
	took   time.Duration
}

func (r report) encode() ([]byte, error) {
	blob, err := r.update.MarshalBinary()
	return binary.LittleEndian.AppendUint64(blob, uint64(r.took)), err
}

func (r *report) decode(blob []byte) error {
	end := len(blob) - 8
	r.took = time.Duration(binary.LittleEndian.Uint64(blob[end:]))
	return r.update.UnmarshalBinary(blob[:end])
}

// mergeFn averages a round's updates, and writes its log and its checkpoint.
type mergeFn struct{ Training Training }

func (f *mergeFn) ProcessElement(ctx context.Context, after int, next func(*[]byte) bool, emit func(int)) error {
	var reports []report
	for blob := []byte(nil); next(&blob); {
		var r report
		if err := r.decode(blob); err != nil {
			return fault.Seal(err)
		}
		reports = append(reports, r)
	}
	slices.SortFunc(reports, func(a, b report) int { return cmp.Compare(a.update.Shard, b.update.Shard) })
	var progress train.Progress
	err := work.Once(ctx, f.Training.Claim, func(ctx context.Context) (err error) {
		progress, err = f.merge(ctx, after, reports)
		return err
	})
	if err == nil && !progress.Done {
		emit(progress.Round)
	}
	return err
}

func (f *mergeFn) merge(ctx context.Context, after int, reports []report) (train.Progress, error) {
	t := f.Training
	e, err := t.trainee(ctx)
	if err != nil {
		return train.Progress{}, err
	}
	before, err := e.stateAfter(ctx, t, after)
	if err != nil {
		return train.Progress{}, err
	}
	updates := make([]train.Update, len(reports))
	for i, r := range reports {
		updates[i] = r.update
	}
	state, err := train.Merge(e.model, before, updates)
	if err != nil {
		return train.Progress{}, fault.Input(err)
	}
	counter.Add(ctx, counter.DivergedUpdates, state.Diverged-before.Diverged)
	log := roundLog{Status: Status{Round: state.Round, Stage: state.StageName(e.model), Fraction: state.Fraction(e.model)}}
	log.Status.RoundsLeft = e.model.Stages()[state.Stage].Rounds - state.StageRound
	for _, r := range reports {
		log.Rows = append(log.Rows, shardLog{
			Round: int64(state.Round), Shard: int64(r.update.Shard), Step: int64(r.update.Step), Stage: before.StageName(e.model),
			Loss: table.Finite(r.update.Loss), ValidationLoss: state.ValidationLoss, Seconds: r.took.Seconds(),
		})
	}
	if err := store.WriteJSON(ctx, t.log(state.Round), log); err != nil {
		return train.Progress{}, err
	}
	if state.Done {
		return state.Progress, e.writeTrained(ctx, t.Trained(), state.Progress, state.Weights())
	}
	e.latest.Store(&state)
	return state.Progress, e.writeState(ctx, t.state(state.Round), state)
}
