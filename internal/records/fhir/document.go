package fhir

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// document is a scanned JSON value. What its methods return is valid until the
// next scan.
type document struct {
	scanner
	// scratch holds strings with escapes once they are decoded.
	scratch []byte
}

// node is a value in a document. Zero is an absent one, which every method takes.
type node int32

const root node = 1

// kind returns the first byte of a value, or 0.
func (d *document) kind(n node) byte {
	switch start := d.tokens[n].start; {
	case n == 0:
		return 0
	case start == reopened:
		return '{'
	default:
		return d.data[start]
	}
}

// raw returns a value as it is written.
func (d *document) raw(n node) []byte { return d.data[d.tokens[n].start:d.tokens[n].end] }

// children yields the members of an object or the elements of an array.
func (d *document) children(n node) iter.Seq[node] {
	return func(yield func(node) bool) {
		for child, end := n+1, d.tokens[n].next; child < end; child = d.tokens[child].next {
			if !yield(child) {
				return
			}
		}
	}
}

// each yields the elements of an array. A lone value stands for an array of one.
func (d *document) each(n node) iter.Seq[node] {
	return func(yield func(node) bool) {
		end := d.tokens[n].next
		if d.kind(n) == '[' {
			n++
		}
		for ; n < end; n = d.tokens[n].next {
			if !yield(n) {
				return
			}
		}
	}
}

// first returns the first of each.
func (d *document) first(n node) node {
	for element := range d.each(n) {
		return element
	}
	return 0
}

func (d *document) key(n node) []byte {
	t := &d.tokens[n]
	if d.escaped {
		return d.unescape(t.key.from, t.key.to)
	}
	return d.data[t.key.from:t.key.to]
}

func (d *document) unescape(from, to int32) []byte {
	if bytes.IndexByte(d.data[from:to], '\\') < 0 {
		return d.data[from:to]
	}
	at := len(d.scratch)
	// The scan has checked the syntax. What is left to fail is a lone surrogate,
	// which becomes U+FFFD.
	d.scratch, _ = jsontext.AppendUnquote(d.scratch, d.data[from-1:to+1])
	return d.scratch[at:len(d.scratch):len(d.scratch)]
}

// get returns a member of an object. A null is absent.
func (d *document) get(n node, name string) node {
	for child := range d.children(n) {
		if string(d.key(child)) == name && d.kind(child) != 'n' {
			return child
		}
	}
	return 0
}

// text returns a string's content, or a number or a boolean as it is written.
func (d *document) text(n node) []byte {
	t := &d.tokens[n]
	switch d.kind(n) {
	case 0, '{', '[', 'n':
		return nil
	case '"':
		if d.escaped {
			return d.unescape(t.start+1, t.end-1)
		}
		return d.data[t.start+1 : t.end-1]
	}
	return d.data[t.start:t.end]
}

// field returns the text of a member.
func (d *document) field(n node, name string) []byte { return d.text(d.get(n, name)) }

// extension returns the first of a list of extensions whose URL ends so.
func (d *document) extension(list node, suffix string) node {
	for e := range d.each(list) {
		if bytes.HasSuffix(d.field(e, "url"), []byte(suffix)) {
			return e
		}
	}
	return 0
}

// either returns the first text that is not empty.
func either(texts ...[]byte) []byte {
	for _, text := range texts {
		if len(text) > 0 {
			return text
		}
	}
	return nil
}
