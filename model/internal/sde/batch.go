package sde

import (
	"iter"
	"slices"

	"condp/internal/kernels"
)

// A seat is where a filter of a batch waits for its next explicit step, which the batch takes together with the others'.
type seat struct {
	filter  *Filter
	resume  func() (*explicit, bool)
	waiting *explicit
}

// Each yields the result of some work for each number below a count, in their order. If the system is a [Formula], the work has filters of
// its own, with the noise and the budget of f, and those take their explicit steps side by side in the vector lanes. They take turns
// on the calling goroutine, and only at a step. No number's result depends on another's, unless the budget runs out.
func Each[R any](f *Filter, count int, work func(f *Filter, i int) R) iter.Seq[R] {
	return func(yield func(R) bool) {
		if count < 2 || f.recorded == nil || f.solvesExactly() && !f.stochastic {
			for i := range count {
				if !yield(work(f, i)) {
					break
				}
			}
			return
		}
		results, begun, yielded := map[int]R{}, 0, 0
		f.together(min(count, kernels.Lanes), func(own *Filter) {
			for begun < count {
				i, before := begun, f.Work
				begun, own.Work = begun+1, before
				results[i] = work(own, i)
				f.Work += own.Work - before
			}
		}, func() {
			for result, ok := results[yielded]; ok && yielded < count; result, ok = results[yielded] {
				delete(results, yielded)
				yielded++
				if !yield(result) {
					count = yielded
				}
			}
		})
	}
}

// together runs some work on so many filters until it ends on all, and calls between whenever all of them wait or have ended.
// Only steps of one shape share the lanes. Those of another wait until none of these is left, which keeps the filters in step.
func (f *Filter) together(count int, work func(*Filter), between func()) {
	for len(f.twins) < count {
		twin := NewFilter(f.system.(Formula).Twin())
		twin.recorded = f.recorded
		f.twins = append(f.twins, twin)
	}
	seats := make([]seat, count)
	for i, twin := range f.twins[:count] {
		twin.Budget, twin.Failure = f.Budget, 0
		twin.SetNoise(f.noise)
		resume, stop := iter.Pull(func(wait func(*explicit) bool) {
			twin.wait = wait
			work(twin)
		})
		defer stop()
		seats[i] = seat{filter: twin, resume: resume}
		seats[i].waiting, _ = resume()
	}
	var present shape
	fits := func(s seat) bool { return s.waiting != nil && s.waiting.shape() == present }
	steppers := make([]*explicit, 0, count)
	for between(); ; between() {
		if !slices.ContainsFunc(seats, fits) {
			first := slices.IndexFunc(seats, func(s seat) bool { return s.waiting != nil })
			if first < 0 {
				break
			}
			present = seats[first].waiting.shape()
		}
		steppers = steppers[:0]
		for _, s := range seats {
			if fits(s) {
				steppers = append(steppers, s.waiting)
			}
		}
		f.recorded.stage(present).step(steppers)
		for i, s := range seats {
			if fits(s) {
				seats[i].waiting, _ = s.resume()
			}
		}
	}
	for _, s := range seats {
		f.Failure = max(f.Failure, s.filter.Failure)
	}
}
