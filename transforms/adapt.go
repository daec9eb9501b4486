package transforms

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/samber/lo"

	"condp/internal/counter"
	"condp/internal/predict"
	"condp/internal/shuffle"
	"condp/model"
	"condp/schemas/table"
)

func init() {
	beam.RegisterType(reflect.TypeFor[table.Code]())
	beam.RegisterDoFn(&adaptFn{})
	register.Emitter1[table.Code]()
}

// Adapt takes a PCollection<Environment>, and returns a PCollection<table.Code>: a code for each, tuned afresh
// with the model of a run. It rejects a row that the run has no channel for or cannot take, an environment
// whose rows disagree or lack an input or a covariate, and one that could not be fitted.
func Adapt(s beam.Scope, run string, environments beam.PCollection, opts ...Option) beam.PCollection {
	s = s.Scope("condp.Adapt")
	codes, rejects := beam.ParDo2(s, &adaptFn{Run: forWorkers(run)}, partsOf("Adapt", s, environments))
	onlyRejects("Adapt", opts).route(s, rejects)
	return codes
}

type adaptFn struct {
	Run    string
	fitted *fitted
}

func (f *adaptFn) Setup(ctx context.Context) (err error) {
	f.fitted, err = openRun(ctx, f.Run, predict.New)
	return err
}

func (f *adaptFn) ProcessElement(ctx context.Context, part shuffle.Part, emit func(table.Code), reject func(Reject)) error {
	envs, err := f.fitted.environments(part, predict.Question{}, reject)
	if err != nil {
		return err
	}
	ctx, report := counter.Gather(ctx)
	defer report()
	evidence := lo.Map(envs, func(env []model.Trajectory, _ int) model.Evidence { return predict.EvidenceOf(env) })
	adapted, err := f.fitted.model.Adapt(ctx, evidence)
	if err != nil {
		return err
	}
	for i, tuned := range adapted {
		unfitted := slices.ContainsFunc(tuned.Estimates, func(e model.Estimate) bool { return math.IsNaN(e.Value) })
		if name := envs[i][0].Env; unfitted || slices.ContainsFunc(tuned.Mean, math.IsNaN) {
			reject(Reject{Env: name, Cause: "the model could not be fitted to it"})
		} else {
			emit(predict.CodeOf(f.fitted.stored.Keys, name, evidence[i], tuned.Code))
		}
	}
	return nil
}
