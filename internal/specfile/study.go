package specfile

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/BurntSushi/toml"

	"condp/schemas/fault"
	"condp/schemas/spec"
)

const (
	maxSeeds   = 1000
	quickSeeds = 2
	studyKeys  = "See 'condp spec paper' for the keys of a study."
)

var sweepName = regexp.MustCompile(`^[a-z][a-z0-9.-]{0,63}$`)

// Alone returns the study of one spec.
func Alone(s spec.Spec) spec.Study {
	return spec.Study{Sweeps: []spec.Sweep{{Spec: s, Discover: true}}}
}

// IsStudy reports whether a TOML text has sweeps.
func IsStudy(text string) bool {
	meta, err := toml.Decode(text, new(map[string]any))
	return err == nil && meta.IsDefined("sweep")
}

// ParseStudy reads a study. It gets each sweep's spec from load, which must
// apply the overrides that it is given: the sweep's own, and last the caller's.
// The quick version keeps only the ends of each list of numbers, and two seeds.
func ParseStudy(source, text string, overrides []string, quick bool, load func(base string, overrides []string) (spec.Spec, error)) (spec.Study, error) {
	var file struct {
		versioned
		spec.Study
	}
	if err := decodeFile(source, text, &file, studyKeys); err != nil {
		return spec.Study{}, err
	}
	st := file.Study
	if err := checkNames(st); err != nil {
		return spec.Study{}, fault.Inputf("%s: %w", source, err)
	}
	for i := range st.Sweeps {
		w := &st.Sweeps[i]
		if w.Base == "" {
			return spec.Study{}, fault.Inputf("%s: sweep %s has no base\nName a preset or a spec file.", source, w.Name)
		}
		own := w.Set
		if quick {
			own = slices.Concat(own, st.Quick, w.Quick)
			w.Ratios, w.Values, w.Seeds = ends(w.Ratios), ends(w.Values), min(w.Seeds, quickSeeds)
		}
		var err error
		if w.Spec, err = load(w.Base, slices.Concat(own, overrides)); err == nil {
			_, err = Variants(*w)
		}
		if err != nil {
			return spec.Study{}, fault.Inputf("%s: sweep %s: %w", source, w.Name, err)
		}
	}
	return st, nil
}

// CheckStudy reports a mistake in the sweeps' names or specs. [Variants] checks their numbers.
func CheckStudy(st spec.Study) error {
	if len(st.Sweeps) == 1 && st.Sweeps[0].Name == "" {
		return Check(st.Sweeps[0].Spec)
	}
	for _, w := range st.Sweeps {
		if err := Check(w.Spec); err != nil {
			return fmt.Errorf("sweep %s: %w", w.Name, err)
		}
	}
	return checkNames(st)
}

func checkNames(st spec.Study) error {
	if len(st.Sweeps) == 0 {
		return fault.Inputf("the study has no sweep\n%s", studyKeys)
	}
	for i, w := range st.Sweeps {
		if !sweepName.MatchString(w.Name) || slices.ContainsFunc(st.Sweeps[:i], func(other spec.Sweep) bool { return other.Name == w.Name }) {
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
