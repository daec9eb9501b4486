package syntax

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"condp/internal/prose"
)

// Time is the name of the time, which equations have without declaring it.
const Time = "t"

// NamePattern matches a name that needs no backticks.
const NamePattern = `[\pL_][\pL\pM\pN_]*`

// OperatorPattern matches the name of an operator on a field's channel, which needs none either.
const OperatorPattern = `(?:lap9?\(` + NamePattern + `\)|lap\(lap\(` + NamePattern + `\)\)|psi\(` + NamePattern + `\)_[xy])`

var plainName = regexp.MustCompile(`^(?:` + OperatorPattern + `|` + NamePattern + `)$`)

// Quote returns a name as equations spell it: in backticks, unless it is a plain word.
func Quote(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// List joins the first few names, for a message.
func List(names []string) string {
	return prose.List(names, prose.MostNames, Quote)
}

// Numeral returns a number as equations spell it.
func Numeral(v float64) string {
	if math.IsInf(v, 0) {
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(v), "+"))
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}
