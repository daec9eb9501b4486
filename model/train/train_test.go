package train_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"condp/internal/optim"
	"condp/model"
	"condp/model/train"
	"condp/numerics/random"
)

func descent(rounds int) model.Stage {
	return model.Stage{Name: "descent", Rounds: rounds, Steps: 7, Rate: 0.05, Task: cubic{}}
}

func TestOneShardEqualsPlainTraining(t *testing.T) {
	const seed, envs = 5, 2
	stage, windows := descent(6), []model.Window{line(0, 9, 1, 2), line(1, 5, -1, 2)}
	states := history(t, newToy(envs, stage), seed, windows)

	const n = toyWeights + envs
	split := func(v []float32) model.Params { return model.Params{Weights: v[:toyWeights], Codes: v[toyWeights:]} }
	worker, soap := cubic{}.Bind(windows).(model.Descender), optim.NewSOAP(n, []optim.Matrix{{Rows: 2, Cols: 2}})
	params, steps := make([]float32, n), (stage.Rounds-1)*stage.Steps
	for step := range steps {
		grad, progress := make([]float32, n), (float64(step)+0.5)/float64(steps)
		key := random.NewKey(seed, "train").At(0).At(step / stage.Steps).At(step % stage.Steps)
		worker.Gradient(split(grad), split(params), key, progress)
		soap.Step(params, grad, ones(n), make([]float32, n), stage.Rate*optim.WarmCosine(progress))
	}
	// The last round only validates.
	if got := states[stage.Rounds-1]; !slices.Equal(flat(got), params) || got.Step != steps {
		t.Errorf("in rounds: %v after %d steps\nplainly: %v after %d", flat(got), got.Step, params, steps)
	}
}

