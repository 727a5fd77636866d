// Package ubjson reads Universal Binary JSON (draft 12) from memory. It
// allocates nothing from a count that the remaining bytes cannot back.
package ubjson

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// MaxDepth is the deepest nesting of arrays and objects that a Decoder reads.
const MaxDepth = 64

// Decoder reads values in the order in which they are stored. After an error,
// its position is undefined. Data that ends early gives [io.ErrUnexpectedEOF].
type Decoder struct {
	data  []byte
	pos   int
	depth int
	// implied is the marker of the next value when its container gave one for
	// all of its elements, and otherwise 0.
	implied byte
}

// NewDecoder returns a decoder of data, which it does not change.
func NewDecoder(data []byte) *Decoder { return &Decoder{data: data} }

// widths holds the size of each kind of number.
var widths = [256]uint8{'i': 1, 'U': 1, 'I': 2, 'l': 4, 'L': 8, 'd': 4, 'D': 8}

func number(marker byte, b []byte) float64 {
	switch marker {
	case 'i':
		return float64(int8(b[0]))
	case 'U':
		return float64(b[0])
	case 'I':
		return float64(int16(binary.BigEndian.Uint16(b)))
	case 'l':
		return float64(int32(binary.BigEndian.Uint32(b)))
	case 'L':
		return float64(int64(binary.BigEndian.Uint64(b)))
	case 'd':
		return float64(math.Float32frombits(binary.BigEndian.Uint32(b)))
	default:
		return math.Float64frombits(binary.BigEndian.Uint64(b))
	}
}

func (d *Decoder) take(n int) ([]byte, error) {
	if n > len(d.data)-d.pos {
		return nil, io.ErrUnexpectedEOF
	}
	d.pos += n
	return d.data[d.pos-n : d.pos], nil
}

// accept reads the next byte if it is c.
func (d *Decoder) accept(c byte) bool {
	if d.pos == len(d.data) || d.data[d.pos] != c {
		return false
	}
	d.pos++
	return true
}

func (d *Decoder) marker() (byte, error) {
	if m := d.implied; m != 0 {
		d.implied = 0
		return m, nil
	}
	b, err := d.take(1)
	if err != nil {
		return 0, err
	}
	return b[0], nil
}

func (d *Decoder) unexpected(marker byte, want string) error {
	return fmt.Errorf("byte %d: found marker %+q where %s should be", d.pos, marker, want)
}

func (d *Decoder) expect(marker byte, want string) error {
	m, err := d.marker()
	if err == nil && m != marker {
		return d.unexpected(m, want)
	}
	return err
}

// Number reads a number, or a Boolean as 0 or 1.
func (d *Decoder) Number() (float64, error) {
	m, err := d.marker()
	switch {
	case err != nil:
		return 0, err
	case m == 'T':
		return 1, nil
	case m == 'F':
		return 0, nil
	case widths[m] == 0:
		return 0, d.unexpected(m, "a number")
	}
	b, err := d.take(int(widths[m]))
	if err != nil {
		return 0, err
	}
	return number(m, b), nil
}

// count reads how many things follow, each of at least size bytes.
func (d *Decoder) count(size int) (int, error) {
	n, err := d.Number()
	switch {
	case err != nil:
		return 0, err
	case n < 0 || n != math.Trunc(n):
		return 0, fmt.Errorf("byte %d: %v is not a length", d.pos, n)
	case n > float64((len(d.data)-d.pos)/size):
		return 0, io.ErrUnexpectedEOF
	}
	return int(n), nil
}

func (d *Decoder) text() ([]byte, error) {
	n, err := d.count(1)
	if err != nil {
		return nil, err
	}
	return d.take(n)
}

// Text reads a string.
func (d *Decoder) Text() (string, error) {
	if err := d.expect('S', "a string"); err != nil {
		return "", err
	}
	b, err := d.text()
	return string(b), err
}

