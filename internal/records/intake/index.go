package intake

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/accrual/accrual/internal/records/huge"
)

// The seeds keep a file from being written so that its keys collide.
var (
	seed         = maphash.MakeSeed()
	seedA, seedB = rand.Uint64(), rand.Uint64()
)

// tag stands for a key in twelve bytes. A short key is all there, with its
// length. Of a long one it holds a hash, the length, and in an index the
// offset of its text.
type tag struct{ a, b, c uint32 }

const (
	shortKey = 11
	// long marks the tag of a long key, whose length is below it.
	long = 1 << 31
)

func tagOf(key []byte) tag {
	n := len(key)
	length := uint32(n+1) << 24
	switch {
	case n > shortKey:
		return tag{uint32(maphash.Bytes(seed, key)), 0, long | uint32(n)}
	case n >= 8:
		return tag{binary.LittleEndian.Uint32(key), binary.LittleEndian.Uint32(key[4:]), length | binary.LittleEndian.Uint32(key[n-4:])>>8}
	case n >= 4:
		return tag{binary.LittleEndian.Uint32(key), binary.LittleEndian.Uint32(key[n-4:]), length}
	case n > 0:
		return tag{uint32(key[0]) | uint32(key[n/2])<<8 | uint32(key[n-1])<<16, 0, length}
	}
	return tag{c: length}
}

func (t tag) hash() uint32 {
	if t.c&long != 0 {
		return t.a
	}
	high, low := bits.Mul64((uint64(t.a)<<32|uint64(t.b))^seedA, uint64(t.c)^seedB)
	return uint32((high ^ low) * 0x9e3779b97f4a7c15 >> 32)
}

// index maps keys to numbers. When events come in no order, finding their
// patients is mostly waiting for memory. So unlike a map, an index finds a
// short key in one cache line, and can fetch the lines for many keys at once.
type index struct {
	// slots is open-addressed, at most half full, and a power of two long.
	slots []slot
	// text holds the long keys.
	text  []byte
	count int32
	// warmth keeps the loads of warm from being optimised away.
	warmth uint32
}

// slot is empty when its tag is zero.
type slot struct {
	tag
	number int32
}

func newIndex() *index { return &index{slots: make([]slot, 4)} }

// find returns the number of a key with this tag, or -1.
func (x *index) find(key []byte, t tag) int32 {
	mask := uint32(len(x.slots) - 1)
	for i := t.hash() & mask; x.slots[i].c != 0; i = (i + 1) & mask {
		s := &x.slots[i]
		if s.a == t.a && s.c == t.c && (t.c&long == 0 && s.b == t.b || t.c&long != 0 && bytes.Equal(x.text[s.b:][:len(key)], key)) {
			return s.number
		}
	}
	return -1
}

var errIndexFull = errors.New("the distinct ids or codes take more than 2 GiB: split the input")

// add stores a key that find does not know.
func (x *index) add(key []byte, number int32) error {
	t := tagOf(key)
	if t.c&long != 0 {
		if len(key) > math.MaxInt32-len(x.text) {
			return errIndexFull
		}
		t.b, x.text = uint32(len(x.text)), append(x.text, key...)
	}
	if x.count++; int(x.count) > len(x.slots)/2 {
		old := x.slots
		x.slots = huge.Make[slot](2 * len(old))
		for _, s := range old {
			if s.c != 0 {
				x.place(s)
			}
		}
	}
	x.place(slot{t, number})
	return nil
}

func (x *index) place(s slot) {
	mask := uint32(len(x.slots) - 1)
	i := s.hash() & mask
	for x.slots[i].c != 0 {
		i = (i + 1) & mask
	}
	x.slots[i] = s
}

// warm brings into the cache what finding keys with these hashes will read. Its
// loads do not wait on one another, so their misses overlap.
func (x *index) warm(hashes []uint32) {
	mask, sum := uint32(len(x.slots)-1), uint32(0)
	for _, h := range hashes {
		sum += x.slots[h&mask].c + x.slots[(h+1)&mask].c
	}
	if len(x.text) > 0 {
		for _, h := range hashes {
			for _, s := range [...]*slot{&x.slots[h&mask], &x.slots[(h+1)&mask]} {
				sum += uint32(x.text[s.b*(s.c/long)])
			}
		}
	}
	x.warmth = sum
}
