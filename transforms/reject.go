package transforms

import (
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/schemas/table"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Reject]())
	beam.RegisterDoFn(failFn)
	register.Emitter1[Reject]()
}

// A Reject is a row that was left out, or an environment that failed.
type Reject struct {
	Env   string             `parquet:"env"`
	Row   *table.Measurement `parquet:"row,optional"` // nil if it is the whole environment
	Cause string             `parquet:"cause"`
}

// Rejects has a transform set *into to a PCollection<Reject>, and go on without what is in it. An environment
// that has lost a row goes on with its others. Without this option, a reject fails the job with its cause.
//
// If *into is a collection already, the new rejects are added to it, so several transforms may share one.
func Rejects(into *beam.PCollection) Option {
	return func(o *options) { o.rejects = into }
}

// route hands a transform's rejects to whoever takes them.
func (o options) route(s beam.Scope, rejects beam.PCollection) {
	switch {
	case o.rejects == nil:
		beam.ParDo0(s, failFn, rejects)
	case o.rejects.IsValid():
		*o.rejects = beam.Flatten(s, *o.rejects, rejects)
	default:
		*o.rejects = rejects
	}
}

func failFn(r Reject) error {
	if r.Row == nil {
		return fmt.Errorf("environment %q: %s", r.Env, r.Cause)
	}
	return fmt.Errorf("environment %q, trajectory %q, time %v, channel %q: %s", r.Env, r.Row.Traj, r.Row.Time, r.Row.Channel, r.Cause)
}
