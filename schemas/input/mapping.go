package input

import (
	"fmt"
	"strconv"
	"strings"
)

// Mapping says which column plays which role. Flags give a partial one, whose
// zero value asks for the defaults; [Source.Mapping] gives the resolved one,
// which a run remembers and applies to new files.
//
// Names match in any letter case, and after Rename has been applied.
type Mapping struct {
	// Env names the environment column. By default it is "env", and without
	// such a column each file is one environment.
	Env string `json:"env,omitempty"`
	// Traj names the trajectory column. By default it is "traj", and without
	// such a column each environment has one trajectory, "0".
	Traj string `json:"traj,omitempty"`
	// Time names the time column. By default it is "time".
	Time string `json:"time,omitempty"`
	// States names the channels, in order. By default they are all the other
	// numeric columns.
	States []string `json:"states,omitempty"`
	// Rename maps a name in the files to the name used everywhere else.
	Rename map[string]string `json:"rename,omitempty"`
	// Grid is set when the state is a field.
	Grid Grid `json:"grid,omitzero"`
	// Resolved marks a mapping that came from [Source.Mapping]. Its channels
	// are fixed: one that new files lack is missing rather than an error.
	Resolved bool `json:"resolved,omitempty"`
}

// Grid is the shape of a periodic field: channels, x and y. The zero Grid
// means that the state is no field.
type Grid [3]int

// GridKey is the key of the Parquet or Arrow file metadata whose value, a
// [Grid.String], stands in for [Mapping.Grid].
const GridKey = "condp.grid"

// ParseGrid reads a grid written as "2x32x32". Its error is an [*Error].
func ParseGrid(text string) (Grid, error) {
	var g Grid
	parts := strings.Split(strings.NewReplacer("X", "x", "×", "x").Replace(text), "x")
	for i, part := range parts {
		n, err := strconv.Atoi(strings.TrimSpace(part))
		if len(parts) != len(g) || err != nil || n < 1 {
			return Grid{}, &Error{
				Problem: fmt.Sprintf("%s is not a grid", quote(text)),
				Advice:  "Write --grid as channels, x and y, such as 2x32x32.",
			}
		}
		g[i] = n
	}
	if err := g.check(); err != nil {
		return Grid{}, err
	}
	return g, nil
}

// String writes the grid as [ParseGrid] reads it.
func (g Grid) String() string { return fmt.Sprintf("%dx%dx%d", g[0], g[1], g[2]) }

// IsField reports whether the grid is set.
func (g Grid) IsField() bool { return g != Grid{} }

// Points returns how many values one channel has at one time: 1 unless the
// state is a field.
func (g Grid) Points() int {
	if !g.IsField() {
		return 1
	}
	return g[1] * g[2]
}

func (g Grid) check() error {
	if g.IsField() && (min(g[0], g[1], g[2]) < 1 || g[0] > MaxChannels || max(g[1], g[2]) > MaxGridSide) {
		return &Error{
			Problem: fmt.Sprintf("the grid %s is out of range: a field has 1 to %d channels, and sides of 1 to %d points", g, MaxChannels, MaxGridSide),
			Advice:  "Write --grid as channels, x and y; average a finer field down first.",
		}
	}
	return nil
}
