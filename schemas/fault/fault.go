// Package fault tells the user's mistakes from other failures, and carries
// both kinds across a runner, which keeps only an error's text.
package fault

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }
func (mistake) Mistake()        {}

// Input marks err as the user's mistake, which trying again will not mend.
// Input(nil) is nil.
func Input(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// Inputf formats an error and marks it as [Input] does.
func Inputf(format string, args ...any) error { return Input(fmt.Errorf(format, args...)) }

// IsInput reports whether err is the user's mistake: [Input] has marked it, or its type has a method Mistake.
func IsInput(err error) bool { return errors.As(err, new(interface{ Mistake() })) }

// The message is repeated in hexadecimal, as runners indent, quote and wrap text.
var seal = regexp.MustCompile(`\[condp (input|failure) ((?:[0-9a-f]{2})*)\]`)

// Seal returns an error from whose text alone [Unseal] recovers err's message
// and kind. Seal(nil) is nil.
func Seal(err error) error {
	if err == nil {
		return nil
	}
	kind := "failure"
	if IsInput(err) {
		kind = "input"
	}
	return fmt.Errorf("%w [condp %s %x]", err, kind, err.Error())
}

// Unseal returns the error that is sealed in err's text, without what a runner
// has added to it. If there is none, it returns nil.
func Unseal(err error) error {
	if err == nil {
		return nil
	}
	match := seal.FindStringSubmatch(err.Error())
	if match == nil {
		return nil
	}
	message, _ := hex.DecodeString(match[2]) // the pattern admits only pairs of digits
	if match[1] == "input" {
		return Inputf("%s", message)
	}
	return errors.New(string(message))
}
