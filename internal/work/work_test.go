package work

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/runners"
)

func TestMain(m *testing.M) {
	runners.Init()
	m.Run()
}

func TestABatchSurvivesItsCoder(t *testing.T) {
	for _, b := range []Batch{
		{},
		{Span: Span{3, 9}, Claim: store.Claim{Folder: "run", Token: "t", Denied: 0o077}},
		{Span: Span{1, 3}, rows: [][]shuffle.Record{{{Name: "\xff", Size: 2, Data: []byte{0}}}, {{Name: "b"}}}},
	} {
		encoded, err := encodeBatch(b)
		got, undecoded := decodeBatch(encoded)
		if err != nil || undecoded != nil || !reflect.DeepEqual(got, b) {
			t.Errorf("got %v, want %v; %v", got, b, errors.Join(err, undecoded))
		}
	}
}

func TestTheCoresChangeTheBatchesButNotTheParts(t *testing.T) {
	var records []shuffle.Record
	var want []string
	for i := range 100 {
		records = append(records, shuffle.Record{Name: fmt.Sprintf("%02d", 99-i), Size: 2, Data: []byte{1}})
		want = append(want, fmt.Sprintf("%02d in %d", i, i/3))
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for cores, batches := range map[int]int{1: 9, 64: 3} {
		runtime.GOMAXPROCS(cores)
		var got []string
		count := 0
		note := func(b Batch) {
			count++
			for part := b.Span.From; part < b.Span.To; part++ {
				for _, r := range b.Rows(part) {
					got = append(got, fmt.Sprint(r.Name, " in ", part))
				}
			}
		}
		err := lo.Must(runners.New(runners.Config{})).Run(t.Context(), func(s beam.Scope) {
			beam.ParDo0(s, note, Cut(s, beam.CreateList(s, records), 5, store.Claim{}))
		})
		if err != nil || count != batches || !slices.Equal(got, want) {
			t.Errorf("%d cores: %d batches of %q; %v", cores, count, got, err)
		}
	}
}

func TestAPanicOfARelayedCallReachesTheDoFnOnceTheWorkHasEnded(t *testing.T) {
	var ended atomic.Bool
	calls := 0
	defer func() {
		if cause := recover(); cause != "later step" || calls != 1 || !ended.Load() {
			t.Errorf("got %v after %d calls; the work has ended: %v", cause, calls, ended.Load())
		}
	}()
	_ = Relayed(t.Context(), func(ctx context.Context, relay Relay) error {
		defer ended.Store(true)
		return Batch{Span: Span{To: 8}}.Each(ctx, func(context.Context, int) error {
			relay(func() {
				calls++
				panic("later step")
			})
			return nil
		})
	})
}

func TestACallThatMayHaveBeenDroppedIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := Relayed(ctx, func(_ context.Context, relay Relay) error {
		cancel()
		relay(func() {})
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
