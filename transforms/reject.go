package transforms

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/staged"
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

// refusal returns the reject of a whole environment. It leaves out an error's advice, which is about files and flags.
func refusal(env string, err error) Reject {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	return Reject{Env: env, Cause: cause}
}

// Rejects has a transform set *into to a PCollection<Reject>, and go on without what is in it. An environment
// that has lost a row goes on with its others. Without this option, a reject fails the job with its cause.
//
// If *into is a collection already, the new rejects are added to it, so several transforms may share one.
func Rejects(into *beam.PCollection) Option {
	return func(o *staged.Options) { o.Rejects = into }
}

// route hands a transform's rejects to whoever takes them.
func route(s beam.Scope, o staged.Options, rejects beam.PCollection) {
	switch {
	case o.Rejects == nil:
		beam.ParDo0(s, failFn, rejects)
	case o.Rejects.IsValid():
		*o.Rejects = beam.Flatten(s, *o.Rejects, rejects)
	default:
		*o.Rejects = rejects
	}
}

func failFn(r Reject) error {
	if r.Row == nil {
		return fmt.Errorf("environment %q: %s", r.Env, r.Cause)
	}
	return fmt.Errorf("environment %q, trajectory %q, time %v, channel %q: %s", r.Env, r.Row.Traj, r.Row.Time, r.Row.Channel, r.Cause)
}
