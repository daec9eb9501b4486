package reader_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"condp/internal/reader"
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
	hidden := [][]any{{"time", "x"}, {formatted{45292.75, 21}, 3}, {formatted{45293.25, "h:mm:ss"}, 5}}
	wantNotice(t, workbook(false, hidden).wantRows(t, input.Mapping{}, "a 0 0 [3] | a 0 0.5 [5]"), "from 2024-01-01T18:00:00Z")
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

func TestTextInASheetStaysText(t *testing.T) {
	table := [][]any{{"env", "time", "x"}, {"1", 0, 5}, {"1.0", 0, 6}, {"1E-3", 0, 7}, {0.001, 0, 1.234}, {1, 1, "2,5"}}
	workbook(false, table).wantRows(t, input.Mapping{}, "1 0 0 [5] | 1.0 0 0 [6] | 1E-3 0 0 [7] | 0.001 0 0 [1.234] | 1 0 1 [2.5]")
}

// written returns a workbook whose rows under the header time, x, y have this XML, and that has any other parts.
func written(rows string, others map[string]string) files {
	parts := map[string]string{
		"_rels/.rels":     `<Relationships><Relationship Id="1" Type="t/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook><sheets><sheet name="S" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="t/worksheet" Target="/xl/s.xml"/>
			<Relationship Id="2" Type="t/styles" Target="styles.xml"/><Relationship Id="3" Type="t/sharedStrings" Target="texts.xml"/></Relationships>`,
		"xl/texts.xml": `<sst><si><r><t>ti</t></r><r><t>me</t></r><rPh><t>taimu</t></rPh></si><si><t>_x0078_</t></si></sst>`,
		"xl/s.xml": `<worksheet><sheetData><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="inlineStr"><is><t>y</t></is></c></row>` +
			rows + `</sheetData></worksheet>`,
	}
	maps.Copy(parts, others)
	return files{"a.xlsx": zipFile(zip.Deflate, parts)}
}

const firstRow = `<row><c><v>0</v></c><c><v>4</v></c><c><v>5</v></c></row>`

func TestFormulas(t *testing.T) {
	rows := func(y string) string { return firstRow + `<row><c><v>1</v></c><c><v>6</v></c>` + y + `</row>` }
	xy := input.Mapping{States: []string{"x", "y"}}
	written(rows(`<c><f>B3-6</f><v>0</v></c>`), nil).wantRows(t, xy, "a 0 0 [4 5] | a 0 1 [6 0]")
	written(rows(`<c t="str"><f>""</f><v/></c>`), nil).wantRows(t, xy, "a 0 0 [4 5] | a 0 1 [6 NaN]")
	deferred := map[string]string{"xl/workbook.xml": `<workbook><sheets><sheet name="S" r:id="1"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`}
	for _, f := range []files{
		written(rows(`<c><f>B3</f><v/></c>`), nil),
		written(rows(`<c t="str"><f>B3</f></c>`), nil),
		written(rows(`<c><f>B3</f><v>0</v></c>`), deferred),
	} {
		f.wantRefusal(t, input.Mapping{}, `row 3, column "y"`, "formula")
		f.wantRows(t, input.Mapping{States: []string{"x"}}, "a 0 0 [4] | a 0 1 [6]")
	}
	written(`<row><c><f>0</f></c></row>`+firstRow, nil).wantRefusal(t, input.Mapping{}, `row 2, column "time"`, "formula")
}

func TestLargePartsOfAWorkbook(t *testing.T) {
	for part, mebibytes := range map[string]int{"xl/styles.xml": 33, "xl/workbook.xml": 5, "_rels/.rels": 5} {
		written(firstRow, map[string]string{part: strings.Repeat(" ", mebibytes<<20)}).wantRefusal(t, input.Mapping{}, part, "the limit is")
	}
	written(`<row><c><v>`+strings.Repeat("1", 2*reader.MaxRowBytes)+`</v></c></row>`, nil).wantRefusal(t, input.Mapping{}, "limit")
	written(firstRow, map[string]string{"xl/theme/theme1.xml": "<never read"}).wantRows(t, input.Mapping{}, "a 0 0 [4 5]")
	written("", map[string]string{"xl/s.xml": `<worksheet><sheetData>` + firstRow}).wantRefusal(t, input.Mapping{}, "cut short")
}

func FuzzSheet(f *testing.F) {
	const styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[h]:mm"/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs></styleSheet>`
	f.Add(firstRow+`<row r="9"><c r="A9" s="1"><v>1.5</v></c><c t="s"><f>A1</f><v>1</v></c></row>`, styles)
	f.Fuzz(func(t *testing.T, rows, styles string) {
		wantRowsOrMistake(t, written(rows, map[string]string{"xl/styles.xml": styles}), input.Mapping{}, "a.xlsx")
	})
}
