package selection

import (
	"slices"
	"testing"

	"condp/model"
	"condp/model/train"
)

// A rated candidate is a line with a given size and evidence.
type rated struct {
	line
	name    string
	parents []string
	size    int
	cost    float64
}

func (r rated) Name() string      { return r.name }
func (r rated) Parents() []string { return r.parents }

func (r rated) Describe([]float32) model.Candidate {
	return model.Candidate{Terms: r.name, Weights: r.size}
}

func (r rated) Fit(sample *Sample) Fit {
	fit := r.line.Fit(sample)
	fit.Cost = r.cost
	return fit
}

// crossValidated returns the names of the forms that were fitted, of those that were tried too, and of the one with the greatest share.
func crossValidated(t *testing.T, rivals Rivals, shards int) (fitted, tried []string, winner string) {
	t.Helper()
	envs, data := crammerData(crammedEnvironments)
	m := New(model.Settings{}, data, rivals)
	state, err := train.Run(m, train.DealAll(m, envs, data, shards, 0), 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range m.Predictor(state.Weights()).(model.Sizer).Candidates() {
		fitted = append(fitted, c.Terms)
		if c.Error > 0 {
			tried = append(tried, c.Terms)
		}
		if c.Share > 0.5 {
			winner = c.Terms
		}
	}
	return fitted, tried, winner
}

func TestTheEvidenceSparesTrialsOnlyIfItsPickForecastsWell(t *testing.T) {
	candidates := func(slope float64) []Candidate {
		return []Candidate{
			rated{name: "poor", size: 1, cost: 1000},
			rated{name: "likeliest", size: 3, line: line{slope: slope, noise: 0.2}},
			rated{name: "smaller", size: 2, cost: 20, line: line{slope: 1, noise: 0.2}},
			rated{name: "idle", size: 3, cost: 1000},
			rated{name: "larger", size: 4, cost: 20, parents: []string{"idle", "likeliest"}, line: line{slope: 2, noise: 0.2}},
			rated{name: "unpromising", size: 4, cost: 1000, parents: []string{"idle"}},
		}
	}
	for _, shards := range []int{1, 4} {
		fitted, tried, winner := crossValidated(t, Rivals{Candidates: candidates(2)}, shards)
		if slices.Contains(fitted, "unpromising") || len(fitted) != 5 || !slices.Equal(tried, []string{"likeliest", "smaller"}) || winner != "likeliest" {
			t.Errorf("with a good pick, it fitted %q, tried %q and chose %q", fitted, tried, winner)
		}
		if _, tried, winner := crossValidated(t, Rivals{Candidates: candidates(0)}, shards); len(tried) != 6 || winner != "larger" {
			t.Errorf("with a bad pick, it tried %q and chose %q", tried, winner)
		}
	}
}

func TestAModelThatWaitsTrainsOnlyIfThereIsRoom(t *testing.T) {
	for slope, want := range map[float64][]string{2: {"line"}, 1: {"line", "crammer"}} {
		rivals := Rivals{Pretrained: crammer{otherwise: 2}, PretrainedWaits: true, Candidates: []Candidate{line{slope: slope, noise: 0.2}}}
		if _, tried, winner := crossValidated(t, rivals, 1); !slices.Equal(tried, want) || winner != want[len(want)-1] {
			t.Errorf("beside a slope of %v, it tried %q and chose %q", slope, tried, winner)
		}
	}
}