// header reads what may follow a container's opening: the marker of all of its
// elements (else 0) and their number (else -1).
func (d *Decoder) header() (marker byte, n int, err error) {
	if d.accept('$') {
		if marker, err = d.marker(); err != nil {
			return 0, 0, err
		}
		// An element of no bytes would let a short file ask for any amount of work.
		if widths[marker] == 0 && marker != 'S' && marker != 'C' {
			return 0, 0, d.unexpected(marker, "the type of a number or a string")
		}
		if err := d.expect('#', "a count"); err != nil {
			return 0, 0, err
		}
	} else if !d.accept('#') {
		return 0, -1, nil
	}
	n, err = d.count(max(int(widths[marker]), 1))
	return marker, n, err
}

// elements calls visit for each element of a container that was just opened.
func (d *Decoder) elements(closing byte, visit func(key []byte) error) error {
	if d.depth++; d.depth > MaxDepth {
		return fmt.Errorf("byte %d: nesting is deeper than the limit of %d", d.pos, MaxDepth)
	}
	marker, n, err := d.header()
	for i := 0; err == nil && (i < n || n < 0 && !d.accept(closing)); i++ {
		var key []byte
		if closing == '}' {
			if key, err = d.text(); err != nil {
				break
			}
		}
		d.implied = marker
		err = visit(key)
	}
	d.depth--
	return err
}

// Object calls member for each key of an object. It must read the key's value.
func (d *Decoder) Object(member func(key string) error) error {
	if err := d.expect('{', "an object"); err != nil {
		return err
	}
	return d.elements('}', func(key []byte) error { return member(string(key)) })
}

// Array calls element for each value of an array. It must read that value.
func (d *Decoder) Array(element func() error) error {
	if err := d.expect('[', "an array"); err != nil {
		return err
	}
	return d.elements(']', func([]byte) error { return element() })
}

// packed reads an array of one kind of number, if one is next. Otherwise it
// reads nothing and returns the marker 0.
func (d *Decoder) packed() (marker byte, values []byte) {
	start := d.pos
	if d.implied == 0 && d.accept('[') {
		if m, n, err := d.header(); err == nil && widths[m] > 0 {
			values, _ = d.take(n * int(widths[m])) // header has checked the length.
			return m, values
		}
	}
	d.pos = start
	return 0, nil
}

// Numbers passes over an array of numbers, so that the caller can weigh its
// length n first. At any later time, read stores them in a dst of that length.
func (d *Decoder) Numbers() (n int, read func(dst []float64) error, err error) {
	if m, b := d.packed(); m != 0 {
		width := int(widths[m])
		return len(b) / width, func(dst []float64) error {
			for i := range dst {
				dst[i] = number(m, b[i*width:])
			}
			return nil
		}, nil
	}
	start := *d
	err = d.Array(func() error {
		n++
		_, err := d.Number()
		return err
	})
	return n, func(dst []float64) error {
		again := start
		return again.Array(func() (err error) {
			dst[0], err = again.Number()
			dst = dst[1:]
			return err
		})
	}, err
}

// Skip reads any value and drops it.
func (d *Decoder) Skip() error {
	if m, _ := d.packed(); m != 0 {
		return nil
	}
	m, err := d.marker()
	if err != nil {
		return err
	}
	switch m {
	case 'Z', 'T', 'F':
	case 'C':
		_, err = d.take(1)
	case 'S', 'H':
		_, err = d.text()
	case '[':
		err = d.elements(']', func([]byte) error { return d.Skip() })
	case '{':
		err = d.elements('}', func([]byte) error { return d.Skip() })
	default:
		if widths[m] == 0 {
			return d.unexpected(m, "a value")
		}
		_, err = d.take(int(widths[m]))
	}
	return err
}

// End reports an error if any data is left.
func (d *Decoder) End() error {
	if d.pos < len(d.data) {
		return fmt.Errorf("byte %d: data follows the end of the document", d.pos)
	}
	return nil
}
