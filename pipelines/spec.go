package pipelines

import (
	"context"
	"embed"
	"io/fs"
	"strings"

	"condp/schemas/fault"
	"condp/schemas/spec"
	"condp/schemas/store"
)

//go:embed presets/*.toml
var presets embed.FS

// Presets returns the names of the specs that are built in, sorted.
func Presets() []string {
	paths, _ := fs.Glob(presets, "presets/*.toml") // only a malformed pattern fails
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(strings.TrimPrefix(path, "presets/"), ".toml")
	}
	return paths
}

// Preset returns a built-in spec as commented TOML.
func Preset(name string) (string, error) {
	text, err := presets.ReadFile("presets/" + name + ".toml")
	if err != nil {
		return "", fault.Inputf("there is no preset %q\nChoose one of %s. The name of a spec file ends in .toml.",
			name, strings.Join(Presets(), ", "))
	}
	return string(text), nil
}

// LoadSpec reads a preset, or a file if source ends in .toml, and applies
// overrides of the form key=value.
func LoadSpec(ctx context.Context, source string, overrides []string) (spec.Spec, error) {
	text, err := specText(ctx, source)
	if err != nil {
		return spec.Spec{}, err
	}
	return spec.Parse(source, text, overrides)
}

func specText(ctx context.Context, source string) (string, error) {
	if !strings.HasSuffix(strings.ToLower(source), ".toml") {
		return Preset(source)
	}
	if err := store.Check(source); err != nil {
		return "", err
	}
	text, err := store.Read(ctx, source)
	return string(text), fault.Input(err)
}
