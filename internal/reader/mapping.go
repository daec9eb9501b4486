package reader

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"condp/schemas/input"

	"golang.org/x/text/encoding/htmlindex"
)

func checkMapping(m input.Mapping) error {
	switch {
	case m.Layout != "" && m.Layout != input.LayoutColumns && !IsRecords(m):
		return &Error{Problem: fmt.Sprintf("--layout is %s", Quote(m.Layout)), Advice: "Use columns if each column is an environment, nonmem for event records, or else leave it out."}
	case IsRecords(m) && m.Grid.IsField():
		return &Error{Problem: "event records cannot hold a field", Advice: "Leave out --grid or --layout."}
	case m.Layout == input.LayoutColumns && (m.Channel != "" || m.Grid.IsField() || m.Env != "" && !m.Resolved):
		return &Error{Problem: "with --layout columns, each column is an environment with one channel", Advice: "Leave out --env, --channel and --grid, and name the channel with --value."}
	case m.Layout == input.LayoutColumns && m.Resolved && (len(m.States) == 0 || len(m.States) > 1 && m.Value == ""):
		return &Error{Problem: fmt.Sprintf("the columns hold one channel, and the run has %s", listNames(m.States)), Advice: "Say which with --value."}
	case m.Layout == "" && (m.Channel == "") != (m.Value == ""):
		return &Error{Problem: "--channel and --value go together", Advice: "Name the column that says what was measured with --channel, and that of the numbers with --value."}
	case m.Channel != "" && m.Grid.IsField():
		return &Error{Problem: "a field cannot be read from the long form", Advice: "Leave out --grid, or --channel and --value."}
	case slices.Contains(slices.Concat(m.Inputs, m.Covariates), ""):
		return &Error{Problem: "--input or --covariate has an empty name", Advice: "Separate the names by single commas."}
	case max(len(m.Inputs), len(m.Covariates)) > MaxChannels:
		return &Error{Problem: fmt.Sprintf("there are more than %d inputs or covariates, which is the limit", MaxChannels), Advice: "Name fewer."}
	case m.Spacing != [2]float64{} && (!isSpacing(m.Spacing[0]) || !isSpacing(m.Spacing[1])):
		return &Error{Problem: fmt.Sprintf("the spacing is %v", m.Spacing), Advice: spacingAdvice}
	case !slices.Contains([]string{"", "auto", "periodic", "walls", "fixed"}, m.Boundary):
		return &Error{Problem: fmt.Sprintf("--boundary is %s", Quote(m.Boundary)), Advice: "Choose from auto, periodic, walls and fixed."}
	case m.Resolved && len(m.Levels) != len(m.Covariates):
		return &Error{Problem: "the run's covariates do not match their categories", Advice: "Restore its manifest, or fit it again."}
	}
	if _, err := htmlindex.Get(m.Encoding); err != nil && m.Encoding != "" {
		return &Error{Problem: fmt.Sprintf("--encoding is %s", Quote(m.Encoding)), Advice: "Use a name such as windows-1252, macintosh or shift_jis."}
	}
	return cmp.Or(checkCalendar(m.Calendar), checkGrid(m.Grid))
}

// Driven reports whether there are doses, inputs or covariates.
func Driven(m input.Mapping) bool { return m.Dose != "" || len(m.Inputs)+len(m.Covariates) > 0 }

// SplitDrivers takes a [Row.Drivers] apart. The dose is NaN if there is none.
func SplitDrivers(m input.Mapping, drivers []float64) (dose float64, inputs, covariates []float64) {
	dose = math.NaN()
	if m.Dose != "" {
		dose, drivers = drivers[0], drivers[1:]
	}
	return dose, drivers[:len(m.Inputs)], drivers[len(m.Inputs):]
}

// Indicators returns covariates with each category spelt out, as a 0 or 1 for each level.
func Indicators(m input.Mapping, covariates []float64) []float64 {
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

// CovariateText spells a value of the i-th covariate.
func CovariateText(m input.Mapping, i int, v float64) string {
	if m.Levels[i] != nil {
		return m.Levels[i][int(v)]
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Logarithms is like [input.Mapping.Logged], for the channels whose logarithms a model sees.
func Logarithms(m input.Mapping) []bool {
	if m.Settled.Natural {
		return nil
	}
	return m.Logged()
}

// GridKey is the key of the Parquet or Arrow file metadata whose value, a
// [input.Grid.String], stands in for [input.Mapping.Grid].
const GridKey = "condp.grid"

// ParseGrid reads a grid written as "2x32x32", or a line as "1x512". Its error is an [*Error].
func ParseGrid(text string) (input.Grid, error) {
	g := input.Grid{2: 1}
	parts := strings.Split(strings.NewReplacer("X", "x", "×", "x").Replace(text), "x")
	for i, part := range parts {
		n, err := strconv.Atoi(strings.TrimSpace(part))
		if len(parts) < 2 || len(parts) > len(g) || err != nil || n < 1 {
			return input.Grid{}, &Error{
				Problem: fmt.Sprintf("%s is not a grid", Quote(text)),
				Advice:  "Write --grid as channels, x and y, such as 2x32x32, or for a line as channels and points, such as 1x512.",
			}
		}
		g[i] = n
	}
	if err := checkGrid(g); err != nil {
		return input.Grid{}, err
	}
	return g, nil
}

// ParseSpacing reads the distances between a grid's points, written as "0.5" or "0.5,2". Its error is an [*Error].
func ParseSpacing(text string) (spacing [2]float64, err error) {
	x, y, both := strings.Cut(text, ",")
	if !both {
		y = x
	}
	for axis, part := range []string{x, y} {
		if spacing[axis], err = strconv.ParseFloat(strings.TrimSpace(part), 64); err != nil || !isSpacing(spacing[axis]) {
			return spacing, &Error{Problem: fmt.Sprintf("--spacing is %s", Quote(text)), Advice: spacingAdvice}
		}
	}
	return spacing, nil
}

const spacingAdvice = "Give the distance between neighbouring points, from 1e-20 to 1e20, as in 0.02. For a plane it may be two, along x and y, as in 0.02,0.05."

// isSpacing reports whether the square of a fourth derivative at a spacing stays far inside the floating-point numbers.
func isSpacing(v float64) bool { return 1e-20 <= v && v <= 1e20 }

func checkGrid(g input.Grid) error {
	longest := MaxGridSide
	if min(g[1], g[2]) == 1 {
		longest = MaxLine
	}
	if g.IsField() && (min(g[0], g[1], g[2]) < 1 || g[0] > MaxChannels || max(g[1], g[2]) > longest) {
		return &Error{
			Problem: fmt.Sprintf("the grid %s is out of range: a field has 1 to %d channels, and up to %d points on a line or %d on each side of a plane", g, MaxChannels, MaxLine, MaxGridSide),
			Advice:  "Write --grid as channels, x and any y; average a finer field down first.",
		}
	}
	return nil
}
