package pool

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// linger is how long a goroutine spins for its next piece of work before it sleeps. Waking
// a thread can take half of that, which is longer than a part of a small training step.
const linger = 200 * time.Microsecond

var (
	// callers counts the goroutines that compute for [Each], and helpers those that compute for a [Spread].
	callers, helpers atomic.Int32
	// lingering has a mailbox for each helper that spins. That of one which has given up holds retired.
	lingering = make(chan *atomic.Pointer[job], 1024)
	retired   = new(job)
)

// Spread calls do for 0 to n-1: on the caller's goroutine, and on any cores that are idle. So it
// costs next to nothing where none is. For the same bits on any number of cores, n must not
// depend on them, and each call must write its own result, for the caller to sum in order.
func Spread(n int, do func(i int)) { spread(n, func(_ bool, i int) { do(i) }) }

// Chunks is [Spread] over the consecutive parts of n items that have so many each, but for the last.
func Chunks(n, each int, do func(from, to int)) {
	spread((n+each-1)/each, func(_ bool, i int) { do(i*each, min((i+1)*each, n)) })
}

// A Team gives each goroutine of a [Spread] a member: scratch memory, on which no result may depend.
// It serves one caller at a time.
type Team[M any] struct {
	own   M
	spare sync.Pool
}

// NewTeam returns one that calls create for the caller's member, and whenever a helper lacks one.
func NewTeam[M any](create func() M) *Team[M] {
	return &Team[M]{own: create(), spare: sync.Pool{New: func() any { return create() }}}
}

// Spread is the function of that name, with a member for each call.
func (t *Team[M]) Spread(n int, do func(member M, i int)) {
	spread(n, func(helping bool, i int) {
		if !helping {
			do(t.own, i)
			return
		}
		member := t.spare.Get().(M)
		do(member, i)
		t.spare.Put(member)
	})
}

// A job is one call of spread.
type job struct {
	do            func(helping bool, i int)
	parts, cores  int32
	taken, undone atomic.Int32
	finished      sync.WaitGroup
	failure       atomic.Pointer[string] // a helper's panic
}

func spread(n int, do func(helping bool, i int)) {
	if n <= 1 {
		for i := range n {
			do(false, i)
		}
		return
	}
	j := &job{do: do, parts: int32(n), cores: int32(runtime.GOMAXPROCS(0))}
	j.undone.Store(j.parts)
	j.finished.Add(n)
	recruited := int32(0)
	for i := j.taken.Add(1); i <= j.parts; i = j.taken.Add(1) {
		// A core may fall idle at any time, so the caller looks for one before each of its parts.
		for recruited < j.parts-i && j.recruit() {
			recruited++
		}
		j.doPart(false, i-1)
	}
	spinUntil(func() bool { return j.undone.Load() == 0 })
	j.finished.Wait()
	if failure := j.failure.Load(); failure != nil {
		panic(*failure)
	}
}

// doPart keeps a helper's panic for the caller, as nothing could catch it where it is.
func (j *job) doPart(helping bool, i int32) {
	defer func() {
		if helping {
			if cause := recover(); cause != nil {
				j.failure.Store(new(fmt.Sprintf("in %s: %v", origin(), cause)))
			}
		}
		j.finished.Done()
		j.undone.Add(-1)
	}()
	j.do(helping, int(i))
}

// idle returns how many cores have no work. There is a caller even if [Each] has not counted it.
func (j *job) idle() int32 { return j.cores - max(callers.Load(), 1) - helpers.Load() }

// recruit reports whether a core is idle, and then gives j to a helper that lingers, or else to a new one.
func (j *job) recruit() bool {
	if j.idle() <= 0 {
		return false
	}
	helpers.Add(1)
	for {
		select {
		case mailbox := <-lingering:
			if mailbox.CompareAndSwap(nil, j) {
				return true
			}
		default:
			go help(j)
			return true
		}
	}
}

// help does parts of j for as long as no caller needs the core, and then of any job that soon follows.
func help(j *job) {
	for j != nil {
		for j.idle() >= 0 {
			i := j.taken.Add(1)
			if i > j.parts {
				break
			}
			j.doPart(true, i-1)
		}
		j = nextJob()
	}
}

// nextJob gives up a helper's core, and returns the job that it is given while it lingers, or nil.
func nextJob() *job {
	mailbox := new(atomic.Pointer[job])
	select {
	case lingering <- mailbox:
	default: // more have retired than any caller has looked for
	}
	helpers.Add(-1)
	spinUntil(func() bool { return mailbox.Load() != nil })
	return mailbox.Swap(retired)
}

// spinUntil returns once ready, or after lingering.
func spinUntil(ready func() bool) {
	if ready() {
		return
	}
	for start := time.Now(); !ready() && time.Since(start) < linger; {
		continue
	}
}
