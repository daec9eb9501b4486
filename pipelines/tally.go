package pipelines

import "condp/internal/prose"

// A Tally counts environments or trajectories, and remembers the first few.
type Tally struct {
	Count int
	names []string
}

func tallyOf(t prose.Tally) Tally { return Tally{t.Count, t.Names} }

// String lists the first few names.
func (t Tally) String() string { return prose.Abridge(t.names, t.Count) }
