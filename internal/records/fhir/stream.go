package fhir

import (
	"bytes"
	"errors"
	"io"
)

const bom = "\ufeff"

var errXML = errors.New("this is XML, and FHIR is read only as JSON: export it with _format=json")

// stream finds the resources in NDJSON, Bundles and arrays. It holds one
// resource in memory at a time.
type stream struct {
	document
	// window is the text at hand, and rest the end of it that is not yet scanned.
	// It lies in buffer, unless there never was a source.
	source               io.Reader
	window, rest, buffer []byte
	windowStops          stops
	// line is that of rest, and began that of the document.
	line, began int
	// bundle numbers the Bundle being read from 1, and bundles counts them.
	bundle, bundles int32

	// visit takes a resource and the Bundle entry that holds it. Either may be absent.
	visit func(resource, entry node) error
	// other takes the type of a resource that has entries but is no Bundle.
	other func(name []byte)
}

// walk visits every resource. After an error, line is its place.
func (s *stream) walk() error {
	for {
		switch c, err := s.peek(); {
		case errors.Is(err, errShort):
			return nil
		case err != nil:
			return err
		case c == bom[0]:
			// Files that were joined have a mark each.
			for len(s.rest) < len(bom) && err == nil {
				err = s.fill()
			}
			if !bytes.HasPrefix(s.rest, []byte(bom)) {
				return broken("a resource must begin with {")
			}
			s.rest = s.rest[len(bom):]
		case c == '<':
			return errXML
		case c == '[':
			if err := s.array(false, 0); err != nil {
				return err
			}
		case c != '{':
			return broken("a resource must begin with {")
		default:
			if err := s.item(false, 0); err != nil {
				return err
			}
		}
	}
}

// item reads a resource, or if wrapped an entry.
func (s *stream) item(wrapped bool, depth int) error {
	err := s.next(wrapped, 0)
	switch {
	case err == nil && wrapped:
		return s.visit(s.get(root, "resource"), root)
	case err == nil:
		return s.visit(root, 0)
	case !errors.Is(err, errEntries):
		return err
	}

	resource, open := root, 1
	if wrapped {
		resource, open = s.get(root, "resource"), 2
	}
	name, began := string(s.field(resource, "resourceType")), s.began
	outer := s.bundle
	s.bundles++
	s.bundle = s.bundles
	if err := s.array(true, depth+open); err != nil {
		return err
	}
	s.bundle = outer
	if err := s.next(wrapped, open); errors.Is(err, errEntries) {
		return broken(`"entry" is there twice`)
	} else if err != nil {
		return err
	}
	if name == "" {
		name = string(s.field(node(open), "resourceType"))
	}
	if s.began = began; name != "Bundle" {
		s.other([]byte(name))
	}
	return nil
}

// array reads an array of resources, or if wrapped of entries.
func (s *stream) array(wrapped bool, depth int) error {
	if depth++; depth > maxDepth {
		return errDepth
	}
	s.rest = s.rest[1:]
	c, err := s.peek()
	for more := c != ']'; err == nil && more; {
		if err = s.item(wrapped, depth); err != nil {
			return err
		}
		if c, err = s.peek(); err == nil && c != ',' && c != ']' {
			return broken("a comma or a closing bracket is missing")
		}
		if more = c == ','; more {
			s.rest = s.rest[1:]
			_, err = s.peek()
		}
	}
	if err == nil {
		s.rest = s.rest[1:]
	}
	return err
}

// next scans a value, reading on until all of it is there.
func (s *stream) next(wrapped bool, open int) error {
	for s.began = s.line; ; {
		// The text must begin on a whole byte of the stops.
		at := len(s.window) - len(s.rest)
		text, from := s.window[at&^7:at+min(len(s.rest), maxBytes)], at&7
		end, lines, err := s.scan(text, s.windowStops[at/8:], from, wrapped, open)
		if s.scratch = s.scratch[:0]; err == nil {
			s.line, s.rest = s.line+lines, s.rest[end-from:]
			return nil
		}
		if errors.Is(err, errShort) {
			if len(s.rest) >= maxBytes {
				return errSize
			}
			if err = s.fill(); err == nil {
				continue
			}
			return err
		}
		if _, ok := errors.AsType[broken](err); ok && lines > 0 && !wrapped {
			if _, after, _ := bytes.Cut(s.rest, []byte("\n")); after[0] == '{' {
				// The next line of NDJSON began before this one was complete.
				return errShort
			}
		}
		s.line, s.rest = s.line+lines, s.rest[end-from:]
		return err
	}
}

// peek passes over white space and returns the byte after it.
func (s *stream) peek() (byte, error) {
	for {
		for i, c := range s.rest {
			if !isSpace(c) {
				s.rest = s.rest[i:]
				return c, nil
			}
			s.line += newline(c)
		}
		s.rest = nil
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
}

func (s *stream) hold(text []byte) {
	s.window, s.rest, s.windowStops = text, text, findStops(s.windowStops, text)
}

// fill makes rest longer, or returns errShort. It doubles what is there, so that
// scanning a large value again and again takes linear time.
func (s *stream) fill() error {
	if s.source == nil {
		return errShort
	}
	if size := min(2*len(s.rest), maxBytes); size > len(s.buffer) {
		s.buffer = make([]byte, size)
	}
	kept := copy(s.buffer, s.rest)
	n, err := io.ReadFull(s.source, s.buffer[kept:])
	if s.hold(s.buffer[:kept+n]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		s.source = nil
	} else if err != nil {
		return err
	}
	if n == 0 {
		return errShort
	}
	return nil
}
