package monitor

import (
	"fmt"
	"math"
	"strings"

	"condp/internal/prose"
	"condp/internal/stats"
	"condp/schemas/table"
)

// The statuses of an environment.
const (
	OK      = "ok"
	Shifted = "shifted"
	Stale   = "stale"
	New     = "new"
)

// A Clock tells how far an update has taken the fleet, by the environments that got later values.
// It goes by their medians, which one mistyped date cannot move.
type Clock struct {
	Lasts    []float64 // the last time of each
	Advances []float64 // how far that has moved, for those that had one
}

// Merge adds other environments.
func (c *Clock) Merge(other Clock) {
	c.Lasts, c.Advances = append(c.Lasts, other.Lasts...), append(c.Advances, other.Advances...)
}

// A Reading is a clock's. Each is NaN if no environment tells of it.
type Reading struct {
	Now     float64 // which is NaN too if each recording counts time from its own start
	Advance float64
}

// Read returns the time that the fleet has reached, if its environments share a clock, and how far it has come.
func (c Clock) Read(shared bool) Reading {
	r := Reading{math.NaN(), stats.Median(c.Advances)}
	if shared {
		r.Now = stats.Median(c.Lasts)
	}
	return r
}

// Judge adds this update's share to an environment's silence, unless it was heard from, and finds whether that has outlasted its patience.
func (r Reading) Judge(h *table.Health, heard bool, patience float64) {
	switch {
	case h.LastTime == nil:
	case !math.IsNaN(r.Now):
		h.Silence = max(h.Silence, r.Now-*h.LastTime)
	case !heard && !math.IsNaN(r.Advance):
		h.Silence += r.Advance
	}
	if h.Status == OK && h.Silence > patience {
		h.Status = Stale
	}
}

// A Census sums up a table of health.
type Census struct {
	OK, Shifted, Stale, New  prose.Tally
	Late                     prose.Tally // those with unused values
	Values, Checked, Outside int64
	Unused                   int64
	// Judged counts the environments that had a forecast, and Missed sums the share of each one's values that lay outside it.
	Judged int
	Missed float64
}

// Add counts one environment.
func (c *Census) Add(h table.Health) {
	if tally := map[string]*prose.Tally{OK: &c.OK, Shifted: &c.Shifted, Stale: &c.Stale, New: &c.New}[h.Status]; tally != nil {
		tally.Add(h.Env)
	}
	if h.Unused > 0 {
		c.Late.Add(h.Env)
	}
	if h.Checked > 0 {
		c.Judged, c.Missed = c.Judged+1, c.Missed+float64(h.Outside)/float64(h.Checked)
	}
	c.Values, c.Checked, c.Outside, c.Unused = c.Values+h.Values, c.Checked+h.Checked, c.Outside+h.Outside, c.Unused+h.Unused
}

// Environments returns how many there are.
func (c Census) Environments() int { return c.OK.Count + c.Shifted.Count + c.Stale.Count + c.New.Count }

// Degraded reports whether the whole fleet's errors have grown: by half or so, which takes the share that a 95% band
// misses to a fifth, and by more than chance would. Each environment counts alike.
func (c Census) Degraded() bool {
	const nominal, tooMany, deviations = 0.05, 0.2, 5
	share := c.Missed / float64(c.Judged)
	return share > tooMany && share > nominal+deviations*math.Sqrt(nominal*(1-nominal)/float64(c.Checked))
}

// Grade is good, mixed or poor.
func (c Census) Grade() string {
	switch {
	case c.Degraded():
		return "poor"
	case c.Shifted.Count+c.Stale.Count > 0:
		return "mixed"
	}
	return "good"
}

// Headline says in a sentence how the fleet stands.
func (c Census) Headline() string {
	parts := []string{}
	for _, kind := range []struct {
		status string
		count  int
	}{{Shifted, c.Shifted.Count}, {Stale, c.Stale.Count}, {New, c.New.Count}, {OK, c.OK.Count}} {
		if kind.count > 0 {
			parts = append(parts, prose.Whole(kind.count)+" "+kind.status)
		}
	}
	need := "none needs"
	switch alarms := c.Shifted.Count + c.Stale.Count; {
	case alarms == 1:
		need = "1 needs"
	case alarms > 1:
		need = prose.Whole(alarms) + " need"
	}
	return fmt.Sprintf("Of %s, %s a look: %s.", prose.Count(c.Environments(), "environment"), need, strings.Join(parts, ", "))
}

// Advice says to fit again, or is empty.
func (c Census) Advice() string {
	if !c.Degraded() {
		return ""
	}
	return fmt.Sprintf("The whole fleet’s errors have grown: %s of its values lie outside their 95%% bands. "+
		"Unless a passing cause such as a holiday explains that, fit again with ‘condp fit’.", prose.Percent(c.Missed/float64(c.Judged)))
}
