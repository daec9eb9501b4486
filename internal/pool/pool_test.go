package pool

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAPanicBecomesAnErrorThatNamesItsPlace(t *testing.T) {
	var none []int
	err := Each(t.Context(), 3, func(i int) error {
		none[i]++
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), t.Name()) || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v", err)
	}
}

func TestSpreadDoesEachPartOnceWithAMemberOfItsOwn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	team := NewTeam(func() *atomic.Int32 { return new(atomic.Int32) })
	for n := range 200 {
		done := make([]int, n)
		team.Spread(n, func(users *atomic.Int32, i int) {
			if users.Add(1) > 1 {
				t.Error("two goroutines have one member")
			}
			Chunks(7, 3, func(_, _ int) { runtime.Gosched() })
			done[i]++
			users.Add(-1)
		})
		if slices.ContainsFunc(done, func(times int) bool { return times != 1 }) {
			t.Fatalf("the parts were done %v times", done)
		}
	}
}

// Each part waits for the other, so this ends only if a helper takes one.
func TestAnIdleCoreHelpsAndItsPanicReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	var both sync.WaitGroup
	both.Add(2)
	err := Each(t.Context(), 1, func(int) error {
		Spread(2, func(i int) {
			both.Done()
			both.Wait()
			if i == 1 {
				panic("planted")
			}
		})
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), t.Name()) || !strings.Contains(err.Error(), "planted") {
		t.Errorf("got %v", err)
	}
}
