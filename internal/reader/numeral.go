package reader

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"condp/internal/censor"
)

// marks is a set of the uses of points and commas in numbers.
type marks uint8

const (
	decimalPoint marks = 1 << iota
	decimalComma
	groupingPoint
	groupingComma
)

// numeral is a cell read as a number.
type numeral struct {
	value float64 // NaN if missing or a word; an ambiguous mark is taken as decimal
	word  bool    // neither a number nor missing
	shows marks   // what the spelling proves
	// ambiguous is decimalPoint for the likes of 1.234, and decimalComma for
	// 1,234, whose mark may as well group thousands.
	ambiguous marks
}

var notNumeral = numeral{value: math.NaN(), word: true}

// parseNumeral reads a trimmed number with either decimal mark and any grouping
// of thousands, an infinity, or a missing marker.
func parseNumeral(text string) numeral {
	if text == "" || text == "." || !isDigit(text[0]) && isMissing(text) {
		return numeral{value: math.NaN()}
	}
	sign := 1.0
	if text[0] == '-' {
		sign, text = -1, text[1:]
	} else if rest, ok := strings.CutPrefix(text, "−"); ok {
		sign, text = -1, rest
	} else if text[0] == '+' {
		text = text[1:]
	}
	switch {
	case text == "":
		return notNumeral
	case isDigit(text[0]) || text[0] == '.' || text[0] == ',':
		n := parseUnsigned(text)
		n.value *= sign
		return n
	case strings.EqualFold(text, "NaN"):
		return numeral{value: math.NaN()}
	case strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity") || text == "∞":
		return numeral{value: math.Inf(int(sign))}
	}
	return notNumeral
}

// isMissing reports whether text is one of the words that can only mean "no value".
func isMissing(text string) bool {
	for _, word := range []string{"NA", "n.a.", "null", "missing", "NaT", `\N`} {
		if strings.EqualFold(text, word) {
			return true
		}
	}
	return isNotAvailable(text)
}

// isNotAvailable reports whether text is one of those that cannot be a name either.
func isNotAvailable(text string) bool {
	return strings.EqualFold(text, "n/a") || text == "#N/A" || text == "<NA>"
}

// spacers turns everything that groups thousands, and is never decimal, into a space.
var spacers = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ")

func parseUnsigned(text string) numeral {
	var points, commas, others int
	mark, end := -1, len(text) // the last point or comma, and the start of the exponent
	for i := 0; i < end; i++ {
		switch c := text[i]; {
		case isDigit(c):
		case c == '.':
			points, mark = points+1, i
		case c == ',':
			commas, mark = commas+1, i
		case c == 'e' || c == 'E':
			end = i
		case c == ' ' || c == '\'' || c >= 0x80:
			others++
		default:
			return notNumeral
		}
	}
	var n numeral
	if points+commas > 1 || others > 0 {
		text, n.shows = ungroup(text, mark, points, commas)
		if text == "" {
			return notNumeral
		}
	} else if mark >= 0 {
		n.shows = decimalPoint
		if commas > 0 {
			n.shows, text = decimalComma, strings.Replace(text, ",", ".", 1)
		}
		if end == len(text) && end-mark == 4 && 1 <= mark && mark <= 3 && text[0] != '0' {
			n.shows, n.ambiguous = 0, n.shows
		}
	}
	var err error
	if n.value, err = strconv.ParseFloat(text, 64); err != nil && !math.IsInf(n.value, 0) {
		return notNumeral
	}
	return n
}

// ungroup respells a number that groups its thousands as strconv reads it, or
// returns "" if the groups are not of three digits. Its last mark is text[mark].
func ungroup(text string, mark, points, commas int) (string, marks) {
	whole, fraction, grouper := text, "", " "
	var shows marks
	switch {
	case mark < 0:
	case text[mark] == '.' && points == 1:
		whole, fraction, shows = text[:mark], text[mark+1:], decimalPoint
	case text[mark] == ',' && commas == 1:
		whole, fraction, shows = text[:mark], text[mark+1:], decimalComma
	}
	if strings.Contains(whole, ",") {
		grouper, shows = ",", groupingComma|decimalPoint
	} else if strings.Contains(whole, ".") {
		grouper, shows = ".", groupingPoint|decimalComma
	}
	groups := strings.Split(spacers.Replace(whole), grouper)
	for i, group := range groups {
		if group == "" || len(group) > 3 || (i > 0 && len(group) < 3) || (i == 0 && group[0] == '0') || strings.Trim(group, "0123456789") != "" {
			return "", 0
		}
	}
	return strings.Join(groups, "") + "." + fraction, shows
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// convention is the evidence by which a column's ambiguous numbers are read.
type convention struct {
	column, file marks
	// semicolons is set for a file that may come from a locale where a point
	// groups thousands.
	semicolons bool
}

// settle returns the value of n, or false if the evidence allows two.
func (c convention) settle(n numeral) (float64, bool) {
	const decimals = decimalPoint | decimalComma
	grouping := groupingPoint
	if n.ambiguous == decimalComma {
		grouping = groupingComma
	}
	switch {
	case n.ambiguous == 0, c.column&decimals == n.ambiguous, c.file&decimals == n.ambiguous:
		return n.value, true
	case c.column&grouping != 0 && c.column&n.ambiguous == 0:
		return math.Round(n.value * 1000), true
	}
	return n.value, n.ambiguous == decimalPoint && c.file&decimals == 0 && !c.semicolons
}

// isPlaceholder reports whether text stands where a number could not be had: a
// dash, a spreadsheet's error, or an abbreviation. Some may mean zero as well as
// missing, so none is guessed at.
func isPlaceholder(text string) bool {
	switch strings.ToLower(text) {
	case "-", "--", "–", "—", "?", "nd", "n.d.", "none":
		return true
	}
	return strings.HasPrefix(text, "#") && strings.HasSuffix(text, "!")
}

// parseLimit reads a censored value such as <50 or ≥ 1,5. Its numeral is a word unless a finite number follows the sign.
func parseLimit(text string) (censor.Side, numeral) {
	sign, size := utf8.DecodeRuneInString(text)
	side := censor.Below
	if strings.ContainsRune(">≥⩾≧＞", sign) {
		side = censor.Above
	} else if !strings.ContainsRune("<≤⩽≦＜", sign) {
		return censor.None, notNumeral
	}
	n := parseNumeral(trim(strings.TrimPrefix(text[size:], "=")))
	if math.IsNaN(n.value) || math.IsInf(n.value, 0) {
		return side, notNumeral
	}
	return side, n
}

// isCensored reports whether text stands for a limit in place of a measurement, with or without its number.
func isCensored(text string) bool {
	if side, _ := parseLimit(text); side != censor.None {
		return true
	}
	for _, word := range []string{"BLQ", "BQL", "BLOQ", "LOQ", "LLOQ", "LOD", "BLD", "BDL", "ALQ", "ULOQ"} {
		if strings.EqualFold(text, word) {
			return true
		}
	}
	return false
}
