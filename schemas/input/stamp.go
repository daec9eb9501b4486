package input

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// dateOrders are the orders of day, month and year that a date such as 01/02/03 may have.
var dateOrders = [...]string{"dmy", "mdy", "ymd"}

// orders is a set of indices of dateOrders.
type orders uint8

const allOrders orders = 1<<len(dateOrders) - 1

func (o orders) has(i int) bool { return o>>i&1 == 1 }

// stamp is a cell read as a date, a clock time or both.
type stamp struct {
	clock time.Duration // since midnight; without a date it may pass 24 hours
	// valid holds the orders in which it is a date, if any, and at is that instant in each.
	valid orders
	at    [len(dateOrders)]time.Time
}

var (
	// A clock time has hours, minutes, seconds, a fraction, am or pm, and a zone.
	clockPattern = regexp.MustCompile(`(?i)(?:^|,? +|T)(\d{1,6}):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)? ?([ap]m)? ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?$`)
	daysPattern  = regexp.MustCompile(`^(\d{1,4}) days?$`) // as pandas and Python write a duration
	digitsDate   = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d{1,2})[-/.] ?(\d{1,4})$`)
	dateWords    = regexp.MustCompile(`\d+|[A-Za-z]+`)
)

// parseStamp reads a date or a clock time, and reports whether text is one.
func parseStamp(text string) (s stamp, ok bool) {
	const shortest, longest = len("9:30"), 48
	if len(text) < shortest || len(text) > longest || !strings.ContainsAny(text, "0123456789") {
		return s, false
	}
	text = tidy(text)
	if rest, negative := strings.CutPrefix(text, "-"); negative && strings.Trim(rest, "0123456789:.") == "" {
		s, ok = parseStamp(rest)
		return stamp{clock: -s.clock}, ok && s.valid == 0
	}
	var offset time.Duration
	if m := clockPattern.FindStringSubmatch(text); m != nil {
		text = strings.TrimSuffix(text, m[0])
		if s.clock, offset, ok = readClock(m[1:]); !ok {
			return s, false
		}
		if days := daysPattern.FindStringSubmatch(text); days != nil {
			s.clock, text = s.clock+time.Duration(atoi(days[1]))*day, ""
		}
		if text == "" {
			s.clock -= offset
			return s, true
		}
	}
	for i, order := range dateOrders {
		if date, ok := readDate(text, order); ok && s.clock <= day {
			s.valid, s.at[i] = s.valid|1<<i, date.Add(s.clock-offset)
		}
	}
	return s, s.valid != 0
}

// atoi reads digits, or none as 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// readClock reads the groups of clockPattern.
func readClock(groups []string) (clock, offset time.Duration, ok bool) {
	hours := atoi(groups[0])
	if half := strings.ToLower(groups[4]); half != "" {
		if hours > 12 {
			return 0, 0, false
		}
		if hours %= 12; half == "pm" {
			hours += 12
		}
	}
	clock = time.Duration(hours*3600+atoi(groups[1])*60+atoi(groups[2]))*time.Second + time.Duration(atoi((groups[3] + "000000000")[:9]))
	if zone := strings.Replace(groups[5], ":", "", 1) + "00"; zone[0] == '+' || zone[0] == '-' {
		offset = time.Duration(atoi(zone[:3]))*time.Hour + time.Duration(atoi(zone[:1]+zone[3:5]))*time.Minute
	}
	return clock, offset, offset.Abs() < day
}

// readDate reads a date in an order, which matters only if its spelling leaves that open.
func readDate(text, order string) (time.Time, bool) {
	layouts := []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06", "Jan 2006", "January 2006"}
	if m := digitsDate.FindStringSubmatch(text); m != nil {
		switch {
		case len(m[1]) == 4:
			layouts = []string{"2006 1 2"}
		case len(m[4]) == 4 && m[2] == ".": // no country writes the month first with points
			layouts = []string{"2 1 2006"}
		case len(m[4]) == 4:
			layouts = map[string][]string{"dmy": {"2 1 2006"}, "mdy": {"1 2 2006"}}[order]
		default:
			layouts = map[string][]string{"dmy": {"2 1 06"}, "mdy": {"1 2 06"}, "ymd": {"06 1 2"}}[order]
		}
	} else if date, err := time.Parse("2006-01", text); err == nil {
		return date, true
	} else if date, err := time.Parse(compactLayout, text); err == nil {
		return date, true
	}
	words := strings.Join(dateWords.FindAllString(text, -1), " ")
	for _, layout := range layouts {
		if date, err := time.Parse(layout, words); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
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

// clockText spells a duration as parseStamp reads it.
func clockText(d time.Duration) string {
	if d < 0 {
		return "-" + clockText(-max(d, -math.MaxInt64))
	}
	return fmt.Sprintf("%d:%s", d/time.Hour, time.Time{}.Add(d).Format("04:05.999999999"))
}
