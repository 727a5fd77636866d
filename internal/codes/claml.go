package codes

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/accrual/accrual/internal/records/table"
)

// maxClaML bounds a ClaML file once it is unpacked.
const maxClaML = 256 << 20

// class is a Class element of ClaML (ISO 13120).
type class struct {
	Code    string `xml:"code,attr"`
	Kind    string `xml:"kind,attr"`
	Parents []struct {
		Code string `xml:"code,attr"`
	} `xml:"SuperClass"`
	Rubrics []struct {
		Kind   string  `xml:"kind,attr"`
		Labels []label `xml:"Label"`
	} `xml:"Rubric"`
}

// label is an element's text, with that of any markup within it.
type label struct{ text []byte }

func (l *label) UnmarshalXML(d *xml.Decoder, _ xml.StartElement) error {
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if text, ok := token.(xml.CharData); ok {
			l.text = append(l.text, text...)
		}
	}
}

func (b *builder) readClaML(data []byte) error {
	text, err := table.Decompress(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("%s: %w", b.file, err)
	}
	limited := &io.LimitedReader{R: text, N: maxClaML}
	d := xml.NewDecoder(limited)
	d.CharsetReader = func(name string, r io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(r), nil
	}
	for root := true; ; {
		token, err := d.Token()
		line, _ := d.InputPos()
		switch start, ok := token.(xml.StartElement); {
		case !ok:
		case root && start.Name.Local != "ClaML":
			err = fmt.Errorf("the XML is <%.40s>, not <ClaML>", start.Name.Local)
		case root:
			root = false
		case start.Name.Local == "Class":
			var c class
			if err = d.DecodeElement(&c, &start); err == nil {
				err = b.addClass(c)
			}
		}
		switch {
		case limited.N == 0:
			return fmt.Errorf("%s is larger than %d MiB", b.file, maxClaML>>20)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s:%d: %w", b.file, line, err)
		}
	}
}

// addClass adds a chapter, a block or, where a code's spelling does not tell its
// place, a code.
func (b *builder) addClass(c class) (err error) {
	// A class is known by a name that no recipe can write, since a chapter's code
	// such as V would pass for the first character of a code.
	byCode := func(code string) int32 { return b.node(bounds{1: " " + code}, "") }
	var n int32
	switch kind := strings.ToLower(c.Kind); {
	case !b.system.ranged():
		byCode = func(code string) int32 { n, _ := b.addCode(code); return n }
		n = byCode(c.Code)
	case kind == "chapter":
		n = byCode(c.Code)
	case kind == "block":
		first, last := ends(b.system, c.Code)
		if n, err = b.addRange(first, last); err != nil {
			return err
		}
		b.link(byCode(c.Code), n)
	default:
		return nil
	}
	for _, parent := range c.Parents {
		b.link(byCode(parent.Code), n)
	}
	for _, rubric := range c.Rubrics {
		for _, l := range rubric.Labels {
			if rubric.Kind == "preferred" && c.Kind != "category" {
				b.addTitle(strings.Join(strings.Fields(string(l.text)), " "), n)
			}
		}
	}
	return nil
}

// addTitle is addName, but leaves the node's parent to its SuperClass.
func (b *builder) addTitle(title string, n int32) {
	parent := b.nodes[n].parent
	b.addName(title, n)
	b.nodes[n].parent = parent
}
