package pipelines

import (
	"context"
	"embed"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"condp/internal/specfile"
	"condp/internal/store"
	"condp/schemas/fault"
	"condp/schemas/spec"
)

//go:embed presets/*.toml
var presets embed.FS

// Presets returns the names of the specs that are built in, sorted.
func Presets() []string {
	paths, _ := fs.Glob(presets, "presets/*.toml") // only a malformed pattern fails
	for i, file := range paths {
		paths[i] = strings.TrimSuffix(path.Base(file), ".toml")
	}
	return paths
}

// Preset returns a built-in spec as commented TOML.
func Preset(name string) (string, error) {
	text, err := presets.ReadFile("presets/" + name + ".toml")
	if err != nil {
		return "", fault.Inputf("there is no preset %q\nChoose one of %s. The name of a spec file ends in .toml. For your own data, use 'condp fit'.",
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
	if specfile.IsStudy(text) {
		return spec.Spec{}, fault.Inputf("%s is a study of many specs, and here one spec is needed\nOnly 'condp run' takes a study.", source)
	}
	return specfile.Parse(source, text, overrides)
}

// LoadStudy is like [LoadSpec], and reads a study as well as a lone spec. The
// overrides apply to every sweep. Quick asks for a study's small version.
func LoadStudy(ctx context.Context, source string, overrides []string, quick bool) (spec.Study, error) {
	text, err := specText(ctx, source)
	switch {
	case err != nil:
		return spec.Study{}, err
	case specfile.IsStudy(text):
		return specfile.ParseStudy(source, text, overrides, quick, func(base string, overrides []string) (spec.Spec, error) {
			return LoadSpec(ctx, beside(source, base), overrides)
		})
	case quick:
		return spec.Study{}, fault.Inputf("--quick is for a study, and %s is one spec\nUse --set model.effort=0.1 for a short training.", source)
	}
	s, err := specfile.Parse(source, text, overrides)
	return specfile.Alone(s), err
}

// beside returns the source of a sweep's base. A relative path starts from the study's folder.
func beside(study, base string) string {
	if !isFile(base) || filepath.IsAbs(base) || store.IsRemote(base) {
		return base
	}
	if scheme, rest, remote := strings.Cut(study, "://"); remote {
		return scheme + "://" + path.Join(path.Dir(rest), base)
	}
	return filepath.Join(filepath.Dir(study), base)
}

func isFile(source string) bool { return strings.HasSuffix(strings.ToLower(source), ".toml") }

func specText(ctx context.Context, source string) (string, error) {
	if !isFile(source) {
		return Preset(source)
	}
	if err := store.Check(source); err != nil {
		return "", err
	}
	text, err := store.Read(ctx, source)
	return string(text), fault.Input(err)
}
