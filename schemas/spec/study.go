package spec

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/BurntSushi/toml"

	"condp/schemas/fault"
)

// A Study is a set of sweeps. A lone spec is a study of one sweep with no name.
type Study struct {
	// Quick overrides every sweep's spec in the small version of the study.
	Quick []string `toml:"quick"`
	// Efforts serves each sweep that has none of its own.
	Efforts map[string]float64 `toml:"efforts"`
	Sweeps  []Sweep            `toml:"sweep"`
}

// A Sweep runs every combination of its models, ratios, values and seeds on one spec.
type Sweep struct {
	Name  string   `toml:"name"`
	Base  string   `toml:"base"`  // a preset or a spec file
	Set   []string `toml:"set"`   // overrides of the base
	Quick []string `toml:"quick"` // more of them, for the small version
	Spec  Spec     `toml:"-"`     // the base after all overrides

	Models []string  `toml:"models"` // none means the spec's
	Ratios []float64 `toml:"ratios"` // each is ρ for both training and testing
	Vary   string    `toml:"vary"`   // a key of the spec, which takes each of Values
	Values []float64 `toml:"values"`
	Seeds  int       `toml:"seeds"` // counted on from the run's seed; 0 means 1
	// Efforts multiplies the named models' budgets, to even out their compute.
	Efforts map[string]float64 `toml:"efforts"`

	Discover bool `toml:"discover"` // look for equations
	Project  bool `toml:"project"`  // map the codes and controls, and regress the parameters on them
}

const (
	maxSeeds   = 1000
	quickSeeds = 2
	studyKeys  = "See 'condp spec paper' for the keys of a study."
)

var sweepName = regexp.MustCompile(`^[a-z][a-z0-9.-]{0,63}$`)

// Alone returns the study of one spec.
func Alone(s Spec) Study { return Study{Sweeps: []Sweep{{Spec: s, Discover: true}}} }

// IsStudy reports whether a TOML text has sweeps.
func IsStudy(text string) bool {
	meta, err := toml.Decode(text, new(map[string]any))
	return err == nil && meta.IsDefined("sweep")
}

// ParseStudy reads a study. It gets each sweep's spec from load, which must
// apply the overrides that it is given: the sweep's own, and last the caller's.
// The quick version keeps only the ends of each list of numbers, and two seeds.
func ParseStudy(source, text string, overrides []string, quick bool, load func(base string, overrides []string) (Spec, error)) (Study, error) {
	var file struct {
		versioned
		Study
	}
	if err := decodeFile(source, text, &file, studyKeys); err != nil {
		return Study{}, err
	}
	st := file.Study
	if err := st.checkNames(); err != nil {
		return Study{}, fault.Inputf("%s: %w", source, err)
	}
	for i := range st.Sweeps {
		w := &st.Sweeps[i]
		if w.Base == "" {
			return Study{}, fault.Inputf("%s: sweep %s has no base\nName a preset or a spec file.", source, w.Name)
		}
		own := w.Set
		if quick {
			own = slices.Concat(own, st.Quick, w.Quick)
			w.Ratios, w.Values, w.Seeds = ends(w.Ratios), ends(w.Values), min(w.Seeds, quickSeeds)
		}
		var err error
		if w.Spec, err = load(w.Base, slices.Concat(own, overrides)); err == nil {
			_, err = w.Variants()
		}
		if err != nil {
			return Study{}, fault.Inputf("%s: sweep %s: %w", source, w.Name, err)
		}
	}
	return st, nil
}

// Check reports a mistake in the sweeps' names or specs. [Sweep.Variants] checks their numbers.
func (st Study) Check() error {
	if len(st.Sweeps) == 1 && st.Sweeps[0].Name == "" {
		return st.Sweeps[0].Spec.Check()
	}
	for _, w := range st.Sweeps {
		if err := w.Spec.Check(); err != nil {
			return fmt.Errorf("sweep %s: %w", w.Name, err)
		}
	}
	return st.checkNames()
}

func (st Study) checkNames() error {
	if len(st.Sweeps) == 0 {
		return fault.Inputf("the study has no sweep\n%s", studyKeys)
	}
	for i, w := range st.Sweeps {
		if !sweepName.MatchString(w.Name) || slices.ContainsFunc(st.Sweeps[:i], func(other Sweep) bool { return other.Name == w.Name }) {
			return fault.Inputf("sweep %d is named %q\nGive each a name of its own, in small letters, digits, dots and hyphens.", i+1, w.Name)
		}
	}
	return nil
}

func ends(values []float64) []float64 {
	if len(values) <= 2 {
		return values
	}
	return []float64{values[0], values[len(values)-1]}
}

// For returns the settings of the named model, given those of a variant.
func (w Sweep) For(name string, m Model) Model {
	m.Name, m.Effort = name, cmp.Or(m.Effort, 1)*cmp.Or(w.Efforts[name], 1)
	return m
}

// A Variant is a sweep's spec at one of its ratios and one of its values.
type Variant struct {
	Spec  Spec
	Value *float64 // of the varied key, if there is one
}

// Variants checks the sweep's numbers, and returns each combination of ratio and value.
func (w Sweep) Variants() ([]Variant, error) {
	if (w.Vary == "") != (len(w.Values) == 0) {
		return nil, fault.Inputf("vary and values go together: one names a key of the spec, and the other lists its values")
	}
	if err := within("seeds", w.Seeds, 0, maxSeeds); err != nil {
		return nil, fault.Input(err)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Efforts)) {
		if err := positive("efforts."+name, w.Efforts[name], maxMagnitude); err != nil {
			return nil, fault.Input(err)
		}
	}
	specs := []Spec{w.Spec}
	if len(w.Ratios) > 0 {
		specs = nil
	}
	for _, ratio := range w.Ratios {
		if err := positive("a ratio", ratio, 1); err != nil {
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
			changed, err := s.with(fmt.Sprintf("%s=%s", w.Vary, strconv.FormatFloat(value, 'f', -1, 64)))
			if err != nil {
				return nil, err
			}
			variants = append(variants, Variant{changed, &value})
		}
	}
	return variants, nil
}
