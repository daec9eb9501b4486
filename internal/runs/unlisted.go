package runs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"

	"condp/internal/checkpoint"
	"condp/internal/dataset"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/model"
	"condp/model/catalog"
)

// A manifest of the first release lists no files. Its checkpoints are tied to it only by what both record.

func (r *Run) listsModels() bool {
	return r.Manifest.Files[path.Base(r.Folder.Paths().Checkpoints)] != nil
}

// CheckUnlistedModels refuses a finished run if such a checkpoint is lost, or cannot be its own.
func (r *Run) CheckUnlistedModels(ctx context.Context) error {
	if r.listsModels() || r.Manifest.Validation != nil {
		return nil
	}
	if r.Manifest.Model != nil {
		_, err := r.TrainedBase(ctx, "")
		return err
	}
	for _, c := range r.TrainedCells() {
		if _, err := r.TrainedBase(ctx, c.ID); err != nil {
			return err
		}
	}
	return nil
}

// checkOrigin refuses a checkpoint that the manifest does not describe.
func (b Base) checkOrigin(ctx context.Context) error {
	path := b.Fitted.Trained
	if adapted := b.Run.Manifest.Base; adapted != "" {
		trained, err := store.Read(ctx, path)
		if err == nil && BaseHash(trained) != adapted {
			err = store.Damaged(path, errors.New("it is not the model that was adapted, and may be another run's"))
		}
		return err
	}
	var settings model.Settings
	var data model.Summary
	_, format, err := checkpoint.Read(ctx, path, checkpoint.Header{Settings: &settings, Summary: &data})
	if err != nil {
		return err
	}
	chosen := format > 1 // The settings have the sizes that the model chose, and not those that it was given.
	if what := cmp.Or(b.otherData(data), b.otherSetting(settings, chosen)); what != "" {
		return store.Damaged(path, fmt.Errorf("it differs from the manifest in its %s, and may be another run's", what))
	}
	return nil
}

// otherData names a way in which training data cannot be the base's, if there is one.
func (b Base) otherData(data model.Summary) string {
	switch m := b.Mapping; {
	case data.Shape != predict.Shape(dataset.Layout{Channels: m.States, Grid: m.Grid}):
		return "channels"
	case (data.Doses.Count > 0) != (m.Dose != ""):
		return "doses"
	case len(data.Inputs) != len(m.Inputs):
		return "inputs"
	case len(data.Covariates) != len(m.IndicatorNames()):
		return "covariates"
	}
	return ""
}

// otherSetting names one that is not the base's, if there is one.
func (b Base) otherSetting(s model.Settings, sizesChosen bool) string {
	own := b.Settings
	switch {
	case s.Name != own.Name:
		return "model"
	case s.Effort != own.Effort || s.RoundSteps != own.RoundSteps || s.Shards != b.Run.Manifest.Shards || own.Rate != 0 && s.Rate != own.Rate:
		return "training"
	case !sizesChosen && (s.CodeSize != own.CodeSize || s.Width != own.Width || s.Hidden != own.Hidden || s.Depth != own.Depth || s.Activation != own.Activation):
		return "sizes"
	case s.Equations == nil && own.Equations != "" && catalog.TraitsOf(own.Name).Equations,
		s.Equations != nil && (s.Equations.Text != own.Equations || !slices.Equal(s.Equations.Columns.Channels, b.Mapping.States)):
		return "equations"
	}
	return ""
}

// BaseHash is how an adapted run's manifest names its checkpoint.
func BaseHash(checkpoint []byte) string { return fmt.Sprintf("%x", sha256.Sum256(checkpoint)) }
