package fhir

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"mime"
	"os"
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"

	"github.com/accrual/accrual/internal/spill"
)

// formOf returns the form of a media type. Data with none is taken for text.
func formOf(contentType []byte) form {
	name, _, _ := bytes.Cut(contentType, []byte(";"))
	switch string(bytes.ToLower(bytes.TrimSpace(name))) {
	case "text/plain", "text/markdown", "":
		return plain
	case "text/html", "application/xhtml+xml":
		return markup
	}
	return foreign
}

// decodeText turns an attachment's data into plain UTF-8, which is valid until
// the next call.
func (t *texts) decodeText(contentType, data []byte) ([]byte, form) {
	f := formOf(contentType)
	if f == foreign {
		return nil, f
	}
	if bytes.IndexByte(data, ' ') >= 0 || bytes.IndexByte(data, '\t') >= 0 {
		data = bytes.Join(bytes.Fields(data), nil)
	}
	text, err := base64.RawStdEncoding.AppendDecode(t.room[:0], bytes.TrimRight(data, "=\r\n"))
	if t.room = text; err != nil {
		return nil, garbled
	}
	if bytes.HasPrefix(text, []byte("%PDF-")) || bytes.HasPrefix(text, []byte(`{\rtf`)) {
		return nil, foreign
	}
	if string(contentType) != t.contentType {
		_, parameters, _ := mime.ParseMediaType(string(contentType))
		t.contentType, t.label = string(contentType), parameters["charset"]
		_, t.charset = charset.Lookup(t.label)
	}
	if t.label != "" && t.charset == "" {
		return nil, garbled
	}
	if t.label != "" && t.charset != "utf-8" || !utf8.Valid(text) {
		encoding, _, _ := charset.DetermineEncoding(text, t.contentType)
		if text, err = encoding.NewDecoder().Bytes(text); err != nil {
			return nil, garbled
		}
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	if text = bytes.TrimPrefix(text, []byte(bom)); bytes.IndexByte(text, 0) >= 0 {
		return nil, foreign
	}
	if f == markup {
		text = stripHTML(text)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, empty
	}
	return text, f
}

// stripHTML returns the text that a browser would show, with a line for each
// line, row or item, and an empty line between paragraphs.
func stripHTML(page []byte) (text []byte) {
	var hidden, verbatim bool
	endLine := func(breaks string) {
		if text = bytes.TrimRight(text, " "); len(text) > 0 {
			for !bytes.HasSuffix(text, []byte(breaks)) {
				text = append(text, '\n')
			}
		}
	}
	space := func() {
		if len(text) > 0 && !isSpace(text[len(text)-1]) {
			text = append(text, ' ')
		}
	}
	for z := html.NewTokenizer(bytes.NewReader(page)); ; {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			return bytes.TrimSpace(text)
		case html.TextToken:
			if hidden {
				continue
			}
			for _, c := range bytes.ReplaceAll(z.Text(), []byte("\u00a0"), []byte(" ")) {
				if isSpace(c) && !verbatim {
					space()
				} else {
					text = append(text, c)
				}
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			if kind == html.SelfClosingTagToken {
				z.NextIsNotRawText()
			}
			switch name, _ := z.TagName(); atom.Lookup(name) {
			case atom.Script, atom.Style, atom.Title:
				hidden = kind == html.StartTagToken
			case atom.Br:
				text = append(bytes.TrimRight(text, " "), '\n')
			case atom.Td, atom.Th, atom.Dd:
				space()
			case atom.Div, atom.Li, atom.Tr, atom.Dt, atom.Caption:
				endLine("\n")
			case atom.Pre:
				verbatim = kind == html.StartTagToken
				endLine("\n")
			case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Ul, atom.Ol, atom.Dl, atom.Table:
				endLine("\n")
			case atom.P, atom.Hr, atom.Blockquote, atom.Section, atom.Article, atom.Header, atom.Footer:
				endLine("\n\n")
			}
		}
	}
}

// texts keeps the notes' texts until their patients are known: the first in a
// private file, and the last in memory.
type texts struct {
	limit   int
	file    *os.File
	written int64
	tail    []byte
	room    []byte

	// The media type that was met last, with its charset as written and by its
	// standard name.
	contentType, label, charset string
}

func (t *texts) stored() int64 { return t.written + int64(len(t.tail)) }

// store returns the place of a text.
func (t *texts) store(text []byte) (place int64, err error) {
	place = t.stored()
	t.tail = append(binary.LittleEndian.AppendUint32(t.tail, uint32(len(text))), text...)
	if len(t.tail) < t.limit {
		return place, nil
	}
	if t.file == nil {
		if t.file, err = spill.File(""); err != nil {
			return 0, err
		}
	}
	if _, err := t.file.Write(t.tail); err != nil {
		return 0, fmt.Errorf("spilling to the temporary folder: %w", err)
	}
	t.written, t.tail = t.written+int64(len(t.tail)), t.tail[:0]
	return place, nil
}

// load returns a text, which is valid until the next call.
func (t *texts) load(place int64) ([]byte, error) {
	if place >= t.written {
		b := t.tail[place-t.written:]
		return b[4:][:binary.LittleEndian.Uint32(b)], nil
	}
	var head [4]byte
	_, err := t.file.ReadAt(head[:], place)
	if size := int(binary.LittleEndian.Uint32(head[:])); err == nil {
		t.room = slices.Grow(t.room[:0], size)[:size]
		_, err = t.file.ReadAt(t.room, place+4)
	}
	if err != nil {
		return nil, fmt.Errorf("reading back from the temporary folder: %w", err)
	}
	return t.room, nil
}

func (t *texts) close() {
	if t.file != nil {
		_ = t.file.Close()
	}
}
