package reader_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/parquet-go/parquet-go"
	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/reader"
	"condp/schemas/input"
)

// wantTimes reads a column of times under a name, and compares them with some dates or numbers, on the local clock.
func wantTimes(t *testing.T, m input.Mapping, name, times, want string) input.Mapping {
	t.Helper()
	m.Time, m.States = name, []string{"x"}
	f := files{"a.tsv": name + "\tx\n" + strings.ReplaceAll(times, "|", "\t7\n") + "\t7\n"}
	source, _, err := f.read(m)
	if strings.HasPrefix(want, "--") || err != nil {
		wantMistake(t, err, want)
		return m
	}
	var got []string
	check(source.Each(t.Context(), func(row reader.Row) error {
		got = append(got, calendar.Calendar(source.Mapping.Calendar).Format(row.Time))
		return nil
	}))
	if strings.Join(got, "|") != want {
		t.Errorf("%s %s are read as %s, not %s", name, times, strings.Join(got, "|"), want)
	}
	return source.Mapping
}

func TestPeriodsAsPeopleWriteThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2018-12-01|2019-01-01": {"201812|201901", "201812.0|201901.0", "2018-12|2019-01", "2018 Dec|2019 Jan", "Dec 2018|January 2019", "12/2018|1/2019", "2018M12|2019m1", "2018-M12|2019 M01"},
		"2018-10-01|2019-01-01": {"2018 Q4|2019 Q1", "2018Q4|2019q1", "2018-Q4|2019/Q1", "Q4 2018|Q1-2019", "4Q18|Q1'19"},
		"2018-07-01|2019-01-01": {"2018H2|2019-S1"},
		"2018-12-24|2018-12-31": {"2018-W52|2019-W01", "2018W52|2019W1", "W52 2018|2019-W01-1", "201852|201901", "2018-12-24/2018-12-30|2018-12-31/2019-01-06"},
		"2020-12-28|2021-01-04": {"2020-W53|2021-W01", "202053|202101"},

		"2018-11-01|2018-12-01|2019-01-01": {"Nov-18|Dec-18|Jan-19", "18-Nov|18-Dec|19-Jan"},
	} {
		for _, times := range spellings {
			wantTimes(t, input.Mapping{}, "time", times, want)
		}
	}
}

func TestWeeksAreThoseOfISO(t *testing.T) {
	c := input.Calendar{Unit: "d", Origin: new(time.Date(1990, time.January, 1, 0, 0, 0, 0, time.UTC))}
	for day := range 15000 {
		year, week := c.Origin.AddDate(0, 0, day).ISOWeek()
		if got := must(reader.ParseTime(c, "--from", fmt.Sprintf("%d-W%02d-%d", year, week, day%7+1))); got != float64(day) {
			t.Fatalf("day %d is read as %v", day, got)
		}
	}
}

func TestNumbersThatLookLikePeriods(t *testing.T) {
	const ask = "--date-order"
	for _, c := range [][4]string{
		{"time", "", "201811|201812", ask},
		{"time", "", "201829|201852", ask},
		{"time", "", "201803|201804|201901", ask},
		{"time", "", "200130|200131|200201", ask},
		{"time", "", "201852|201853|201901", ask},
		{"time", "", "Dec-30|Dec-31|Jan-01", ask},
		{"time", "", "Dec-01|Dec-02|Dec-03", ask},
		{"time", "ym", "1|2", ask},
		{"Month", "", "201811|201812", "2018-11-01|2018-12-01"},
		{"year_week", "", "201811|201812", "2018-03-12|2018-03-19"},
		{"quarter", "", "201803|201804", "2018-07-01|2018-10-01"},
		{"quarter", "", "201809|201812", "2018-09-01|2018-12-01"},
		{"time", "yq", "201804|201901", "2018-10-01|2019-01-01"},
		{"time", "ym", "Dec-17|Dec-18", "2017-12-01|2018-12-01"},
		{"time", "none", "201812|201901", "201812|201901"},
		{"time", "none", "20181231|20190101", "20181231|20190101"},
		{"time", "", "200001|200002|200003", "200001|200002|200003"},
		{"time", "", "201800|201810|201820", "201800|201810|201820"},
		{"time", "", "201812|201862|201901", "201812|201862|201901"},
		{"time", "", "201810|201910|202010", "201810|201910|202010"},
		{"time", "", "195012|203011|208801", "195012|203011|208801"},
		{"time (s)", "", "201811|201812", "201811|201812"},
	} {
		wantTimes(t, input.Mapping{Calendar: input.Calendar{Order: c[1]}}, c[0], c[2], c[3])
	}
}

func TestOneRowIsReadAsTheRunsWere(t *testing.T) {
	for _, c := range [][4]string{
		{"201812|201901", "2018-12-01|2019-01-01", "201902", "2019-02-01"},
		{"201852|201901", "2018-12-24|2018-12-31", "201902", "2019-01-07"},
		{"201812|201862", "201812|201862", "201902", "201902"},
		{"2018-12-30|2018-12-31", "2018-12-30|2018-12-31", "201902", "--date-order"},
	} {
		wantTimes(t, wantTimes(t, input.Mapping{}, "time", c[0], c[1]), "time", c[2], c[3])
	}
	monthly := wantTimes(t, input.Mapping{}, "time", "2018-12", "2018-12-01")
	monthly.Calendar.Step = calendar.Step{Length: 30, Months: 1}
	wantTimes(t, monthly, "time", "Feb-19", "2019-02-01")
	wantTimes(t, monthly, "time", "201902", "2019-02-01")
}

