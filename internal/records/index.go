package records

import (
	"bytes"
	"errors"
	"hash/maphash"
	"math"
)

var seed = maphash.MakeSeed()

func hash(key []byte) uint32 { return uint32(maphash.Bytes(seed, key)) }

// index numbers distinct keys from 0. Unlike a map it holds no pointers, and
// can fetch the memory for many lookups at once, which is most of their cost
// when events come in no order.
type index struct {
	// slots is open-addressed, at most half full, and a power of two long.
	slots []slot
	text  []byte
	count int32
	// warmth keeps the loads of warm from being optimised away.
	warmth uint32
}

// slot holds the key text[from:to]. An empty slot has a zero to.
type slot struct {
	hash, from, to uint32
	number         int32
}

func newIndex() *index { return &index{slots: make([]slot, 64), text: []byte{0}} }

// find returns the number of a key with this hash, or -1.
func (x *index) find(key []byte, hash uint32) int32 {
	mask := uint32(len(x.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		s := &x.slots[i]
		if s.to == 0 {
			return -1
		}
		if s.hash == hash && bytes.Equal(x.text[s.from:s.to], key) {
			return s.number
		}
	}
}

var errIndexFull = errors.New("the distinct ids or codes take more than 2 GiB: split the input")

// add numbers a key that find does not know.
func (x *index) add(key []byte, hash uint32) (int32, error) {
	if len(key) > math.MaxInt32-len(x.text) {
		return 0, errIndexFull
	}
	if int(x.count) >= len(x.slots)/2 {
		old := x.slots
		x.slots = make([]slot, 2*len(old))
		for _, s := range old {
			if s.to != 0 {
				x.place(s)
			}
		}
	}
	from := len(x.text)
	x.text = append(x.text, key...)
	x.place(slot{hash, uint32(from), uint32(len(x.text)), x.count})
	x.count++
	return x.count - 1, nil
}

func (x *index) place(s slot) {
	mask := uint32(len(x.slots) - 1)
	i := s.hash & mask
	for x.slots[i].to != 0 {
		i = (i + 1) & mask
	}
	x.slots[i] = s
}

// warm brings into the cache what finding these hashes will read. Its loads do
// not wait on one another, so their misses overlap.
func (x *index) warm(hashes []uint32) {
	mask, sum := uint32(len(x.slots)-1), uint32(0)
	for _, h := range hashes {
		sum += x.slots[h&mask].to
	}
	for _, h := range hashes {
		sum += uint32(x.text[x.slots[h&mask].from]) + uint32(x.text[x.slots[(h+1)&mask].from])
	}
	x.warmth = sum
}
