package spec

import (
	"github.com/BurntSushi/toml"

	"condp/internal/version"
	"condp/schemas/fault"
)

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
	if err := decode(text, into); err != nil {
		return fault.Inputf("%s: %w\n%s", source, err, advice)
	}
	return nil
}
