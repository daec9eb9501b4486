package specfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"condp/internal/setting"
	"condp/schemas/fault"
	"condp/schemas/spec"
)

// Upper bounds lie far beyond any sensible experiment. They catch a slip of the
// keyboard before it fills a disk.
const (
	maxEnvironments = 10_000_000
	maxTrajectories = 100_000
	maxPoints       = 100_000
)

// Check reports a value of s that is out of range. [Parse] has done so for a spec that it returns.
func Check(s spec.Spec) error {
	return fault.Input(cmp.Or(CheckDataset(s), s.Model.Check(), CheckDiscovery(s.Discovery, "discovery.")))
}

// CheckDataset is like Check, for the values that decide the dataset.
func CheckDataset(s spec.Spec) error { return fault.Input(checkDataset(s)) }

func checkDataset(s spec.Spec) error {
	switch {
	case s.System == "":
		return errors.New("system is not set; name a built-in one, or give equations")
	case s.Equations == "" && len(s.Starts)+len(s.Channels) > 0:
		return errors.New("starts and channels are for a system of your own; give its equations too")
	case s.Equations != "" && !sweepName.MatchString(s.System): // it is part of the names of files
		return fmt.Errorf("system is %q; name yours in small letters, digits, dots and hyphens", s.System)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		_, training := s.Training.Parameters[name]
		if _, fresh := s.New.Parameters[name]; training && fresh {
			return fmt.Errorf("parameters.%s has no effect, as training.parameters and new.parameters both give it a range", name)
		}
	}
	return cmp.Or(
		checkGroup(s.Training, "training"),
		checkNew(s),
		setting.Within("sampling.points", s.Sampling.Points, 2, maxPoints),
		setting.Positive("sampling.half", s.Sampling.Half, setting.MaxMagnitude),
		setting.Within("sampling.jitter", s.Sampling.Jitter, 0, 1),
		checkHorizon(s.Sampling),
		setting.Positive("mask.train_ratio", s.Mask.TrainRatio, 1),
		setting.Positive("mask.test_ratio", s.Mask.TestRatio, 1),
		setting.Within("mask.context", s.Mask.Context, 0, s.Sampling.Points),
		setting.Share("mask.drop_environments", s.Mask.DropEnvironments),
		setting.Share("mask.drop_channels", s.Mask.DropChannels),
		setting.Within("mask.drop_runs", s.Mask.DropRuns, 0, maxPoints),
		setting.Within("mask.run_length", s.Mask.RunLength, 1, maxPoints),
		setting.Within("mask.noise", s.Mask.Noise, 0, setting.MaxMagnitude),
		setting.Within("mask.relative_noise", s.Mask.RelativeNoise, 0, 1),
	)
}

// checkNew lets a spec leave out the new environments altogether.
func checkNew(s spec.Spec) error {
	if reflect.ValueOf(s.New).IsZero() {
		return nil
	}
	return checkGroup(s.New, "new")
}

func checkGroup(g spec.Group, key string) error {
	for _, name := range slices.Sorted(maps.Keys(g.Parameters)) {
		if r := g.Parameters[name]; !(r[0] <= r[1]) || math.IsInf(r[1]-r[0], 0) || math.IsInf(r[0], 0) {
			return fmt.Errorf("%s.parameters.%s is [%v, %v], but must be [low, high] with finite low <= high", key, name, r[0], r[1])
		}
	}
	return cmp.Or(
		setting.Within(key+".environments", g.Environments, 1, maxEnvironments),
		setting.Within(key+".trajectories", g.Trajectories, 1, maxTrajectories),
		setting.Within(key+".test_trajectories", g.TestTrajectories, 1, maxTrajectories),
		setting.Within(key+".levels", g.Levels, 0, maxEnvironments),
	)
}

func checkHorizon(s spec.Sampling) error {
	if s.Horizon == 0 {
		return nil
	}
	gap := s.Half / float64(s.Points)
	return setting.Within("sampling.horizon", s.Horizon, s.Half+gap, 2*maxPoints*gap)
}

// CheckDiscovery reports a value that is out of range, and calls it by its key after a prefix.
func CheckDiscovery(d spec.Discovery, prefix string) error {
	const maxTerms = 256
	for _, method := range d.Methods {
		if !slices.Contains(spec.Methods(), method) {
			return fmt.Errorf("%smethods has %q; choose from %s", prefix, method, strings.Join(spec.Methods(), ", "))
		}
	}
	return cmp.Or(
		setting.Within(prefix+"starts", d.Starts, 1, 1000),
		setting.Within(prefix+"anchors", d.Anchors, 1, 1000),
		setting.Within(prefix+"degree", d.Degree, 1, 5),
		setting.Share(prefix+"threshold", d.Threshold),
		setting.Within(prefix+"effort", d.Effort, 0, 1000),
		setting.Within("the number of terms in "+prefix+"add", len(d.Add), 0, maxTerms),
	)
}