func TestShardsCountByTheirData(t *testing.T) {
	m := newToy(4, descent(3))
	start := train.Start(m, 1)
	updates := updatesOf(newShards(m,
		[]model.Window{line(0, 2, 1, 1), line(1, 1, 2, 1), heldOut(line(2, 20, 0, 0))},
		[]model.Window{line(1, 4, -3, -2), line(2, 5, -1, -2)},
		[]model.Window{heldOut(line(3, 6, 1, 1))},
		nil,
	), start)
	a, b := flat(merge(t, m, start, updates[0])), flat(merge(t, m, start, updates[1]))
	var want []float32
	for i := range toyWeights {
		want = append(want, (3*a[i]+9*b[i])/12)
	}
	codesA, codesB := a[toyWeights:], b[toyWeights:]
	if codesA[0] == 0 || codesB[2] == 0 || codesA[1] == codesB[1] {
		t.Fatalf("the shards' codes, %v and %v, do not tell the averages apart", codesA, codesB)
	}
	want = append(want, codesA[0], (codesA[1]+4*codesB[1])/5, codesB[2], 0)
	if got := flat(merge(t, m, start, updates...)); !near(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADivergedShardIsLeftOut(t *testing.T) {
	m, sound := newToy(1, descent(4)), []model.Window{line(0, 8, 1, 2), heldOut(line(0, 3, 1, 2))}
	want := history(t, m, 1, sound)
	// 1e30 gives a finite loss, and a gradient whose norm overflows.
	for _, value := range []float64{math.NaN(), math.Inf(1), 1e30} {
		got := history(t, m, 1, sound, []model.Window{line(0, 8, value, 0)})
		for round := range want {
			if !reflect.DeepEqual(got[round].Arrays, want[round].Arrays) {
				t.Fatalf("a shard of %v changes round %d: %v, want %v", value, round, got[round].Arrays, want[round].Arrays)
			}
		}
		if n := got[len(got)-1].Diverged; n != 3 {
			t.Errorf("a shard of %v diverged %d times, want 3", value, n)
		}
	}
}

func TestAFailedRoundLeavesTheState(t *testing.T) {
	refusal := errors.New("refused")
	refusing := descent(3)
	refusing.Task = cubic{revise: func(p *model.Params, _ []float64) (bool, error) {
		p.Weights[0] = 9
		return false, refusal
	}}
	for _, c := range []struct {
		stage model.Stage
		value float64
		want  error
	}{{descent(3), math.NaN(), train.ErrDiverged}, {refusing, 1, refusal}} {
		m := newToy(1, c.stage)
		s := train.Start(m, 1)
		got, err := train.Merge(m, s, updatesOf(newShards(m, []model.Window{line(0, 4, c.value, 0)}, nil), s))
		if !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.stage.Name) {
			t.Errorf("got %v, want %v and the stage's name", err, c.want)
		}
		if !reflect.DeepEqual(got, train.Start(m, 1)) {
			t.Errorf("%v: the state became %+v", c.want, got)
		}
	}
}

// climb is a stage that adds 1 to the cubic's constant in each round.
func climb(patience int) model.Stage {
	return model.Stage{Name: "climb", Rounds: 12, Patience: patience, Task: cubic{
		revise: func(p *model.Params, _ []float64) (bool, error) {
			p.Weights[0]++
			return false, nil
		},
	}}
}

func TestValidationPicksTheCheckpoint(t *testing.T) {
	for name, c := range map[string]struct {
		patience          int
		optional          bool
		leniency          float64
		training, heldOut float64 // the constants that fit best; NaN holds nothing out
		constant          float32
		rounds            int
	}{
		"patience ends the stage":          {2, false, 0, 0, 3, 3, 6},
		"without patience it runs on":      {0, false, 0, 0, 3, 3, 12},
		"fast training restores patience":  {2, false, 0, 6, 3, 3, 9},
		"the start does not compete":       {2, false, 0, 0, 0, 1, 4},
		"an optional stage gains a little": {2, true, 0, 0, 0.501, 0, 4},
		"an optional stage gains a lot":    {2, true, 0, 0, 3, 3, 6},
		"leniency keeps a later one":       {2, false, 2, 0, 3, 4, 6},
		"with none held out, by training":  {1, false, 0, 9, math.NaN(), 9, 11},
	} {
		stage := climb(c.patience)
		stage.Optional, stage.Leniency = c.optional, c.leniency
		var others []model.Window
		if !math.IsNaN(c.heldOut) {
			others = append(others, heldOut(line(0, 2, c.heldOut, 0)))
		}
		states := history(t, newToy(1, stage), 1, []model.Window{line(0, 4, c.training, 0)}, others)
		if end := states[len(states)-1]; end.Weights()[0] != c.constant || end.Round != c.rounds {
			t.Errorf("%s: kept %v after %d rounds, want %v after %d", name, end.Weights()[0], end.Round, c.constant, c.rounds)
		}
	}
}

func TestAStageBeginsFromThePreviousBest(t *testing.T) {
	m := newToy(1, climb(2), model.Stage{Name: "double", Rounds: 1, Task: cubic{
		begin: func(p *model.Params) { p.Weights[0] *= 2 },
	}})
	states := history(t, m, 1, []model.Window{line(0, 4, 9, 0), heldOut(line(0, 2, 3, 0))})
	end := states[len(states)-1]
	if end.Weights()[0] != 6 || states[0].StageName(m) != "climb" || end.StageName(m) != "double" {
		t.Errorf("it ends with %v in stage %s", end.Weights(), end.StageName(m))
	}
	var fractions []float64
	for _, s := range states {
		fractions = append(fractions, s.Fraction(m))
	}
	if !slices.IsSorted(fractions) || fractions[0] != 0 || end.Fraction(m) != 1 {
		t.Errorf("the fractions are %v", fractions)
	}
}

func TestAFullBatchStageSumsTheSurveys(t *testing.T) {
	m := newToy(2, model.Stage{Name: "mean", Rounds: 10, Task: cubic{
		revise: func(p *model.Params, sums []float64) (bool, error) {
			done := sums[0] == 0
			p.Weights[0] -= float32(sums[0] / sums[1])
			return done, nil
		},
	}})
	states := history(t, m, 1, []model.Window{line(0, 1, 7, 0)}, nil, []model.Window{line(1, 5, -1, 0), heldOut(line(1, 3, 50, 0))})
	const mean = (2*7 - 6*1) / 8
	if end := states[len(states)-1]; end.Weights()[0] != mean || end.Round != 2 || end.Step != 0 {
		t.Errorf("%v after %d rounds and %d steps, want a constant of %d after 2 and 0", end.Weights(), end.Round, end.Step, mean)
	}
}

func TestARoundCanRunAnywhere(t *testing.T) {
	m := newToy(2, descent(4), climb(1), descent(3))
	windows := [][]model.Window{
		{line(0, 7, 1, 2), line(1, 3, 0, 2)}, {line(1, 5, 0, 2), heldOut(line(1, 2, 0, 2))}, {line(0, 4, 1, 2)}, nil,
	}
	states := history(t, m, 3, windows...)
	// Starting from the recorded states also shows that later rounds left them alone.
	for round, s := range states[:len(states)-1] {
		var updates []train.Update
		for _, u := range slices.Backward(updatesOf(newShards(m, windows...), s)) {
			data, err := u.MarshalBinary()
			if err != nil {
				t.Fatal(err)
			}
			var decoded train.Update
			if err := decoded.UnmarshalBinary(data); err != nil {
				t.Fatal(err)
			}
			updates = append(updates, decoded)
		}
		if got := merge(t, m, s, updates...); !reflect.DeepEqual(got, states[round+1]) {
			t.Fatalf("round %d: got %+v\nwant %+v", round, got, states[round+1])
		}
	}
	if slices.Equal(flat(states[1]), flat(history(t, m, 4, windows...)[1])) {
		t.Error("the seed makes no difference")
	}
}

func TestAnUpdateOfTheWrongLengthIsRefused(t *testing.T) {
	m := newToy(1, descent(2))
	data, err := train.NewShard(m, 0, []model.Window{line(0, 3, 1, 1)}).Round(train.Start(m, 1)).MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	padded := slices.Concat(data, make([]byte, 8))
	for n := range len(padded) + 1 {
		if err := new(train.Update).UnmarshalBinary(padded[:n]); (err == nil) != (n == len(data)) {
			t.Errorf("%d of %d bytes: %v", n, len(data), err)
		}
	}
}

func TestAStageOnWholeEnvironmentsGoesOnAfterAFailure(t *testing.T) {
	refusing, began := descent(3), []float32(nil)
	refusing.Task = cubic{revise: func(*model.Params, []float64) (bool, error) { return false, errors.New("refused") }}
	m := newToy(1, refusing, descent(3), model.Stage{Name: "rescue", Rounds: 1, Whole: true, Task: cubic{begin: func(p *model.Params) { began = p.Weights }}})
	s := train.Start(m, 1)
	s = merge(t, m, s, updatesOf(newShards(m, []model.Window{line(0, 4, 1, 0)}, nil), s)...)
	if s.StageName(m) != "rescue" || len(began) != toyWeights || !math.IsNaN(float64(began[0])) {
		t.Errorf("the stage is %s, and began with %v", s.StageName(m), began)
	}
}
