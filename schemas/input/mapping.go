package input

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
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
	// Layout is empty, or [LayoutColumns]. Value then names the channel, and until the
	// mapping is resolved States chooses the columns. After that, Wells does.
	Layout string   `json:"layout,omitempty"`
	Wells  []string `json:"-"`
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
	// Sheet names a workbook's sheet, and Encoding that of a text file with no
	// byte-order mark. They belong to the files in hand, so no run remembers them.
	Sheet    string `json:"-"`
	Encoding string `json:"-"`
	// Settled has what a fit chose for itself. The reader only passes it on.
	Settled Settled `json:"settled,omitzero"`
	// Resolved marks a mapping that came from [Source.Mapping]. Its channels
	// are fixed: one that new files lack is missing rather than an error.
	Resolved bool `json:"resolved,omitempty"`
}

// StartFirst starts each trajectory at its earliest row.
const StartFirst = "first"

// Settled is how a fit chose to show its data to the model. Its zero value is the way of the first release.
type Settled struct {
	// Start is the time at which trajectories start, or nil if each does at its earliest row.
	Start *float64 `json:"start,omitempty"`
	// Natural is true if the model sees the channels in Log as they are, so that doses add to them.
	Natural bool `json:"natural,omitempty"`
}

func (m Mapping) check() error {
	switch {
	case m.Layout != "" && m.Layout != LayoutColumns:
		return &Error{Problem: fmt.Sprintf("--layout is %s", quote(m.Layout)), Advice: "Use columns if each column is an environment, or else leave it out."}
	case m.Layout != "" && (m.Channel != "" || m.Grid.IsField() || m.Env != "" && !m.Resolved):
		return &Error{Problem: "with --layout columns, each column is an environment with one channel", Advice: "Leave out --env, --channel and --grid, and name the channel with --value."}
	case m.Layout != "" && m.Resolved && (len(m.States) == 0 || len(m.States) > 1 && m.Value == ""):
		return &Error{Problem: fmt.Sprintf("the columns hold one channel, and the run has %s", listNames(m.States)), Advice: "Say which with --value."}
	case m.Layout == "" && (m.Channel == "") != (m.Value == ""):
		return &Error{Problem: "--channel and --value go together", Advice: "Name the column that says what was measured with --channel, and that of the numbers with --value."}
	case m.Channel != "" && m.Grid.IsField():
		return &Error{Problem: "a field cannot be read from the long form", Advice: "Leave out --grid, or --channel and --value."}
	case slices.Contains(slices.Concat(m.Inputs, m.Covariates), ""):
		return &Error{Problem: "--input or --covariate has an empty name", Advice: "Separate the names by single commas."}
	case max(len(m.Inputs), len(m.Covariates)) > MaxChannels:
		return &Error{Problem: fmt.Sprintf("there are more than %d inputs or covariates, which is the limit", MaxChannels), Advice: "Name fewer."}
	case m.Resolved && len(m.Levels) != len(m.Covariates):
		return &Error{Problem: "the run's covariates do not match their categories", Advice: "Restore its manifest, or fit it again."}
	}
	if _, err := htmlindex.Get(m.Encoding); err != nil && m.Encoding != "" {
		return &Error{Problem: fmt.Sprintf("--encoding is %s", quote(m.Encoding)), Advice: "Use a name such as windows-1252, macintosh or shift_jis."}
	}
	return cmp.Or(m.Calendar.check(), m.Grid.check())
}

// Driven reports whether there are doses, inputs or covariates.
func (m Mapping) Driven() bool { return m.Dose != "" || len(m.Inputs)+len(m.Covariates) > 0 }

// Split takes a [Row.Drivers] apart. The dose is NaN if there is none.
func (m Mapping) Split(drivers []float64) (dose float64, inputs, covariates []float64) {
	if dose = math.NaN(); m.Dose != "" {
		dose, drivers = drivers[0], drivers[1:]
	}
	return dose, drivers[:len(m.Inputs)], drivers[len(m.Inputs):]
}

// Indicators returns covariates with each category spelt out, as a 0 or 1 for each level.
func (m Mapping) Indicators(covariates []float64) []float64 {
	var all []float64
	for i, v := range covariates {
		if m.Levels[i] == nil {
			all = append(all, v)
			continue
		}
		all = append(all, make([]float64, len(m.Levels[i]))...)
		all[len(all)-len(m.Levels[i])+int(v)] = 1
	}
	return all
}

// IndicatorNames names what Indicators returns, as in "weight" and "sex=f".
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

// CovariateText spells a value of the i-th covariate.
func (m Mapping) CovariateText(i int, v float64) string {
	if m.Levels[i] != nil {
		return m.Levels[i][int(v)]
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Logged tells of each channel whether it is in Log. It is nil if none is.
func (m Mapping) Logged() []bool {
	if len(m.Log) == 0 {
		return nil
	}
	logged := make([]bool, len(m.States))
	for c, name := range m.States {
		logged[c] = slices.Contains(m.Log, name)
	}
	return logged
}

// Logarithms is like Logged, for the channels whose logarithms a model sees.
func (m Mapping) Logarithms() []bool {
	if m.Settled.Natural {
		return nil
	}
	return m.Logged()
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
