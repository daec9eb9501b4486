package reader

import (
	"math"
	"strings"
	"time"

	"github.com/xuri/nfp"
)

// A workbook holds a date or a time as a number of days, and only the cell's format says so.

// display is what a number format shows.
type display uint8

const (
	showsNumber display = iota
	showsDate
	showsClock
	showsDuration
)

// builtInDisplay knows the formats of ECMA-376, part 1, 18.8.30.
func builtInDisplay(id int) display {
	switch {
	case id == 46:
		return showsDuration
	case 18 <= id && id <= 21, id == 45, id == 47, id == 32, id == 33:
		return showsClock
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return showsDate
	}
	return showsNumber
}

func customDisplay(code string) display {
	const longest = 1024 // Excel allows 255 characters, and the parser's time grows faster than their number.
	parser := nfp.NumberFormatParser()
	letters := ""
	for _, section := range parser.Parse(code[:min(len(code), longest)]) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeElapsedDateTimes:
				return showsDuration
			case nfp.TokenTypeDateTimes:
				letters += strings.ToLower(token.TValue)
			}
		}
	}
	switch {
	case letters == "":
		return showsNumber
	case strings.ContainsAny(letters, "hs") && !strings.ContainsAny(letters, "yd"):
		return showsClock
	}
	return showsDate
}

// serialText spells a number of days that is shown as a date or a time.
func serialText(days float64, shows display, from1904 bool) string {
	// A format may hide the date of a time. No recording lasts these 27 years, and none was made before 1927.
	const earliestDate = 10000
	switch {
	case shows == showsDate || days >= earliestDate:
		return serialDate(days, from1904).Format("2006-01-02 15:04:05.999")
	case shows == showsDuration:
		return durationText(serialDuration(days))
	}
	return clockText(serialDuration(days))
}

// serialDuration rounds days to the millisecond, which is all that a spreadsheet keeps.
func serialDuration(days float64) time.Duration {
	return time.Duration(math.Round(days*float64(day/time.Millisecond))) * time.Millisecond
}

// serialDate stands in for excelize.ExcelDateToTime, which drops fractions of a second.
func serialDate(serial float64, from1904 bool) time.Time {
	const leapDay = 60 // 29 February 1900, which spreadsheets count though there was none
	zero := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		zero = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	} else if 0 <= serial && serial < leapDay {
		serial++
	}
	days, fraction := math.Modf(serial)
	return zero.AddDate(0, 0, int(days)).Add(serialDuration(fraction))
}
