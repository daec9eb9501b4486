package neural

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/modeltest"
)

func TestOneShardGivesTheSameBitsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var weights [2][]float32
	for i, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		s := newStudy(modeltest.PredatorPrey.Shape, model.Settings{Effort: 0.04, Shards: 1, RoundSteps: 10}, modeltest.NoisyDesign.Environments(preyRates...))
		all := slices.Concat(s.windows...)
		slices.SortStableFunc(all, func(a, b model.Window) int { return a.Index - b.Index })
		s.windows = [][]model.Window{all}
		if err := s.train(); err != nil {
			t.Fatal(err)
		}
		weights[i] = s.state.Weights()
	}
	if !slices.Equal(weights[0], weights[1]) {
		t.Error("the weights differ")
	}
}

func TestPruningAndFoldingChangeNoSolution(t *testing.T) {
	for _, name := range []string{"vector", "known"} {
		s := untrained()[name]
		p, b := s.stirred(), s.backbone.(*vector)
		for _, slot := range b.units.Slots() {
			clear(slot.Of(p.Weights)[2*slot.Cols : 9*slot.Cols])
		}
		whole := job{weights: p.Weights, step: 0.1, effective: b.uncertainWeights()}
		whole.effective = append(whole.effective, b.units.Gate.Weight.End()-1, b.units.Gain.Bias.Offset+3)
		solve := func(j job) []float32 {
			leg := filter.Leg{State: []float32{1, -0.5, 0.3}, Control: p.Codes[:s.codeSize], Span: 0.3, Sensitivity: make([]float32, 3*len(j.effective))}
			b.newSolver().advance([]*filter.Leg{&leg}, j)
			return append(leg.State, leg.Sensitivity...)
		}
		pruned := b.prune(whole)
		pruned.folds = true
		if pruned.narrow.last.Cols != b.last.Cols-7 {
			t.Errorf("%s: %d of %d features are left", name, pruned.narrow.last.Cols, b.last.Cols)
		}
		want := solve(whole)
		for i, got := range solve(pruned) {
			if !(math.Abs(float64(got-want[i])) < 1e-5) {
				t.Fatalf("%s: number %d is %g, want %g", name, i, got, want[i])
			}
		}
	}
}
