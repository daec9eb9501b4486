package transforms

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/predict"
	"condp/internal/staged"
	"condp/internal/work"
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
// whose rows disagree, have a stray time, or lack an input or a covariate, and one that could not be fitted.
func Adapt(s beam.Scope, run string, environments beam.PCollection, opts ...Option) beam.PCollection {
	o := onlyRejects("Adapt", opts)
	return overParts("Adapt", s, &adaptFn{Run: forWorkers(run), Input: o.Input}, environments, o)
}

type adaptFn struct {
	Run    string
	Input  *staged.Input
	fitted *fitted
}

func (f *adaptFn) Setup(ctx context.Context) (err error) {
	f.fitted, err = openRun(ctx, f.Run, f.Input, predict.Question{Codes: predict.New})
	return err
}

func (f *adaptFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(table.Code), reject func(Reject), done func(work.Batch)) error {
	r := f.fitted
	err := r.each(ctx, parts, r.known.Fitted.Codes(), reject, func(ctx context.Context, m *predict.Model, part staged.Part, relay work.Relay) error {
		evidence, err := f.Input.Evidence(ctx, part)
		if err != nil {
			return err
		}
		adapted, err := m.Adapt(ctx, evidence)
		if err != nil {
			return err
		}
		if f.Input != nil {
			return f.Input.WriteCodes(ctx, m, part, evidence, adapted)
		}
		relay(func() {
			for i, tuned := range adapted {
				name := part.Modelled[i][0].Env
				if failed(tuned) {
					reject(Reject{Env: name, Cause: "the model could not be fitted to it"})
				} else {
					emit(predict.CodeOf(r.known.Fitted.Keys, name, evidence[i], tuned.Code))
				}
			}
		})
		return nil
	})
	if err == nil {
		done(parts)
	}
	return err
}

func failed(tuned model.Adapted) bool {
	return slices.ContainsFunc(tuned.Mean, math.IsNaN) || slices.ContainsFunc(tuned.Estimates, func(e model.Estimate) bool { return math.IsNaN(e.Value) })
}
