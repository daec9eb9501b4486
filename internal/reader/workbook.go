package reader

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// A workbook is a zip archive of XML parts (ECMA-376). They are read here, and
// not by excelize, which streams neither a cell's type nor its formula, loads
// parts that are not needed, and leaves copies of large ones in temporary files.

// workbook is what the sheets of an .xlsx file share.
type workbook struct {
	parts    map[string]*zip.File // by their paths in lower case
	sheets   []sheet
	from1904 bool
	// recalculates is set by a program that computes no formulas, and leaves that to whoever opens the file.
	recalculates bool
	styles       []display

	// The shared texts are kept end to end, as there may be millions of short ones.
	texts    strings.Builder
	textEnds []uint32
}

type sheet struct {
	name, part string
	visible    bool
}

// A relationship leads from one part to another.
type relationship struct{ id, kind, target string }

func openWorkbook(file *io.SectionReader) (*workbook, error) {
	b := &workbook{parts: map[string]*zip.File{}}
	if err := b.listParts(file); err != nil {
		return nil, err
	}
	root, err := b.relationships("")
	if err != nil {
		return nil, err
	}
	index := cmp.Or(targetOf(root, "officeDocument"), "xl/workbook.xml")
	if path.Ext(index) == ".bin" {
		return nil, &Error{Problem: "the workbook is in Excel's binary format, which cannot be read", Advice: resaveAdvice}
	}
	links, err := b.relationships(index)
	if err != nil {
		return nil, err
	}
	if err := b.readIndex(index, links); err != nil {
		return nil, err
	}
	if err := b.readStyles(targetOf(links, "styles")); err != nil {
		return nil, err
	}
	return b, b.readTexts(targetOf(links, "sharedStrings"))
}

const resaveAdvice = "Save it as .xlsx with no password, or as CSV."

// listParts refuses a workbook that is too large by its directory alone.
func (b *workbook) listParts(file *io.SectionReader) error {
	if startsWith(file, "\xd0\xcf\x11\xe0") {
		return &Error{Problem: "the workbook is locked by a password, or in the old .xls format", Advice: resaveAdvice}
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return err
	}
	var bytes uint64
	for _, entry := range archive.File {
		bytes += min(entry.UncompressedSize64, math.MaxInt64)
		if bytes > MaxBlockBytes {
			return tooLarge("the workbook, decompressed,", bytes, MaxBlockBytes, "Save the sheet as CSV.")
		}
		b.parts[partKey(entry.Name)] = entry
	}
	return nil
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// open starts to read a part that may take that many bytes.
func (b *workbook) open(name string, limit uint64) (*markup, error) {
	entry := b.parts[partKey(name)]
	if entry == nil {
		return nil, fmt.Errorf("it has no part %s", name)
	}
	if entry.UncompressedSize64 > limit {
		return nil, tooLarge("the workbook's part "+Quote(name)+", decompressed,", entry.UncompressedSize64, limit, "Save the sheet as CSV, or paste its values into a new workbook.")
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	return newMarkup(content), nil
}

// eachElement passes on every element of a part whose content is kept.
func (b *workbook) eachElement(name string, limit uint64, visit func(*markup, element) error) (err error) {
	part, err := b.open(name, limit)
	if err != nil {
		return err
	}
	defer closeInto(&err, part)
	for e, err := range part.within(0) {
		if err != nil {
			return err
		}
		if err := visit(part, e); err != nil {
			return err
		}
	}
	return nil
}

// relationships returns those of a part, or for "" those of the archive.
func (b *workbook) relationships(from string) (links []relationship, err error) {
	folder, name := path.Split(from)
	err = b.eachElement(folder+"_rels/"+name+".rels", maxIndexBytes, func(_ *markup, e element) error {
		target := e.attribute("Target")
		if !path.IsAbs(target) {
			target = path.Join(folder, target)
		}
		if e.name == "Relationship" {
			links = append(links, relationship{e.attribute("Id"), path.Base(e.attribute("Type")), target})
		}
		return nil
	})
	return links, err
}

func targetOf(links []relationship, kind string) string {
	link, _ := lo.Find(links, func(link relationship) bool { return link.kind == kind })
	return link.target
}

// readIndex lists the sheets that have cells, which a chart's has not.
func (b *workbook) readIndex(name string, links []relationship) error {
	worksheets := map[string]string{}
	for _, link := range links {
		if link.kind == "worksheet" {
			worksheets[link.id] = link.target
		}
	}
	listed := map[string]bool{}
	return b.eachElement(name, maxIndexBytes, func(_ *markup, e element) error {
		switch part := partKey(worksheets[e.attribute("id")]); {
		case e.name == "sheet" && listed[part]:
			return fmt.Errorf("two sheets share the part %s", part)
		case e.name == "sheet" && part != "":
			listed[part] = true
			b.sheets = append(b.sheets, sheet{e.attribute("name"), part, cmp.Or(e.attribute("state"), "visible") == "visible"})
		case e.name == "workbookPr":
			b.from1904 = b.from1904 || e.flag("date1904")
		case e.name == "calcPr":
			b.recalculates = e.flag("fullCalcOnLoad")
		}
		return nil
	})
}

// readStyles finds out what each style of cell shows a number as.
func (b *workbook) readStyles(name string) error {
	if b.parts[partKey(name)] == nil {
		return nil
	}
	custom, section := map[int]display{}, ""
	return b.eachElement(name, maxStyleBytes, func(part *markup, e element) error {
		if part.depth == 2 {
			section = e.name
		}
		id := atoi(e.attribute("numFmtId"))
		switch {
		case section == "numFmts" && e.name == "numFmt":
			custom[id] = customDisplay(e.attribute("formatCode"))
		case section == "cellXfs" && e.name == "xf":
			shows, ok := custom[id]
			if !ok {
				shows = builtInDisplay(id)
			}
			b.styles = append(b.styles, shows)
		}
		return nil
	})
}

func (b *workbook) readTexts(name string) error {
	if b.parts[partKey(name)] == nil {
		return nil
	}
	return b.eachElement(name, maxSharedTextBytes, func(part *markup, e element) error {
		if e.name != "si" {
			return nil
		}
		text, err := richText(part)
		b.texts.WriteString(text)
		b.textEnds = append(b.textEnds, uint32(b.texts.Len()))
		return err
	})
}

func (b *workbook) sharedText(index string) (string, error) {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 || i >= len(b.textEnds) {
		return "", fmt.Errorf("there is no shared text %s", index)
	}
	start := uint32(0)
	if i > 0 {
		start = b.textEnds[i-1]
	}
	return b.texts.String()[start:b.textEnds[i]], nil
}

// richText joins the runs of text in the element just opened, without any guide to their pronunciation.
func richText(part *markup) (string, error) {
	var runs strings.Builder
	for e, err := range part.within(part.depth) {
		if err != nil {
			return "", err
		}
		if e.name != "t" && e.name != "rPh" {
			continue
		}
		text, err := part.text()
		if err != nil {
			return "", err
		}
		if e.name == "t" {
			runs.WriteString(text)
		}
		if runs.Len() > MaxRowBytes {
			return "", longMarkup()
		}
	}
	return unescape(runs.String()), nil
}

// escaped matches how a workbook spells a character that XML cannot hold.
var escaped = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}
