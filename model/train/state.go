// Package train is the trainer that all models share. It knows rounds, shards,
// averaging and validation, and nothing of where they run:
//
//	state := train.Start(m, seed)
//	for !state.Done {
//		// for each shard, anywhere: updates[i] = shards[i].Round(state)
//		state, err = train.Merge(m, state, updates)
//	}
//
// Every result depends on the data, the seed and the number of shards alone.
package train

import (
	"slices"
	"strconv"

	"condp/model"
)

// State is all that is needed to go on with a training.
type State struct {
	Progress
	// Arrays holds the parameters, the stage's best ones so far, and each
	// shard's optimiser. The slices are never changed in place.
	Arrays map[string][]float32
}

// Progress is the part of a State that is not an array.
type Progress struct {
	Seed              uint64   `json:"seed"`
	Round             int      `json:"round"` // rounds finished
	Step              int      `json:"step"`  // steps that each shard has taken
	Stage             int      `json:"stage"`
	StageRound        int      `json:"stage_round"`
	Done              bool     `json:"done"`
	ValidationLoss    *float64 `json:"validation_loss"`    // measured in the last round, if at all
	BestLoss          *float64 `json:"best_loss"`          // the stage's lowest
	DescentLoss       *float64 `json:"descent_loss"`       // the lowest of the last finished stage that took steps
	Milestone         *float64 `json:"milestone"`          // the loss when the stage last made progress
	TrainingMilestone *float64 `json:"training_milestone"` // the training loss then
	Stale             int      `json:"stale"`              // validations since then
	Diverged          int      `json:"diverged"`           // updates left out of an average
}

const (
	current = ""
	best    = "best/"
)

// Start returns the state before the first round.
func Start(m model.Model, seed uint64) State {
	p := m.Start(seed)
	m.Stages()[0].Task.Begin(&p)
	s := State{Progress: Progress{Seed: seed}, Arrays: map[string][]float32{}}
	s.setParams(current, p)
	return s
}

// Weights returns the shared weights: once Done, those that validated best.
func (s State) Weights() []float32 { return s.params(current).Weights }

// StageName names the stage that the next round belongs to, or the last one.
func (s State) StageName(m model.Model) string { return m.Stages()[s.Stage].Name }

// Fraction estimates the share of the training that is done. It never falls.
func (s State) Fraction(m model.Model) float64 {
	if s.Done {
		return 1
	}
	done, all := s.StageRound, 0
	for i, stage := range m.Stages() {
		all += stage.Rounds
		if i < s.Stage {
			done += stage.Rounds
		}
	}
	return float64(done) / float64(all)
}

func (s State) params(which string) model.Params {
	return model.Params{Weights: s.Arrays[which+"weights"], Codes: s.Arrays[which+"codes"], Memo: s.Arrays[which+"memo"]}
}

func (s State) setParams(which string, p model.Params) {
	s.Arrays[which+"weights"], s.Arrays[which+"codes"], s.Arrays[which+"memo"] = p.Weights, p.Codes, p.Memo
}

func clone(p model.Params) model.Params {
	return model.Params{Weights: slices.Clone(p.Weights), Codes: slices.Clone(p.Codes), Memo: slices.Clone(p.Memo)}
}

func optimiserName(shard int) string { return "optimiser/" + strconv.Itoa(shard) }
