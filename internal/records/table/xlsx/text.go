package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/accrual/accrual/internal/records/table/cell"
)

// stream reads a large part token by token.
type stream struct {
	decoder *xml.Decoder
	// budget is what the current item may still take.
	budget io.LimitedReader
}

func (w *Workbook) stream(part string, limit uint64) (*stream, error) {
	r, err := w.open(part, limit)
	if err != nil {
		return nil, err
	}
	s := &stream{budget: io.LimitedReader{R: r, N: maxItemBytes}}
	s.decoder = xml.NewDecoder(&s.budget)
	return s, nil
}

// token returns io.EOF only at the end of a part whose checksum is right.
func (s *stream) token() (xml.Token, error) {
	token, err := s.decoder.RawToken()
	switch {
	case err == nil:
		return token, nil
	case s.budget.N == 0:
		return nil, cell.ErrLongRow
	case errors.Is(err, io.EOF):
		return nil, io.EOF
	}
	return nil, errDamaged
}

// find moves past the start of the next element of this name.
func (s *stream) find(name string) (xml.StartElement, error) {
	for {
		s.budget.N = maxItemBytes
		token, err := s.token()
		if start, ok := token.(xml.StartElement); err != nil || ok && start.Name.Local == name {
			return start, err
		}
	}
}

// within is token inside an element, where the part may not end.
func (s *stream) within() (xml.Token, error) {
	token, err := s.token()
	if errors.Is(err, io.EOF) {
		err = errDamaged
	}
	return token, err
}

// content appends the text of a cell or a shared text, up to the element's end.
// Phonetic guides and a formula's own text are no part of it.
func (s *stream) content(dst []byte, element string) (text []byte, formula bool, err error) {
	for wanted, phonetic := false, false; ; {
		token, err := s.within()
		switch t := token.(type) {
		case nil:
			return dst, formula, err
		case xml.StartElement:
			name := t.Name.Local
			wanted, phonetic, formula = name == "v" || name == "t", phonetic || name == "rPh", formula || name == "f"
		case xml.CharData:
			if wanted && !phonetic {
				dst = append(dst, t...)
			}
		case xml.EndElement:
			if t.Name.Local == element {
				return dst, formula, nil
			}
			wanted, phonetic = false, phonetic && t.Name.Local != "rPh"
		}
	}
}

// unescape replaces, in place, each _x000D_ with the UTF-16 unit that it stands for.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	const width = len("_x000D_")
	unit := func(s []byte) (rune, bool) {
		if len(s) < width || s[0] != '_' || s[1] != 'x' || s[width-1] != '_' {
			return 0, false
		}
		n, err := strconv.ParseUint(string(s[2:width-1]), 16, 16)
		return rune(n), err == nil
	}
	out := text[:0]
	for len(text) > 0 {
		r, ok := unit(text)
		if !ok {
			out, text = append(out, text[0]), text[1:]
			continue
		}
		text = text[width:]
		if second, ok := unit(text); ok && utf16.IsSurrogate(r) {
			r, text = utf16.DecodeRune(r, second), text[width:]
		}
		out = utf8.AppendRune(out, r)
	}
	return out
}

// sharedTexts are the texts that cells refer to by number.
type sharedTexts struct {
	data []byte
	// The nth lies from ends[n] to ends[n+1].
	ends []uint32
}

func (w *Workbook) readShared() error {
	t := &w.shared
	t.data, t.ends = nil, []uint32{0}
	if w.parts[partKey(w.sharedPart)] == nil {
		return nil
	}
	s, err := w.stream(w.sharedPart, maxSharedBytes)
	if err != nil {
		return err
	}
	for {
		if _, err := s.find("si"); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		from := len(t.data)
		if t.data, _, err = s.content(t.data, "si"); err != nil {
			return err
		}
		t.data = append(t.data[:from], bytes.TrimSpace(unescape(t.data[from:]))...)
		t.ends = append(t.ends, uint32(len(t.data)))
	}
}
