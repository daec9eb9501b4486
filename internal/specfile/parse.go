// Package specfile reads specs and studies from TOML, checks them, and spells out the variants of a sweep.
package specfile

import (
	"github.com/BurntSushi/toml"

	"condp/internal/setting"
	"condp/internal/version"
	"condp/schemas/fault"
	"condp/schemas/spec"
)

const specKeys = "See 'condp spec lv' for the keys of a spec."

// Parse reads a spec, applies overrides of the form key=value, and checks every
// value's range. Errors call the text by source.
func Parse(source, text string, overrides []string) (spec.Spec, error) {
	file := struct {
		versioned
		spec.Spec
	}{Spec: spec.Default()}
	if err := decodeFile(source, text, &file, specKeys); err != nil {
		return spec.Spec{}, err
	}
	s := file.Spec
	if err := setting.Override(&s, overrides, specKeys); err != nil {
		return spec.Spec{}, err
	}
	if s.System == "" && s.Equations != "" {
		s.System = "own"
	}
	if err := Check(s); err != nil {
		return spec.Spec{}, fault.Inputf("%s: %w", source, err)
	}
	return s, nil
}

// versioned holds the key that a file has besides those of its spec or study.
type versioned struct {
	Format int `toml:"format"` // none means 1
}

// decodeFile is like decode, but first refuses a newer format, whose keys would only seem unknown.
func decodeFile(source, text string, into any, advice string) error {
	var file versioned
	if _, err := toml.Decode(text, &file); err == nil {
		if err := version.Check(file.Format, version.Spec); err != nil {
			return fault.Inputf("%s %w", source, err)
		}
	}
	if err := setting.Decode(text, into); err != nil {
		return fault.Inputf("%s: %w\n%s", source, err, advice)
	}
	return nil
}
