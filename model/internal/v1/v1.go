// Package v1 migrates the weights of a version 1 checkpoint to the form that describes itself.
//
// Such a checkpoint holds one flat array. What its numbers mean followed from the training data's
// summary, by the rules and the constants of the release that wrote it. This package is a frozen
// copy of those, and so must not share them with the live models, which may change theirs.
// Only the form that it migrates to may change.
package v1

import (
	"cmp"
	"errors"
	"fmt"

	"condp/model"
	"condp/model/internal/arrays"
)

var errLength = errors.New("its weights are not as many as its model has")

// Migrate returns the model of a checkpoint's settings, summary, blocks and weights.
func Migrate(s model.Settings, data model.Summary, blocks []model.Block, weights []float32) (model.Trained, error) {
	size := 0
	for _, b := range blocks {
		if min(b.Rows, b.Cols) < 0 || b.Cols > 0 && b.Rows > (len(weights)-size)/b.Cols || b.Float64 {
			return model.Trained{}, errLength
		}
		size += b.Rows * b.Cols
	}
	// A verdict is the last block. It has no rows, and holds all that follows the others.
	verdict, hasVerdict := weights[size:], len(blocks) > 0 && blocks[len(blocks)-1].Name == "verdict"
	if len(verdict) > 0 && !hasVerdict {
		return model.Trained{}, errLength
	}
	t := model.Trained{Settings: s, Summary: data}
	t.Description.Units = units(data)
	if s.Name == "ude" || s.Name == "oracle" && s.Truth != nil && s.Truth.Equations != nil {
		err := migrateUDE(&t, weights)
		return t, err
	}
	t.Arrays = arrays.Split(blocks, weights)
	if len(verdict) > 0 {
		err := migrateVerdict(&t, verdict)
		if err != nil || t.Description.Mixture != nil {
			return t, err
		}
	}
	err := migrateNetwork(&t)
	return t, err
}

// migrateNetwork adds the sizes that a neural model chose, as its arrays show them, and the units of any equations.
func migrateNetwork(t *model.Trained) error {
	s := &t.Settings
	rows := func(layer string) int { return t.Arrays[layer+".weight"].Rows }
	const codaCodeSize = 2
	switch s.Name {
	case "condp":
		s.Width, s.CodeSize = rows("field.gate"), rows("encoder.head.1")/2
	case "condp-paper", "ndp":
		s.Width, s.CodeSize, s.Hidden = rows("field.0"), rows("encoder.head.1")/2, rows("initial.2")/2
	case "np":
		s.Width, s.CodeSize, s.Hidden = rows("solution.0")/2, rows("encoder.head.1")/2, rows("initial.2")/2
	case "gru", "lstm":
		s.Width = rows("head.0")
	case "ode-rnn":
		s.Width, s.Hidden = rows("field.0"), rows("gru.candidate")
	case "node":
		s.Width = rows("field.0")
	case "leads":
		s.Width = rows("shared.0")
	case "coda":
		s.Width, s.CodeSize = rows("field.0"), cmp.Or(s.CodeSize, codaCodeSize)
	case "coda-poly":
		s.Width, s.CodeSize = rows("field.gate"), cmp.Or(s.CodeSize, codaCodeSize)
	case "oracle":
	default:
		return fmt.Errorf("version 1 had no model %q", s.Name)
	}
	if s.Name != "condp" || s.Equations == nil || s.Equations.Text == "" {
		return nil
	}
	law, err := sizeLaw(*s.Equations, t.Summary)
	if err == nil {
		t.Description.Units.Law = law.describe()
	}
	return err
}
