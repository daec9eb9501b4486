package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"condp/schemas/fault"
)

// Upper bounds lie far beyond any sensible experiment. They catch a slip of the
// keyboard before it fills a disk.
const (
	maxEnvironments = 10_000_000
	maxTrajectories = 100_000
	maxPoints       = 100_000
	maxMagnitude    = 1e12
)

// Check reports a value of s that is out of range. [Parse] has done so for a spec that it returns.
func (s Spec) Check() error {
	return fault.Input(cmp.Or(s.CheckDataset(), s.Model.Check(), s.Discovery.Check("discovery.")))
}

// CheckDataset is like Check, for the values that decide the dataset.
func (s Spec) CheckDataset() error { return fault.Input(s.checkDataset()) }

func (s Spec) checkDataset() error {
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
		s.Training.check("training"),
		s.checkNew(),
		within("sampling.points", s.Sampling.Points, 2, maxPoints),
		positive("sampling.half", s.Sampling.Half, maxMagnitude),
		within("sampling.jitter", s.Sampling.Jitter, 0, 1),
		s.Sampling.checkHorizon(),
		positive("mask.train_ratio", s.Mask.TrainRatio, 1),
		positive("mask.test_ratio", s.Mask.TestRatio, 1),
		within("mask.context", s.Mask.Context, 0, s.Sampling.Points),
		share("mask.drop_environments", s.Mask.DropEnvironments),
		share("mask.drop_channels", s.Mask.DropChannels),
		within("mask.drop_runs", s.Mask.DropRuns, 0, maxPoints),
		within("mask.run_length", s.Mask.RunLength, 1, maxPoints),
		within("mask.noise", s.Mask.Noise, 0, maxMagnitude),
		within("mask.relative_noise", s.Mask.RelativeNoise, 0, 1),
	)
}

// checkNew lets a spec leave out the new environments altogether.
func (s Spec) checkNew() error {
	if reflect.ValueOf(s.New).IsZero() {
		return nil
	}
	return s.New.check("new")
}

func (g Group) check(key string) error {
	for _, name := range slices.Sorted(maps.Keys(g.Parameters)) {
		if r := g.Parameters[name]; !(r[0] <= r[1]) || math.IsInf(r[1]-r[0], 0) || math.IsInf(r[0], 0) {
			return fmt.Errorf("%s.parameters.%s is [%v, %v], but must be [low, high] with finite low <= high", key, name, r[0], r[1])
		}
	}
	return cmp.Or(
		within(key+".environments", g.Environments, 1, maxEnvironments),
		within(key+".trajectories", g.Trajectories, 1, maxTrajectories),
		within(key+".test_trajectories", g.TestTrajectories, 1, maxTrajectories),
		within(key+".levels", g.Levels, 0, maxEnvironments),
	)
}

func (s Sampling) checkHorizon() error {
	if s.Horizon == 0 {
		return nil
	}
	gap := s.Half / float64(s.Points)
	return within("sampling.horizon", s.Horizon, s.Half+gap, 2*maxPoints*gap)
}

// Check reports a value of m that is out of range. It leaves the sizes to the model, which knows its own limits.
func (m Model) Check() error {
	return fault.Input(cmp.Or(within("model.effort", m.Effort, 0, maxMagnitude), within("model.rate", m.Rate, 0, maxMagnitude)))
}

func within[T int | float64](key string, value, low, high T) error {
	if low <= value && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be from %v to %v", key, value, low, high)
}

func positive(key string, value, high float64) error {
	if 0 < value && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be above 0 and at most %v", key, value, high)
}

func share(key string, value float64) error {
	if 0 <= value && value < 1 {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be at least 0 and below 1", key, value)
}
