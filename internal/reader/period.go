package reader

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"condp/internal/calendar"
	"condp/schemas/input"
)

// A period is a span that people name in place of a date: so many months, or so many days.
type period struct{ months, days int }

var (
	month = period{months: 1}
	week  = period{days: 7}
	// periods has each by its letter, as in 2018Q4. A half-year is also a semester.
	periods = map[string]period{"m": month, "q": {months: 3}, "h": {months: 6}, "s": {months: 6}, "w": week}
)

// in returns the stamp of a year's period of that number, if there is one. Weeks are those of ISO 8601, and start on Monday.
func (p period) in(year, number int) (s stamp, ok bool) {
	first := time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC)
	if p == week { // The first has 4 January.
		first = first.AddDate(0, 0, 3-(int(first.Weekday())+2)%7)
	}
	first = first.AddDate(0, (number-1)*p.months, (number-1)*p.days)
	// A week belongs to the year of its Thursday.
	if first.AddDate(0, 0, 3).Year() != year {
		return s, false
	}
	return stamp{valid: allOrders, at: [...]time.Time{first, first, first}, period: p}, true
}

// periodOf reads the words of the likes of 2018 Q4, Q4 2018, 4Q18, 2018M12, 2018-W52-3, 12/2018, Dec 2018 and Dec-18.
func periodOf(words []string, points bool) (s stamp, ok bool) {
	shape := make([]byte, 0, maxDateWords)
	for _, word := range words {
		shape = append(shape, shapeOf(word))
	}
	lettered := func(year, letter, number int) (stamp, bool) {
		p, known := periods[strings.ToLower(words[letter])]
		if short := len(words[year]) < 4; !known || short && (len(words[year]) != 2 || p.months < 3 || len(words[number]) > 1) {
			return s, false
		}
		return p.in(yearOf(words[year]), atoi(words[number]))
	}
	monthly := func(year, name int) (stamp, bool) {
		s, ok := month.in(yearOf(words[year]), int(monthOf(words[name])))
		s.shortYear = len(words[year]) == 2
		return s, ok && len(words[year])%2 == 0
	}
	switch string(shape) {
	case "YLN":
		return lettered(0, 1, 2)
	case "LNY", "LNN":
		return lettered(2, 0, 1)
	case "NLY", "NLN":
		return lettered(2, 1, 0)
	case "YLNN":
		s, ok = lettered(0, 1, 2)
		weekday := atoi(words[3])
		return stamp{valid: allOrders, at: s.shifted(time.Duration(weekday-1) * day).at}, ok && s.period == week && 1 <= weekday && weekday <= 7
	case "YW", "NW":
		return monthly(0, 1)
	case "WY", "WN":
		return monthly(1, 0)
	case "YN": // 2018-1 is as likely to be a quarter, and 2018.12 is a number.
		if len(words[1]) == 2 && !points {
			return monthly(0, 1)
		}
	case "NY":
		if !points {
			return monthly(1, 0)
		}
	}
	return s, false
}

// shapeOf tells a letter, a longer word, a year and a short number apart.
func shapeOf(word string) byte {
	switch numeric := isDigit(word[0]); {
	case !numeric && len(word) == 1:
		return 'L'
	case !numeric:
		return 'W'
	case len(word) == 4:
		return 'Y'
	case len(word) <= 2:
		return 'N'
	}
	return '?'
}

// These values of --date-order say what a number such as 201804 is, as does [input.NoDates].
const (
	yearMonth   = "ym"
	yearQuarter = "yq"
	yearWeek    = "yw"
)

// numbered has the period of each of those orders, and what a column of them is called in the commoner languages.
var numbered = map[string]struct {
	period period
	word   string
	name   *regexp.Regexp
}{
	yearMonth:   {month, "month", regexp.MustCompile(`month|monat|mois|maand|yymm|(^|[^a-z])(ym|mes|mese|mth)([^a-z]|$)`)},
	yearQuarter: {periods["q"], "quarter", regexp.MustCompile(`quart|kwartaal|trimestre|qtr|yyq|(^|[^a-z])yq([^a-z]|$)`)},
	yearWeek:    {week, "ISO week", regexp.MustCompile(`week|woche|sema[in]|settimana|yyww|(^|[^a-z])(yw|wk|kw)([^a-z]|$)`)},
}

var elapsedName = regexp.MustCompile(`step|cycle|frame|sample|tick|iter|index|count|(^|[^a-z])(ms|s|sec|seconds?|min|minutes?|hours?)([^a-z]|$)`)

