package series

import (
	"cmp"
	"math"
	"slices"
	"time"

	"condp/model/internal/stored"
)

// mostHolidays bounds the days that are found to differ from their neighbours each year.
const mostHolidays = 20

// holidaysOn returns the rules that name a date, the plainest first. Where one kind does not, the first is repeated.
func holidaysOn(local time.Time) [4]stored.Holiday {
	const carnival, corpusChristi = -48, 60 // days after Easter
	year, month, day := local.Date()
	date := stored.Holiday{Month: int(month), Day: day}
	rules := [...]stored.Holiday{date, {Month: int(month), Day: int(local.Weekday()), Week: (day + 6) / 7}, date, date}
	if day+7 > daysIn(year, month) {
		rules[2] = stored.Holiday{Month: int(month), Day: int(local.Weekday()), Week: -1}
	}
	if after := local.YearDay() - easter(year).YearDay(); carnival <= after && after <= corpusChristi {
		rules[3] = stored.Holiday{Day: after}
	}
	return rules
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// easter returns the Sunday of the Gregorian computus (Meeus 1991, chapter 8).
func easter(year int) time.Time {
	golden, century, rest := year%19, year/100, year%100
	moon := (19*golden + century - century/4 - (century-(century+8)/25+1)/3 + 15) % 30
	sunday := (32 + 2*(century%4) + 2*(rest/4) - moon - rest%4) % 7
	return time.Date(year, time.March, 22+moon+sunday-7*((golden+11*moon+22*sunday)/451), 0, 0, 0, 0, time.UTC)
}

// easterShare is the regressor of [stored.Easter].
func easterShare(local time.Time) float64 {
	const fortnight = 14
	sunday := easter(local.Year())
	early := time.Date(sunday.Year(), time.April, 1, 0, 0, 0, 0, time.UTC).YearDay() - sunday.YearDay() + fortnight/2
	share := float64(min(max(early, 0), fortnight)) / fortnight
	switch local.Month() {
	case time.March:
		return share
	case time.April:
		return -share
	}
	return 0
}

// countDays gives the regressors of [stored.TradingDays].
func countDays(dst []float64, local time.Time) {
	const commonYear = 2001
	year, month, day := local.Date()
	days, first := daysIn(year, month), int(local.AddDate(0, 0, 1-day).Weekday())
	for weekday := range dst {
		dst[weekday] = float64((days+6-(weekday-first+7)%7)/7) - float64(daysIn(commonYear, month))/7
	}
}

// indicate sets a regressor to 1 for each holiday that falls on a date.
func indicate(dst []float64, holidays []stored.Holiday, local time.Time) {
	clear(dst)
	for _, rule := range holidaysOn(local) {
		if j := slices.Index(holidays, rule); j >= 0 {
			dst[j] = 1
		}
	}
}

// holidays returns the rules on whose dates the fleet's errors keep to one side, the strongest first.
// One wild day makes no holiday, so a rule is as strong as its dates are without their wildest.
func (s *search) holidays() (found []stored.Holiday) {
	const leastMedian, leastStrength = 2, 3 // in deviations of a date's error
	errors, rules, dates := s.errorsByDate()
	for len(found) < mostHolidays {
		best, strongest := -1, float64(leastStrength)
		for i, rule := range rules {
			var own []float64
			for _, date := range dates[rule] {
				own = append(own, errors[date])
			}
			median := quantile(own, 0.5)
			slices.SortFunc(own, func(a, b float64) int { return cmp.Compare(b*median, a*median) })
			sum := 0.0
			for _, e := range own[1:] {
				sum += e * math.Copysign(1, median)
			}
			if strength := sum / math.Sqrt(float64(len(own)-1)); math.Abs(own[len(own)/2]) > leastMedian && strength > strongest {
				best, strongest = i, strength
			}
		}
		if best < 0 {
			break
		}
		found = append(found, rules[best])
		for _, date := range dates[rules[best]] {
			errors[date] = 0
		}
	}
	return found
}

// errorsByDate returns the fleet's error on each date, in deviations, and the rules that name any, each with its dates.
func (s *search) errorsByDate() (errors []float64, rules []stored.Holiday, dates map[stored.Holiday][]int) {
	const medianSize = 0.6745 // of a standard normal variable
	var counts, sizes []float64
	places, dates := map[[2]int]int{}, map[stored.Holiday][]int{}
	for i, k := range s.tracks {
		for j, p := range k.points {
			local, _ := s.dates.Local(p.time)
			date := [2]int{local.Year(), local.YearDay()}
			if _, known := places[date]; !known {
				places[date], errors, counts = len(errors), append(errors, 0), append(counts, 0)
				for _, rule := range holidaysOn(local) {
					if dates[rule] == nil {
						rules = append(rules, rule)
					}
					dates[rule] = slices.Compact(append(dates[rule], places[date]))
				}
			}
			errors[places[date]] += s.best.errors[i][j]
			counts[places[date]]++
		}
	}
	for i := range errors {
		errors[i] /= math.Sqrt(counts[i])
		sizes = append(sizes, math.Abs(errors[i]))
	}
	deviation := cmp.Or(quantile(sizes, 0.5)/medianSize, 1)
	for i := range errors {
		errors[i] /= deviation
	}
	return errors, rules, dates
}
