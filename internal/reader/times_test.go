package reader_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/parquet-go/parquet-go"
	"github.com/samber/lo"
	"pgregory.net/rapid"

	"condp/internal/calendar"
	"condp/internal/reader"
	"condp/schemas/input"
)

// timed returns a file with a row at each time, whose value is 7.
func timed(times ...string) files {
	return files{"a.tsv": "time\tx\n" + strings.Join(times, "\t7\n") + "\t7\n"}
}

func hours(order string) input.Mapping {
	return input.Mapping{Calendar: input.Calendar{Unit: "hours", Order: order}}
}

func TestDatesAsPeopleWriteThem(t *testing.T) {
	for _, times := range [][]string{
		{"2024-02-28", "2024-03-01 13:30"},
		{"2024-02-28T00:00:00Z", "2024-03-01T13:30:00.000Z"},
		{"2024-02-28T05:30+05:30", "2024-03-01 10:00:00 -0330"},
		{"2024-02-27 23:00:00-01", "2024-03-01 13:30 UTC"},
		{"2024/2/28", "2024/03/01 13:30"},
		{"28.02.2024", "1.3.2024 13:30"},
		{"28/02/2024", "01/03/2024 13:30"},
		{"2/28/2024 12:00 AM", "3/1/2024, 1:30:00 PM"},
		{"28 Feb 2024", "1 March 2024 13:30"},
		{"Feb 28, 2024", "01-MAR-24 13:30"},
		{"28FEB2024", "20240301 13:30"},
	} {
		source := timed(times...).wantRows(t, hours(""), "a 0 0 [7] | a 0 61.5 [7]")
		wantNotice(t, source, "times count h from 2024-02-28T00:00:00Z")
	}
	timed("20240228", "20240301").wantRows(t, input.Mapping{}, "a 0 0 [7] | a 0 2 [7]")
	timed("Dec 1999", "1-Jan-00", "Sept. 1, 69").wantRows(t, input.Mapping{}, "a 0 11048 [7] | a 0 11079 [7] | a 0 0 [7]")
	timed("1650-01", "2050-01").wantRows(t, input.Mapping{}, "a 0 0 [7] | a 0 146097 [7]")
	timed("9:30", "1:15 pm", "36:00:36", "2 days 01:00:00", "-0:30").wantRows(t, input.Mapping{}, "a 0 9.5 [7] | a 0 13.25 [7] | a 0 36.01 [7] | a 0 49 [7] | a 0 -0.5 [7]")
}

func TestOrderOfDayAndMonthIsNeverGuessed(t *testing.T) {
	f := timed("01/02/2024", "02/02/2024")
	_, _, err := f.read(hours(""))
	wantMistake(t, err, "row 2", "1 February 2024 or 2 January 2024", "--date-order")
	f.wantRows(t, hours("mdy"), "a 0 0 [7] | a 0 744 [7]")
	timed("24/01/02", "24/01/03").wantRows(t, hours("ymd"), "a 0 0 [7] | a 0 24 [7]")

	// A run remembers the order, the unit and the origin.
	var run input.Mapping
	check(json.Unmarshal(must(json.Marshal(timed("31/01/2024").wantRows(t, hours(""), "a 0 0 [7]").Mapping)), &run))
	f.wantRows(t, run, "a 0 24 [7] | a 0 48 [7]")
	_, _, err = timed("24").read(run)
	wantMistake(t, err, "the run's were")
	_, _, err = f.read(timed("24").wantRows(t, input.Mapping{}, "a 0 24 [7]").Mapping)
	wantMistake(t, err, "--time-unit")
}

func TestBadTimes(t *testing.T) {
	for phrase, times := range map[string][]string{
		"others the month":        {"13/01/2024", "01/13/2024"},
		`"2023-02-29" is no date`: {"2023-02-28", "2023-02-29"},
		"is no date":              {"2023-02-28", "2023-02-28 25:00"},
		"unlike the other times":  {"2023-02-28 09:00", "10:00"},
	} {
		_, _, err := timed(times...).read(input.Mapping{})
		wantMistake(t, err, phrase)
	}
}

