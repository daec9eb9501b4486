package pipelines

import "condp/internal/prose"

// A Tally counts environments or trajectories, and remembers the first few.
type Tally struct {
	Count int
	names []string
}

func (t *Tally) add(name string) {
	if t.Count++; len(t.names) < prose.MostNames {
		t.names = append(t.names, name)
	}
}

// String lists the first few names.
func (t Tally) String() string { return prose.Abridge(t.names, t.Count) }
