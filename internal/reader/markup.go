package reader

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/htmlindex"
)

// markup streams the elements of an XML document, in bounded memory.
type markup struct {
	io.Closer
	source  *lineReader
	decoder *xml.Decoder
	depth   int // how many elements are open
}

// element is the start of one, with no regard to namespaces.
type element struct {
	name       string
	attributes []xml.Attr
}

func longMarkup() error {
	return &Error{Problem: fmt.Sprintf("a cell or a tag is longer than the limit of %d bytes", MaxRowBytes), Advice: "Shorten it, or save the sheet as CSV."}
}

func newMarkup(content io.ReadCloser) *markup {
	source := &lineReader{text: content}
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = func(name string, raw io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(raw), nil
	}
	return &markup{Closer: content, source: source, decoder: decoder}
}

// token returns io.EOF only at the end of a whole document.
func (m *markup) token() (xml.Token, error) {
	m.source.budget = MaxRowBytes
	token, err := m.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		m.depth++
	case xml.EndElement:
		m.depth--
	}
	switch {
	case m.source.budget < 0:
		return nil, longMarkup()
	case m.depth < 0, m.depth > 0 && errors.Is(err, io.EOF):
		return nil, io.ErrUnexpectedEOF
	}
	return token, err
}

// within yields the elements that start before the open one of that depth ends,
// or for 0 before the document does.
func (m *markup) within(depth int) iter.Seq2[element, error] {
	return func(yield func(element, error) bool) {
		for m.depth >= depth {
			token, err := m.token()
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(element{}, err)
				return
			}
			if start, ok := token.(xml.StartElement); ok && !yield(element{start.Name.Local, start.Attr}, nil) {
				return
			}
		}
	}
}

// text reads the element just opened to its end, and returns the text in it.
func (m *markup) text() (string, error) {
	var text []byte
	for depth := m.depth; m.depth >= depth; {
		token, err := m.token()
		if err != nil {
			return "", err
		}
		if data, ok := token.(xml.CharData); ok {
			text = append(text, data...)
		}
		if len(text) > MaxRowBytes {
			return "", longMarkup()
		}
	}
	return string(text), nil
}

func (e element) attribute(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e element) flag(name string) bool {
	value := e.attribute(name)
	return value == "1" || value == "true"
}