func TestClockTimesThatMayPassMidnight(t *testing.T) {
	checked := func(f files, m input.Mapping) error {
		_, _, err := f.read(m)
		return err
	}
	hourly := func(hours ...int) files {
		return timed(lo.Map(hours, func(hour, _ int) string { return fmt.Sprint(hour, ":00") })...)
	}
	for _, hours := range [][]int{
		{23, 1}, {1, 23}, {18, 21, 0, 3, 6, 9}, {0, 3, 6, 9, 18, 21}, {21, 3, 18, 0, 9, 6}, {18, 21, 24, 3},
		{12, 18, 0, 6}, {6, 0, 18, 12}, {8, 20, 8, 20}, {8, 10, 13, 16, 8}, {0, 8, 16, 0, 8, 16}, {0, 4, 8, 12, 16, 20, 0, 8, 4},
	} {
		wantMistake(t, checked(hourly(hours...), input.Mapping{}), "past midnight")
	}
	for _, hours := range [][]int{
		{1, 12, 23}, {23, 12, 1}, {0, 6, 12, 18}, {0, 1, 2, 4, 8, 12, 23}, {0, 1, 2, 4, 24}, {0, 20},
		{10, 8, 16, 12, 9}, {8, 8, 9, 9}, {7, 8, 18, 19}, {30, 2, 20, 0},
	} {
		if err := checked(hourly(hours...), input.Mapping{}); err != nil {
			t.Errorf("%v: %v", hours, err)
		}
	}
	check(checked(timed("0 days 23:00:00", "0 days 01:00:00"), input.Mapping{}))
	check(checked(files{"a.csv": "time,c,v\n6:00,p,1\n13:00,p,2\n20:00,p,2\n6:00,q,1\n13:00,q,2\n20:00,q,2\n"}, input.Mapping{Channel: "c", Value: "v"}))
}

func TestDurationsAsPandasWritesThem(t *testing.T) {
	timed("0 days", "1 day", "0 days 06:00:00", "1 day, 0:30:00", "-1 days +23:00:00", "10000 days").
		wantRows(t, input.Mapping{}, "a 0 0 [7] | a 0 24 [7] | a 0 6 [7] | a 0 24.5 [7] | a 0 -1 [7] | a 0 240000 [7]")
	files{"a.csv": "time,x\n0 days,\n2 days,5\n"}.wantRows(t, input.Mapping{}, "a 0 0 [NaN] | a 0 48 [5]")
}

func TestDatesAndClockTimesInTwoColumns(t *testing.T) {
	f := files{"a.csv": "Date,Time,x\n2024-01-01,18:00,3\n2024-01-02,06:00,5\n"}
	_, _, err := f.read(input.Mapping{States: []string{"x"}})
	wantMistake(t, err, `--time 'Date' --clock 'Time'`)
	f.wantRows(t, input.Mapping{Time: "date", Clock: "time"}, "a 0 0 [3] | a 0 0.5 [5]")
	wantNotice(t, f.wantRows(t, input.Mapping{Time: "date"}, "a 0 0 [3] | a 0 1 [5]"), "--clock")
}

func TestADurationInParquet(t *testing.T) {
	type row struct {
		Time int64   `parquet:"time"`
		X    float64 `parquet:"x"`
	}
	duration := arrow.Field{Name: "time", Type: arrow.FixedWidthTypes.Duration_ms}
	for _, schema := range []string{arrowStream([]arrow.Field{duration}), withDecimal64(arrowStream([]arrow.Field{price, duration}))} {
		content := parquetFile([]row{{5_400_000, 7}, {-900_000, 8}}, parquet.KeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString([]byte(schema))))
		files{"a.parquet": content}.wantRows(t, input.Mapping{}, "a 0 1.5 [7] | a 0 -0.25 [8]")
	}
}

func TestDatesComeBackAsTheyWent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		origin := time.UnixMilli(rapid.Int64Range(-1e13, 1e13).Draw(t, "origin")).UTC()
		at := origin.Add(time.Duration(rapid.Int64Range(-1e12, 1e12).Draw(t, "milliseconds")) * time.Millisecond)
		c := input.Calendar{Unit: rapid.SampledFrom([]string{"ms", "s", "min", "h", "d", "w", "y"}).Draw(t, "unit"), Origin: &origin}
		text := at.In(time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "zone"))).Format(time.RFC3339Nano)
		if back, ok := calendar.Calendar(c).Instant(must(reader.ParseTime(c, "--until", text))); !ok || !back.Equal(at) {
			t.Fatalf("%s came back as %v", text, back)
		}
	})
}