// mayBePeriod reports whether a number spells a year of this century or the last, and then a number up to that of a last week.
func mayBePeriod(x float64) bool {
	return 1900_00 <= x && x < 2100_00 && x == math.Trunc(x) && int(x)%100 <= 53
}

// numberedPeriod reads such a number in one of those orders.
func numberedPeriod(x float64, order string) (stamp, bool) {
	s, ok := numbered[order].period.in(int(x)/100, int(x)%100)
	return s, ok && mayBePeriod(x)
}

// orderOfRun returns the one of those orders that a calendar names, or that its step implies, or "".
func orderOfRun(c input.Calendar) string {
	switch _, named := numbered[c.Order]; {
	case named:
		return c.Order
	case c.Step.Months == 1:
		return yearMonth
	case c.Step.Regular() && c.Step.Length == 7*calendar.Calendar(c).Day():
		return yearWeek
	}
	return ""
}

// periodOrder decides what the times are if all could be numbered periods: the order to read them in, or "" for plain numbers.
func (s *Source) periodOrder(name string) (order string, certain bool) {
	c := s.Given.Calendar
	switch order := orderOfRun(c); {
	case c.Order == input.NoDates, s.Given.Resolved && c.Origin == nil:
		return "", true
	case order != "", s.Given.Resolved:
		return order, order != ""
	}
	values, highest := slices.Sorted(maps.Keys(s.dating().Numbered)), 0
	for _, value := range values {
		highest = max(highest, value%100)
	}
	named := slices.DeleteFunc([]string{yearMonth, yearQuarter, yearWeek}, func(order string) bool { return !numbered[order].name.MatchString(fold(name)) })
	if slices.Equal(named, []string{yearQuarter}) && highest > 4 { // Each is named by one of its months.
		return yearMonth, true
	} else if len(named) == 1 {
		return named[0], true
	}
	_, unit := calendar.UnitOf(c.Unit)
	first, last := values[0], values[len(values)-1]
	switch {
	case elapsedName.MatchString(fold(name)), 0 < unit && unit < day:
		return "", true
	case first/100 == last/100: // A counter may start at a round number, and no month or ISO week is 00.
		return "", first/100%100 == 0 || first%100 == 0
	case last-first > 100*len(values), areEvenlySpaced(values):
		return "", true
	case 4 < highest && highest <= 12:
		return yearMonth, true
	}
	return yearWeek, highest >= 52
}

// areEvenlySpaced reports whether some ascending values are, which periods are not where a year ends. Two are if they are whole years apart.
func areEvenlySpaced(values []int) bool {
	gap := values[1] - values[0]
	for i, value := range values {
		if value != values[0]+i*gap {
			return false
		}
	}
	return len(values) > 2 || gap%100 == 0
}

// resolvePeriods decides whether times such as 201812 are dates, and refuses them if they can be meant in several ways.
func (s *Source) resolvePeriods() error {
	first := s.Parts[0]
	order, certain := s.periodOrder(first.Columns[first.Time].Name)
	values := slices.Sorted(maps.Keys(s.dating().Numbered))
	if !certain {
		return &Error{
			File: s.Name(), Column: first.Columns[first.Time].Header,
			Problem: fmt.Sprintf("the times, from %d to %d, could be a year and its month, quarter or week, or plain numbers", values[0], values[len(values)-1]),
			Advice:  "Say which with --date-order ym, yq, yw or none.",
		}
	}
	s.Numbered = order
	if order != "" {
		s.Mapping.Calendar.Order = order
		if earliest, ok := numberedPeriod(float64(values[0]), order); ok {
			first.noteStamp(earliest)
		}
	}
	return nil
}

// checkShortYears refuses the likes of Dec-18 unless they are plainly months, as they could be days without their year.
func (s *Source) checkShortYears() error {
	c, values := s.Mapping.Calendar, slices.Sorted(maps.Keys(s.dating().Short))
	if len(values) == 0 || c.Order == yearMonth || c.Step.Months > 0 {
		return nil
	}
	var days []int // of the year, were they such
	for _, months := range values {
		number := months / 12 % 100
		if number == 0 || number > 31 {
			return nil
		}
		days = append(days, 31*(months%12)+number)
	}
	// They are what they leave fewer gaps in. As months, they must be at least quarterly.
	const sparsest = 3
	if span := values[len(values)-1] - values[0]; 0 < span && span < slices.Max(days)-slices.Min(days) && span <= sparsest*len(values) {
		return nil
	}
	first := s.Parts[0]
	return &Error{
		File: s.Name(), Column: first.Columns[first.Time].Header,
		Problem: "times such as Dec-18 could be months, or days without their year",
		Advice:  "For months, give --date-order ym. For days, add the year.",
	}
}
