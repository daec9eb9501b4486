package stages

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/monitor"
	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/schemas/fault"
	"condp/schemas/table"
	"condp/transforms"
)

func init() {
	beam.RegisterDoFn(&rollFn{})
	beam.RegisterDoFn(&updateFn{})
}

// An Updating takes a user's rows into the environments of a base, and writes those as another run's.
type Updating struct {
	Base, Fitted         runs.Fitted
	BaseParts, DataParts int
	Data                 work.Source
	Calendar             calendar.Calendar
	SharedClock          bool // the environments' times are of one
	StateValues          int  // what a state counts for in a part
	Rebuild              bool // the data's environments start afresh
	Claim                store.Claim
}

// Update joins the base's environments with the data's, and cuts them into parts anew, as a fleet grows. Only their names
// cross the shuffle, with the numbers of the parts that hold them. It writes all but their health, and then the [Roster].
func (u Updating) Update() Stage {
	apply := func(s beam.Scope, parts beam.PCollection) beam.PCollection {
		envs := work.Cut(s, transforms.Group(s, beam.ParDo(s, &rollFn{u}, parts)), work.PartValues, u.Claim)
		return beam.ParDo(s, &rosterFn{u}, beam.GroupByKey(s, beam.ParDo(s, &updateFn{Updating: u}, envs)))
	}
	return Stage{Name: "Update", Span: work.Span{To: u.BaseParts + u.DataParts}, Apply: apply, Files: []string{u.Roster()}}
}

// A rollFn emits the names in each part. The data's parts are numbered on from the base's.
type rollFn struct{ Updating Updating }

func (f *rollFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(shuffle.Record)) error {
	return parts.EmitRecords(ctx, emit, func(ctx context.Context, part int, flush func([]shuffle.Record)) error {
		sizes, err := f.Updating.sizes(ctx, part)
		flush(lo.MapToSlice(sizes, func(name string, size int) shuffle.Record {
			return shuffle.Record{Name: name, Size: size, Data: binary.AppendUvarint(nil, uint64(part))}
		}))
		return err
	})
}

// sizes returns what each environment of a part counts for, in values.
func (u Updating) sizes(ctx context.Context, part int) (map[string]int, error) {
	sizes, state := map[string]int{}, u.StateValues
	if part < u.BaseParts {
		codes, err := u.Base.ReadCodes(ctx, part)
		for name, code := range codes {
			sizes[name] = max(len(code.Evidence), 1) * state
		}
		return sizes, err
	}
	trajectories, err := u.Data.Trajectories(ctx, part-u.BaseParts)
	for _, t := range trajectories {
		sizes[t.Env] += max(len(t.Values), state)
	}
	return sizes, err
}

type updateFn struct {
	Updating Updating
	load     func() (*predict.Model, error)
}

func (f *updateFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(int, []byte)) error {
	u := f.Updating
	if f.load == nil {
		f.load = u.Fitted.Loader(ctx)
	}
	return parts.EmitEach(ctx, emit, func(ctx context.Context, part int) (any, error) {
		m, err := f.load()
		if err != nil {
			return nil, err
		}
		done, err := store.Exists(ctx, u.checkups().Part(part))
		if !done && err == nil {
			err = u.update(ctx, m, part, parts.Rows(part))
		}
		if err != nil {
			return nil, err
		}
		return u.attendanceOf(ctx, part)
	})
}

// A member is an environment of a part, with the base's rows that stand unless it changes.
type member struct {
	predict.Standing
	estimates []table.Estimate
	silence   float64
}

// members reads those of a part, in the order of their names.
func (u Updating) members(ctx context.Context, records []shuffle.Record) ([]*member, error) {
	var all []*member
	var sources []int
	byName := map[string]*member{}
	for _, r := range records {
		e := &member{Standing: predict.Standing{Env: r.Name}}
		all, byName[r.Name] = append(all, e), e
		for rest := r.Data; len(rest) > 0; {
			source, n := binary.Uvarint(rest)
			sources, rest = append(sources, int(source)), rest[n:]
		}
	}
	slices.Sort(sources)
	for _, source := range slices.Compact(sources) {
		find := func(name string) *member { return cmp.Or(byName[name], new(member)) } // A source has others too.
		if source < u.BaseParts {
			if err := u.recall(ctx, source, find); err != nil {
				return nil, err
			}
			continue
		}
		envs, err := u.Data.Environments(ctx, source-u.BaseParts)
		if err != nil {
			return nil, err
		}
		for _, env := range envs {
			e := find(env[0].Env)
			e.Rows = env
			if u.Rebuild {
				*e = member{Standing: predict.Standing{Env: e.Env, Rows: env}}
			}
		}
	}
	return all, nil
}

