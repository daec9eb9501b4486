package reader

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"condp/internal/calendar"
)

// dateOrders are the orders of day, month and year that a date such as 01/02/03 may have.
var dateOrders = [...]string{"dmy", "mdy", "ymd"}

// orders is a set of indices of dateOrders.
type orders uint8

const allOrders orders = 1<<len(dateOrders) - 1

func (o orders) has(i int) bool { return o>>i&1 == 1 }

// stamp is a cell read as a date, a clock time or both.
type stamp struct {
	clock   time.Duration // since midnight; without a date it may pass 24 hours
	elapsed bool          // it counts days too, so is a duration and no time of day
	// valid holds the orders in which it is a date, if any, and at is that instant in each.
	valid orders
	at    [len(dateOrders)]time.Time

	zoning           // which at and clock allow for
	period    period // that it is the start of, if it names one
	shortYear bool   // it is a month, if its two digits are a year
}

// zoning is what a time says of its zone.
type zoning struct {
	zoned, utc bool // it says something; and that is only Z or UTC, which need not be the local clock
	offset     time.Duration
}

func (s stamp) shifted(by time.Duration) stamp {
	for i := range s.at {
		s.at[i] = s.at[i].Add(by)
	}
	return s
}

// clockPattern has hours, minutes, seconds, a fraction, am or pm, and a zone.
var clockPattern = regexp.MustCompile(`^(\d{1,6}):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?\pZ?([aApP][mM])?\pZ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$`)

// daysPattern matches how pandas and Python start a duration: 0 days, 1 day, 2:00:00 or -1 days +23:00:00.
var daysPattern = regexp.MustCompile(`^(-?\d{1,5}) days?(?: \+)?$`)

const digits = "0123456789"

// parseStamp reads a date or a clock time, and reports whether text is one. Every
// cell of text passes through it, so what is neither is turned away cheaply.
func parseStamp(text string) (s stamp, ok bool) {
	before, _, timed := strings.Cut(text, ":")
	if timed {
		date := strings.TrimRight(before, digits)
		groups := clockPattern.FindStringSubmatch(text[len(date):])
		if groups == nil {
			return s, false
		}
		if s.clock, s.zoning, ok = readClock(groups[1:]); !ok {
			return s, false
		}
		text = strings.TrimRight(strings.TrimSpace(date), ",T")
		switch text {
		case "":
			return stamp{clock: s.clock - s.offset, zoning: s.zoning}, true
		case "-":
			return stamp{clock: -s.clock}, true
		}
	}
	if strings.Contains(text, " day") {
		if groups := daysPattern.FindStringSubmatch(text); groups != nil {
			return stamp{clock: time.Duration(atoi(groups[1]))*day + s.clock, elapsed: true}, true
		}
	}
	if start, _, ok := strings.Cut(text, "/"); ok && len(text) == len("2018-12-24/2018-12-30") { // as pandas writes a week
		text = start
	}
	var room [maxDateWords]string
	words, points := dateWords(room[:0], text), strings.Contains(text, ".")
	if named, ok := periodOf(words, points); ok && s.clock <= day {
		named.clock, named.zoning = s.clock, s.zoning
		return named.shifted(s.clock - s.offset), true
	}
	for i, order := range dateOrders {
		if date, ok := readDate(words, order, points); ok && s.clock <= day {
			s.valid, s.at[i] = s.valid|1<<i, date.Add(s.clock-s.offset)
		}
	}
	return s, s.valid != 0
}

const maxDateWords = 4

// dateWords appends the runs of digits and of letters in text, or returns nil if a date has no such words.
func dateWords(words []string, text string) []string {
	const separators = " \u00a0,-/.'’_"
	for text != "" {
		rest := strings.TrimLeft(text, digits)
		if len(rest) == len(text) {
			rest = strings.TrimLeftFunc(text, unicode.IsLetter)
		}
		if len(rest) == len(text) || len(words) == maxDateWords {
			return nil
		}
		words, text = append(words, text[:len(text)-len(rest)]), strings.TrimLeft(rest, separators)
	}
	return words
}

// atoi reads digits, or none as 0.
func atoi(text string) int {
	n, _ := strconv.Atoi(cmp.Or(text, "0"))
	return n
}

