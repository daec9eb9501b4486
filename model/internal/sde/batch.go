package sde

import (
	"iter"
	"slices"

	"condp/internal/kernels"
)

// A coroutine runs one filter of a batch. It pauses at each explicit step, which the batch takes together with the others'.
type coroutine struct {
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
	coroutines := make([]coroutine, count)
	for i, twin := range f.twins[:count] {
		twin.Budget, twin.Failure = f.Budget, 0
		twin.SetNoise(f.noise)
		resume, stop := iter.Pull(func(wait func(*explicit) bool) {
			twin.wait = wait
			work(twin)
		})
		defer stop()
		coroutines[i] = coroutine{filter: twin, resume: resume}
		coroutines[i].waiting, _ = resume()
	}
	var present shape
	fits := func(c coroutine) bool { return c.waiting != nil && c.waiting.shape() == present }
	steppers := make([]*explicit, 0, count)
	for between(); ; between() {
		if !slices.ContainsFunc(coroutines, fits) {
			first := slices.IndexFunc(coroutines, func(c coroutine) bool { return c.waiting != nil })
			if first < 0 {
				break
			}
			present = coroutines[first].waiting.shape()
		}
		steppers = steppers[:0]
		for _, c := range coroutines {
			if fits(c) {
				steppers = append(steppers, c.waiting)
			}
		}
		f.recorded.stage(present).step(steppers)
		for i, c := range coroutines {
			if fits(c) {
				coroutines[i].waiting, _ = c.resume()
			}
		}
	}
	for _, c := range coroutines {
		f.Failure = max(f.Failure, c.filter.Failure)
	}
}