// recall gives the members what a part of the base knows of them.
func (u Updating) recall(ctx context.Context, part int, find func(name string) *member) error {
	paths, id := u.Base.Run.Paths(), u.Base.Keys.ID
	codes, codesErr := u.Base.ReadCodes(ctx, part)
	states, statesErr := predict.ReadStates(ctx, paths.States.Part(part), u.Data.Layout)
	estimates, estimatesErr := work.ReadAny[table.Estimate](ctx, paths.Parameters.PartOf(id, part))
	health, healthErr := work.ReadAny[table.Health](ctx, paths.Health.PartOf(id, part))
	for name, code := range codes {
		find(name).Code = predict.Belief(code)
	}
	for _, s := range states {
		e := find(s.Env)
		e.States = append(e.States, s)
	}
	for _, row := range estimates {
		e := find(row.Env)
		row.Cell = u.Fitted.Keys
		e.estimates = append(e.estimates, row)
	}
	for _, row := range health {
		find(row.Env).silence = row.Silence
	}
	return cmp.Or(codesErr, statesErr, estimatesErr, healthErr)
}

func (u Updating) update(ctx context.Context, m *predict.Model, part int, records []shuffle.Record) error {
	members, err := u.members(ctx, records)
	if err != nil {
		return err
	}
	standings := make([]predict.Standing, len(members))
	for i, e := range members {
		if err := u.checkLeap(e.Standing, m.Summary); err != nil {
			return err
		}
		standings[i] = e.Standing
	}
	updated, err := m.Update(ctx, u.Data.Layout, standings)
	if err != nil {
		return err
	}
	keys := u.Fitted.Keys
	var tuned runs.Tuned
	var residuals []table.Residual
	var checkups []checkup
	for i, now := range updated {
		e, evidence, patience := members[i], model.Evidence{}, 0.0
		for _, s := range now.States {
			evidence.Trajectories = append(evidence.Trajectories, s.Modelled(u.Data.Layout).Trajectory)
			patience = max(patience, monitor.Patience(s.Times, m.Summary.Gaps.Mean))
		}
		tuned.Add(keys, e.Env, evidence, model.Adapted{Code: now.Code, Estimates: now.Estimates})
		tuned.States = append(tuned.States, now.States...)
		if !now.Retuned {
			tuned.Estimates = append(tuned.Estimates, e.estimates...)
		}
		for _, r := range now.Residuals {
			r.Cell, r.Timestamp = keys, u.timestamp(&r.Time)
			residuals = append(residuals, r)
		}
		h := now.Health
		h.Cell, h.LastTimestamp = keys, u.timestamp(h.LastTime)
		if now.Advance == 0 {
			h.Silence = e.silence
		}
		checkups = append(checkups, checkup{h, now.Advance, patience})
	}
	if err := cmp.Or(tuned.Write(ctx, u.Fitted, part), table.Write(ctx, u.Fitted.PartsIn(u.Fitted.Run.Paths().Residuals)(part), residuals)); err != nil {
		return err
	}
	return table.Write(ctx, u.checkups().Part(part), checkups)
}

func (u Updating) timestamp(time *float64) *int64 {
	if time == nil {
		return nil
	}
	if at, dated := u.Calendar.Instant(*time); dated {
		return new(at.UnixMicro())
	}
	return nil
}

// checkLeap refuses a measurement far beyond all that came before it. Were its time mistyped, every true row after it would count as late.
func (u Updating) checkLeap(env predict.Standing, training model.Summary) error {
	const spans = 3 // of its own history, or of the longest in the training
	rows := lo.KeyBy(env.Rows, func(t dataset.Trajectory) string { return t.Name })
	for _, s := range env.States {
		if len(s.Times) == 0 {
			continue
		}
		times := model.Trajectory(rows[s.Name]).Measured().Times
		last := s.Last()
		for _, time := range times[predict.UpTo(times, last):] {
			if time-last > spans*max(last-s.Start, training.Durations.Max) {
				leap := fmt.Sprintf("trajectory %q of environment %q has the time %s, far beyond its last, %s", s.Name, s.Env, u.Calendar.Format(time), u.Calendar.Format(last))
				return fault.Inputf("%s\nCorrect that row, or remove it. If the time is meant, give those rows to an update of their own, with --rebuild.", leap)
			}
			last = time
		}
	}
	return nil
}
