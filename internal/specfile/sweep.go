package specfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"condp/internal/setting"
	"condp/schemas/fault"
	"condp/schemas/spec"
)

// ModelOf returns the settings of the named model, given those of a variant.
func ModelOf(w spec.Sweep, name string, m spec.Model) spec.Model {
	m.Name, m.Effort = name, cmp.Or(m.Effort, 1)*cmp.Or(w.Efforts[name], 1)
	return m
}

// A Variant is a sweep's spec at one of its ratios and one of its values.
type Variant struct {
	Spec  spec.Spec
	Value *float64 // of the varied key, if there is one
}

// Variants checks the sweep's numbers, and returns each combination of ratio and value.
func Variants(w spec.Sweep) ([]Variant, error) {
	if (w.Vary == "") != (len(w.Values) == 0) {
		return nil, fault.Inputf("vary and values go together: one names a key of the spec, and the other lists its values")
	}
	if err := setting.Within("seeds", w.Seeds, 0, maxSeeds); err != nil {
		return nil, fault.Input(err)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Efforts)) {
		if err := setting.Positive("efforts."+name, w.Efforts[name], setting.MaxMagnitude); err != nil {
			return nil, fault.Input(err)
		}
	}
	specs := []spec.Spec{w.Spec}
	if len(w.Ratios) > 0 {
		specs = nil
	}
	for _, ratio := range w.Ratios {
		if err := setting.Positive("a ratio", ratio, 1); err != nil {
			return nil, fault.Input(err)
		}
		s := w.Spec
		s.Mask.TrainRatio, s.Mask.TestRatio = ratio, ratio
		specs = append(specs, s)
	}
	var variants []Variant
	for _, s := range specs {
		if w.Vary == "" {
			variants = append(variants, Variant{Spec: s})
		}
		for _, value := range w.Values {
			changed, err := with(s, fmt.Sprintf("%s=%s", w.Vary, strconv.FormatFloat(value, 'f', -1, 64)))
			if err != nil {
				return nil, err
			}
			variants = append(variants, Variant{changed, &value})
		}
	}
	return variants, nil
}

// Range returns the least and the greatest value that a parameter takes in any
// environment, given the system's default for it.
func Range(s spec.Spec, name string, fallback float64) [2]float64 {
	if value, ok := s.Parameters[name]; ok {
		fallback = value
	}
	var ends []float64
	for _, g := range []spec.Group{s.Training, s.New} {
		if g.Environments == 0 {
			continue
		}
		r, ok := g.Parameters[name]
		if !ok {
			r = [2]float64{fallback, fallback}
		}
		ends = append(ends, r[:]...)
	}
	return [2]float64{slices.Min(ends), slices.Max(ends)}
}

// with returns a copy of s after an override.
func with(s spec.Spec, change string) (spec.Spec, error) {
	s.Parameters, s.Training.Parameters, s.New.Parameters = maps.Clone(s.Parameters), maps.Clone(s.Training.Parameters), maps.Clone(s.New.Parameters)
	s.Starts = maps.Clone(s.Starts)
	if err := setting.Override(&s, []string{change}, specKeys); err != nil {
		return spec.Spec{}, err
	}
	return s, Check(s)
}
