// Package input reads users' recordings: CSV, TSV, Parquet, Arrow IPC and
// NumPy .npz. [Open] decides what each column means, and [Source.Each] streams
// the rows. Every mistake in a file is reported as an [*Error].
package input

import (
	"context"
	"errors"
)

// Row is the state of one trajectory at one time.
type Row struct {
	Env, Traj string
	Time      float64
	// Values has [Grid.Points] values for each channel; a field is flattened
	// channel, x, y. NaN is missing, and all of a row may be. The slice is
	// reused for the next row.
	Values []float64
}

// Role says what was made of a column.
type Role struct {
	Column string // as the file spells it
	Name   string // after renaming
	Role   string // "env", "traj", "time", "state" or "unused"
	Reason string // why a column is unused
}

// Layout is the arrangement of an .npz file.
type Layout struct {
	// Shape is that of X: env, traj, time, and then state or channel, x, y.
	Shape []int `json:"shape"`
	// Times is t, in the file's order.
	Times []float64 `json:"times"`
}

// Hash identifies the content of a file.
type Hash struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"` // hexadecimal
}

// Source is a set of files whose columns have been given their roles. It holds
// no file open. The slices that its methods return must not be changed.
type Source struct {
	mapping Mapping
	roles   []Role
	notices []string
	layout  *Layout
	hashes  []Hash
}

// Open surveys the files and folders at paths, and resolves m against them.
// A mapping that is already resolved keeps its channels and their order.
func Open(ctx context.Context, paths []string, m Mapping, open Opener) (*Source, error) {
	return nil, errors.ErrUnsupported
}

// Mapping returns the resolved mapping, for a run to remember.
func (s *Source) Mapping() Mapping { return s.mapping }

// Channels returns the names of the channels, in the order of [Row.Values].
func (s *Source) Channels() []string { return s.mapping.States }

// Roles returns the role of each column, in the files' order.
func (s *Source) Roles() []Role { return s.roles }

// Notices returns what the user should be told about how the files were read,
// one line each.
func (s *Source) Notices() []string { return s.notices }

// Layout returns the arrangement of the input if that is a single .npz file,
// and nil otherwise.
func (s *Source) Layout() *Layout { return s.layout }

// Hashes returns the hash of each file, a folder's parts included.
func (s *Source) Hashes() []Hash { return s.hashes }

// Each validates every row and passes it to yield, in the files' order. It
// stops at the first error, and returns one from yield or ctx as it is. It may
// be called more than once.
func (s *Source) Each(ctx context.Context, yield func(Row) error) error {
	return errors.ErrUnsupported
}