func TestAFlagMayNameAPeriod(t *testing.T) {
	c := input.Calendar{Unit: "d", Order: "ym", Dates: true, Origin: new(time.Date(2018, time.January, 1, 0, 0, 0, 0, time.UTC))}
	for text, want := range map[string]string{
		"201902": "2019-02-01 to 2019-02-28 23:59:00", "2018 Q4": "2018-10-01 to 2018-12-31 23:59:00", "2018-W52": "2018-12-24 to 2018-12-30 23:59:00",
		"20181231": "2018-12-31 to 2018-12-31", "31": "2018-02-01 to 2018-02-01",
	} {
		start, end, err := reader.ParseSpan(c, "--until", text)
		if got := calendar.Calendar(c).Format(start) + " to " + calendar.Calendar(c).Format(end); err != nil || got != want {
			t.Errorf("%s is %s: %v", text, got, err)
		}
	}
	c.Unit, c.Order = "s", ""
	_, err := reader.ParseTime(c, "--until", "20181231")
	wantMistake(t, err, "a date or a number of s")
	if got := must(reader.ParseTime(c, "--until", "201600")); got != 201600 {
		t.Errorf("201600 seconds are read as %v", got)
	}
}

func TestTheZoneIsFoundFromOffsets(t *testing.T) {
	const noons = "2024-03-09 12:00:00|2024-03-11 12:00:00"
	wantZone := func(m input.Mapping, want string) input.Mapping {
		t.Helper()
		if m.Calendar.Zone != want {
			t.Errorf("the zone is %q, not %q", m.Calendar.Zone, want)
		}
		return m
	}
	wantZone(wantTimes(t, input.Mapping{}, "time", "2024-03-09T12:00-05:00|2024-03-11T12:00-04:00", noons), "America/New_York")
	wantZone(wantTimes(t, input.Mapping{}, "time", "2024-03-09T12:00Z|2024-03-11T12:00Z", noons), "")
	wantZone(wantTimes(t, input.Mapping{}, "time", "2024-03-09T13:00+01:00|2024-03-11T14:00+02:00", noons), "")
	wantTimes(t, input.Mapping{Calendar: input.Calendar{Zone: "America/Chicago"}}, "time", "2024-03-09T18:00Z|2024-03-11 12:00", noons)
	wantTimes(t, input.Mapping{Calendar: input.Calendar{Zone: "Mars/Olympus"}}, "time", "2024-03-09", "--time-zone")

	// A run of the winter learns of summer time when it comes.
	winter := wantZone(wantTimes(t, input.Mapping{}, "time", "2024-03-09T12:00+01:00|2024-03-11T12:00+01:00", noons), "+01:00")
	summer := wantZone(wantTimes(t, winter, "time", "2024-04-01T12:00+02:00", "2024-04-01 12:00:00"), "Europe/Berlin")
	wantZone(wantTimes(t, summer, "time", "2024-11-01T12:00+01:00|2024-11-02 12:00", "2024-11-01 12:00:00|2024-11-02 12:00:00"), "Europe/Berlin")
	wantZone(wantTimes(t, input.Mapping{}, "time", "2024-03-30T12:00Z|2024-03-31T12:00+01:00|2024-10-27T12:00Z", "2024-03-30 12:00:00|2024-03-31 12:00:00|2024-10-27 12:00:00"), "Europe/London")
}

func TestTheZoneOfATimestampColumn(t *testing.T) {
	type row struct {
		Time time.Time `parquet:"time,timestamp(millisecond)"`
		X    float64   `parquet:"x"`
	}
	fields := []arrow.Field{{Name: "time", Type: &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Australia/Sydney"}}, timeAndX[1]}
	for _, f := range []files{
		{"a.arrow": arrowStream(fields, `[{"time":0,"x":4}]`)},
		{"a.parquet": parquetFile([]row{{time.Unix(0, 0), 4}}, parquet.KeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString([]byte(arrowStream(fields)))))},
	} {
		if got := calendar.Calendar(f.wantRows(t, input.Mapping{}, "a 0 0 [4]").Mapping.Calendar).Format(0); got != "1970-01-01 10:00:00" {
			t.Errorf("%v starts at %s", lo.Keys(f), got)
		}
	}
}

func TestAnInputMayHaveTwoValuesInAnHourThatComesTwice(t *testing.T) {
	read := func(time string) error {
		_, _, err := files{"a.csv": "time,u,x\n" + time + ",1,5\n" + time + ",2,6\n"}.read(input.Mapping{Inputs: []string{"u"}})
		return err
	}
	check(read("2024-10-27 02:30"))
	check(read("2024-11-03 01:00"))
	wantMistake(t, read("2024-10-28 02:30"), "has both")
}

func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"201812", "2018-W52-3", "Q4 2018", "Dec-18", "2024-03-31T03:00+02:00", "12/2018"} {
		f.Add(seed, "201901")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		wantRowsOrMistake(t, timed(first, second), input.Mapping{}, "a.tsv")
	})
}
