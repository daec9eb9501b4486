// Package setting reads values from TOML and from --set, and checks their ranges.
package setting

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"condp/schemas/fault"
)

// Override applies settings of the form key=value. A mistake in one gets the advice.
func Override(into any, overrides []string, advice string) error {
	for _, setting := range overrides {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return fault.Inputf("--set %s has no value\nWrite it as key=value, such as model.effort=2.", setting)
		}
		// A shell eats quotes, so what is no TOML value is taken for a string.
		if _, err := toml.Decode("value = "+value, new(map[string]any)); err != nil {
			value = strconv.Quote(value)
		}
		if err := Decode(key+" = "+value, into); err != nil {
			return fault.Inputf("--set %s: %w\n%s", setting, err, advice)
		}
	}
	return nil
}

// Decode reads TOML, and refuses a key that it has no place for.
func Decode(text string, into any) error {
	meta, err := toml.Decode(text, into)
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "toml: "))
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return fmt.Errorf("unknown key %s", unknown[0])
	}
	return nil
}

// MaxMagnitude bounds a number that has no natural limit.
const MaxMagnitude = 1e12

// Within refuses a value outside [low, high].
func Within[T int | float64](key string, value, low, high T) error {
	if low <= value && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be from %v to %v", key, value, low, high)
}

// Positive refuses a value outside (0, high].
func Positive(key string, value, high float64) error {
	if 0 < value && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be above 0 and at most %v", key, value, high)
}

// Share refuses a value outside [0, 1).
func Share(key string, value float64) error {
	if 0 <= value && value < 1 {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be at least 0 and below 1", key, value)
}