// readClock reads the groups of clockPattern.
func readClock(groups []string) (clock time.Duration, z zoning, ok bool) {
	hours := atoi(groups[0])
	if half := strings.ToLower(groups[4]); half != "" {
		if hours > 12 {
			return 0, z, false
		}
		hours %= 12
		if half == "pm" {
			hours += 12
		}
	}
	clock = time.Duration(hours*3600+atoi(groups[1])*60+atoi(groups[2]))*time.Second + time.Duration(atoi((groups[3] + "000000000")[:9]))
	z.zoned, z.utc = groups[5] != "", true
	if zone := strings.Replace(groups[5], ":", "", 1) + "00"; zone[0] == '+' || zone[0] == '-' {
		z.utc, z.offset = false, time.Duration(atoi(zone[:3]))*time.Hour+time.Duration(atoi(zone[:1]+zone[3:5]))*time.Minute
	}
	return clock, z, z.offset.Abs() < day
}

// readDate reads a date's words in an order, which matters only if they leave that open.
func readDate(words []string, order string, points bool) (time.Time, bool) {
	named := func(i int) bool { return !isDigit(words[i][0]) }
	switch {
	case len(words) == 1 && len(words[0]) == len(compactLayout):
		return dateOf(words[0][:4], words[0][4:6], words[0][6:])
	case len(words) != 3:
		return time.Time{}, false
	case named(0):
		order = "mdy"
	case len(words[0]) == 4:
		order = "ymd"
	case named(1), points && len(words[2]) == 4: // No country writes the month first with points.
		order = "dmy"
	}
	word := func(letter byte) string { return words[strings.IndexByte(order, letter)] }
	return dateOf(word('y'), word('m'), word('d'))
}

// dateOf returns a date, if it exists.
func dateOf(year, month, day string) (time.Time, bool) {
	if len(year) != 2 && len(year) != 4 || len(day) > 2 || strings.Trim(year, digits) != "" || strings.Trim(day, digits) != "" {
		return time.Time{}, false
	}
	m := monthOf(month)
	date := time.Date(yearOf(year), m, atoi(day), 0, 0, 0, 0, time.UTC)
	return date, date.Month() == m && date.Day() == atoi(day)
}

// yearOf reads digits. A year of two is from 1969 to 2068, as in POSIX.
func yearOf(word string) int {
	if len(word) == 2 {
		return 1969 + (atoi(word)+31)%100
	}
	return atoi(word)
}

// monthOf reads a number, or three or more letters of a name. Anything else is 0.
func monthOf(word string) time.Month {
	if len(word) <= 2 && isDigit(word[0]) {
		return time.Month(atoi(word))
	}
	for m := time.January; m <= time.December && len(word) >= 3; m++ {
		if name := m.String(); len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return m
		}
	}
	return 0
}

const compactLayout = "20060102"

// isCompactDate reports whether a number spells a date of this century or the last.
func isCompactDate(x float64) bool {
	if x < 1900_01_01 || x > 2099_12_31 {
		return false
	}
	_, err := time.Parse(compactLayout, strconv.FormatFloat(x, 'f', -1, 64))
	return err == nil
}

// readings returns the different instants that s may be in the given orders.
func (s stamp) readings(allowed orders) []time.Time {
	var all []time.Time
	for i, at := range s.at {
		if (s.valid & allowed).has(i) && !slices.ContainsFunc(all, at.Equal) {
			all = append(all, at)
		}
	}
	return all
}

// in returns the time of one of s's readings. One with no offset is on the local clock.
func (s stamp) in(c calendar.Calendar, reading time.Time) float64 {
	if !s.zoned {
		reading = c.OnClock(reading)
	}
	return c.Since(reading)
}

// clockText spells a duration as parseStamp reads it.
func clockText(d time.Duration) string {
	if d < 0 {
		return "-" + clockText(-max(d, -math.MaxInt64))
	}
	return fmt.Sprintf("%d:%s", d/time.Hour, time.Time{}.Add(d).Format("04:05.999999999"))
}

// durationText is like clockText, for what is known to be no time of day.
func durationText(d time.Duration) string {
	days, rest := int64(d/day), d%day
	if rest < 0 {
		days, rest = days-1, rest+day
	}
	return fmt.Sprintf("%d days %s", days, clockText(rest))
}
