// Package version numbers the stored formats, and refuses those of a later condp.
// docs/architecture.md says when a number must rise.
package version

import (
	"fmt"
	"strconv"
)

// The newest version of each format, which is the one that is written.
const (
	Manifest   = 1
	Checkpoint = 2
	Table      = 1 // every Parquet and Arrow file
	Spec       = 1 // specs and studies
)

// Key names the version in the metadata of a Parquet or Arrow file.
const Key = "condp.format"

// Check refuses a version above the newest. Its error reads on from a file's name.
func Check(found, newest int) error {
	if found > newest {
		return fmt.Errorf("has format %d, and this condp reads up to %d\nUse a newer condp.", found, newest) //nolint:revive,staticcheck // The advice is a sentence.
	}
	return nil
}

// CheckTable is like [Check], for the value of [Key]. A file without one, such as a user's own, passes.
func CheckTable(value string, present bool) error {
	if !present {
		return nil
	}
	found, err := strconv.Atoi(value)
	if err != nil {
		return fmt.Errorf("is damaged: its %s is %.20q", Key, value)
	}
	return Check(found, Table)
}
