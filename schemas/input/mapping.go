// Package input says how a user's files are to be read: which column plays which
// role, and how times count. The files may be CSV, TSV, xlsx, Parquet, Arrow IPC or NumPy .npz.
package input

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"condp/internal/calendar"
)

// Mapping says which column plays which role. Flags give a partial one, whose
// zero value asks for the defaults; reading the files resolves it into the one
// that a run remembers and applies to new files.
//
// Names match in any letter case, and after Rename has been applied.
type Mapping struct {
	// Env names the environment column. By default it is "env", and without
	// such a column each file is one environment.
	// It may list several, as in "site,pump", whose values are then joined by slashes.
	Env string `json:"env,omitempty"`
	// Keys has those columns once resolved, or is nil if there is one.
	Keys []string `json:"keys,omitempty"`
	// Traj names the trajectory column. By default it is "traj", and without
	// such a column each environment has one trajectory, "0".
	Traj string `json:"traj,omitempty"`
	// Time names the time column. By default it is "time".
	Time string `json:"time,omitempty"`
	// Clock names a column of times of day, to be added to the dates in Time.
	Clock string `json:"clock,omitempty"`
	// Calendar says how dates and clock times count.
	Calendar Calendar `json:"calendar,omitzero"`
	// Start is the time or date at which trajectories start, or [StartFirst]. By default that is for Settled to say.
	Start string `json:"start,omitempty"`
	// States names the channels, in order. By default they are all the other
	// numeric columns.
	States []string `json:"states,omitempty"`
	// Channel and Value name the columns of the long form, which has a row for
	// each measurement. States then chooses among the names in Channel.
	Channel string `json:"channel,omitempty"`
	Value   string `json:"value,omitempty"`
	// Layout is empty, "nonmem" for event records, or [LayoutColumns]. With the last, Value names the
	// channel, and until the mapping is resolved States chooses the columns. After that, Wells does.
	Layout string   `json:"layout,omitempty"`
	Wells  []string `json:"-"`
	// Pooled is true once resolved if event records that differ in DVID or CMT measure one channel.
	Pooled bool `json:"pooled,omitempty"`
	// Dose names the column of impulses.
	Dose string `json:"dose,omitempty"`
	// Inputs names the columns of known forcings.
	Inputs []string `json:"inputs,omitempty"`
	// Covariates names the columns that are constant in an environment.
	Covariates []string `json:"covariates,omitempty"`
	// Levels has each covariate's categories once resolved, or nil for a number.
	Levels [][]string `json:"levels,omitempty"`
	// Log names the channels that are modelled on a log scale.
	Log []string `json:"log,omitempty"`
	// Rename maps a name in the files to the name used everywhere else.
	Rename map[string]string `json:"rename,omitempty"`
	// Units has what the files' row of units said, once resolved.
	Units Units `json:"units,omitzero"`
	// Grid is set when the state is a field.
	Grid Grid `json:"grid,omitzero"`
	// Spacing is the distance between its points, along x and y. Zero means 1.
	Spacing [2]float64 `json:"spacing,omitzero"`
	// Boundary is auto, periodic, walls or fixed. A fit takes none for auto, and a run that has none is periodic.
	Boundary string `json:"boundary,omitempty"`
	// Sheet names a workbook's sheet, and Encoding that of a text file with no
	// byte-order mark. They belong to the files in hand, so no run remembers them.
	Sheet    string `json:"-"`
	Encoding string `json:"-"`
	// Settled has what a fit chose for itself. The reader only passes it on.
	Settled Settled `json:"settled,omitzero"`
	// Resolved marks a mapping that has been resolved against some files. Its channels
	// are fixed: one that new files lack is missing rather than an error.
	Resolved bool `json:"resolved,omitempty"`
}

// StartFirst starts each trajectory at its earliest row.
const StartFirst = "first"

// NoDates is the [Calendar.Order] of numbers that only look like dates.
const NoDates = "none"

// LayoutColumns is the [Mapping.Layout] in which each column is an environment.
const LayoutColumns = "columns"

// Settled is how a fit chose to show its data to the model. Its zero value is the way of the first release.
type Settled struct {
	// Start is the time at which trajectories start, or nil if each does at its earliest row.
	Start *float64 `json:"start,omitempty"`
	// Natural is true if the model sees the channels in Log as they are, so that doses add to them.
	Natural bool `json:"natural,omitempty"`
}

// Calendar says how dates and clock times count. The zero Calendar
// is that of times that were numbers all along.
type Calendar struct {
	// Unit is what times count: ms, s, min, h, d, w or y.
	Unit string `json:"unit,omitempty"`
	// Order, such as "dmy", settles a date that could be read in several ways. "ym", "yq" and "yw" say that
	// a number such as 201804 is a month, a quarter or a week, and [NoDates] that it is just a number.
	Order string `json:"order,omitempty"`
	// Origin is time 0, if the times are dates: the earliest that the run was fitted to.
	Origin *time.Time `json:"origin,omitempty"`
	// Zone, such as "Europe/Berlin" or "+05:30", is that of the clocks where the data were measured. By default it is what the files show, or else UTC.
	Zone string `json:"zone,omitempty"`
	// ZoneFound is true if it was the files that showed the zone.
	ZoneFound bool `json:"zone_found,omitempty"`
	// Step is the usual one between a trajectory's times, if they have one, and Dates is true if each time stands for a whole day or more. A fit finds both.
	Step  calendar.Step `json:"step,omitzero"`
	Dates bool          `json:"dates,omitempty"`
}

// Units holds what a row of units said of the columns that are used. A blank is unknown.
type Units struct {
	Time    string   `json:"time,omitempty"`
	States  []string `json:"states,omitempty"`  // by channel
	Drivers []string `json:"drivers,omitempty"` // of any dose, then the inputs, and then the covariates
}

// IndicatorNames names the covariates with each category spelt out, as in "weight" and "sex=f".
func (m Mapping) IndicatorNames() []string {
	var names []string
	for i, name := range m.Covariates {
		if m.Levels[i] == nil {
			names = append(names, name)
		}
		for _, level := range m.Levels[i] {
			names = append(names, name+"="+level)
		}
	}
	return names
}

// Logged tells of each channel whether it is in Log. It is nil if none is.
func (m Mapping) Logged() []bool {
	if len(m.Log) == 0 {
		return nil
	}
	logged := lo.Map(m.States, func(name string, _ int) bool { return slices.Contains(m.Log, name) })
	return logged
}
