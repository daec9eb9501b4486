package input_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"testing"

	"github.com/xuri/excelize/v2"

	"condp/schemas/input"
)

// formatted is a number with a format: a built-in one's number, or a code.
type formatted struct {
	value  float64
	format any
}

// workbook has a sheet, S1, S2, …, for each table, which starts at B2.
func workbook(from1904 bool, tables ...[][]any) files {
	f := excelize.NewFile()
	check(f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	check(f.SetSheetName("Sheet1", "S1"))
	for i, rows := range tables {
		sheet := fmt.Sprint("S", i+1)
		must(f.NewSheet(sheet))
		for y, row := range rows {
			for x, value := range row {
				name := must(excelize.CoordinatesToCellName(x+2, y+2))
				if number, ok := value.(formatted); ok {
					style := &excelize.Style{}
					if style.NumFmt, ok = number.format.(int); !ok {
						style.CustomNumFmt = new(number.format.(string))
					}
					check(f.SetCellStyle(sheet, name, name, must(f.NewStyle(style))))
					value = number.value
				}
				check(f.SetCellValue(sheet, name, value))
			}
		}
	}
	return files{"a.xlsx": must(f.WriteToBuffer()).String()}
}

func TestASheetIsReadAsStoredNotAsShown(t *testing.T) {
	notes := [][]any{{"Notes"}, {"time", "is in hours"}}
	table := [][]any{
		{"Growth"}, {},
		{"env", "time", "x", "sure"},
		{"007", 0, formatted{0.123456789012345, "0.0%"}, true},
		{}, {2.0, 0.5, nil, false},
		{2.0, "1,5", formatted{-1234.5, `0 "days"`}, true},
	}
	source := workbook(false, notes, table).wantRows(t, input.Mapping{States: []string{"x"}}, "007 0 0 [0.123456789012345] | 2 0 0.5 [NaN] | 2 0 1.5 [-1234.5]")
	wantNotice(t, source, `read the sheet "S2"`)
	wantNotice(t, workbook(false, table).wantRows(t, input.Mapping{}, "007 0 0 [0.123456789012345] | 2 0 0.5 [NaN] | 2 0 1.5 [-1234.5]"), `"sure": it is text`)
}

func TestDatesInASheet(t *testing.T) {
	for from1904, zero := range map[bool]float64{false: 45292, true: 43830} { // 1 January 2024
		dates := [][]any{{"time", "x"}, {formatted{zero, 14}, 3}, {formatted{zero + 1.25, "d mmm"}, 5}, {formatted{zero + 2.5/86400, 22}, 9}}
		source := workbook(from1904, dates).wantRows(t, input.Mapping{Calendar: input.Calendar{Unit: "s"}}, "a 0 0 [3] | a 0 108000 [5] | a 0 2.5 [9]")
		wantNotice(t, source, "from 2024-01-01T00:00:00Z")
	}
	clocks := [][]any{{"time", "x"}, {formatted{1.0 / 3, 20}, 3}, {formatted{1.5, "[h]:mm"}, 5}}
	workbook(false, clocks).wantRows(t, input.Mapping{}, "a 0 8 [3] | a 0 36 [5]")
}

func TestBadWorkbooks(t *testing.T) {
	table := [][]any{{"time", "x"}, {0, 3}, {1, 5}}
	two := workbook(false, table, [][]any{{"time", "x"}, {2, 9}})
	two.wantRows(t, input.Mapping{Sheet: "s2"}, "a 0 2 [9]")

	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	must(w.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 1 << 40}))
	check(w.Close())
	for phrase, f := range map[string]files{
		"--sheet":               two,
		`row 5, column "x"`:     workbook(false, append(table, []any{2, "high"})),
		"the cell E5":           workbook(false, append(table, []any{2, 7, nil, "stray"})),
		"row of totals":         workbook(false, [][]any{{"note", "time", "x"}, {nil, 0, 3}, {nil, 1, 5}, {"Total", 1, 8}}),
		"no header and no rows": workbook(false, nil),
		"the limit is 512 MiB":  {"a.xlsx": bomb.String()},
		"cut short":             {"a.xlsx": two["a.xlsx"][:900]},
	} {
		_, _, err := f.read(input.Mapping{})
		wantMistake(t, err, "a.xlsx", phrase)
	}
}
