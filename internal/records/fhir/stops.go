package fhir

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// stops has a bit for each byte of a text, set where a string's plain text must
// stop: at a quote, a backslash or a control character, and past the end. Most of
// FHIR is strings, and this lets the scanner step over one without reading it.
type stops []byte

// stopBlock is how many bytes a vector routine takes at once.
const stopBlock = 32

// findStops reuses the memory of s.
func findStops(s stops, text []byte) stops {
	const past = 16
	words := len(text) / 8
	s = slices.Grow(s[:0], words+past)[:words+past]
	done := markBlocks(s, text[:len(text)&^(stopBlock-1)])
	markWords(s[done/8:], text[done:])
	var last [8]byte
	copy(last[:], text[8*words:])
	markWords(s[words:], last[:])
	for i := words + 1; i < len(s); i++ {
		s[i] = 0xff
	}
	return s
}

// markWords marks the whole words of text.
func markWords(s stops, text []byte) {
	const each, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	for i := range s[:len(text)/8] {
		x := binary.LittleEndian.Uint64(text[8*i:])
		// Flipping bit 1 puts the quote next to the control characters. Each sum
		// carries into a byte's top bit unless the byte is a stop.
		plain := ((x&low^2*each)+(0x80-0x21)*each)&((x&low^'\\'*each)+low) | x
		s[i] = byte((^plain >> 7 & each) * 0x0102040810204080 >> 56)
	}
}

// next returns the first stop at or after i, which is at most the text's length.
func (s stops) next(i int) int {
	for ; ; i += 56 {
		at := uint(i) >> 3
		if x := binary.LittleEndian.Uint64(s[at:at+8:at+8]) >> (uint(i) & 7); x != 0 {
			return i + bits.TrailingZeros64(x)
		}
	}
}
