package omop

import (
	"hash/maphash"

	"github.com/accrual/accrual/internal/records/table"
)

// An id below denseIDs is its own key, and takes a bit. Any other has a key of
// hashed bits above that, and takes four bytes.
const (
	denseIDs   = 1 << 30
	bucketBits = 10
	restBits   = 24
	hashedKeys = 1 << (bucketBits + restBits)
)

var repeatSeed = maphash.MakeSeed()

// keyOf returns 0 for a row with no id. Two ids may share a key.
func keyOf(id []byte) uint64 {
	if len(id) <= len("1000000000.0") {
		if n, ok := parseWhole(id); ok && uint64(n) < denseIDs || table.Missing(id) {
			return uint64(n)
		}
	}
	return hashedKeys | maphash.Bytes(repeatSeed, id)%hashedKeys
}

// bitSet grows to the greatest number in it.
type bitSet []uint64

// add reports whether n was there already.
func (s *bitSet) add(n uint64) bool {
	if words := int(n/64) + 1; words > len(*s) {
		*s = append(*s, make([]uint64, words-len(*s))...)
	}
	word := &(*s)[n/64]
	had := *word>>(n%64)&1 != 0
	*word |= 1 << (n % 64)
	return had
}

func (s bitSet) has(n uint64) bool { return n/64 < uint64(len(s)) && s[n/64]>>(n%64)&1 != 0 }

// repeats finds the rows that one table holds twice, as parts that overlap do.
// The first pass finds the keys that recur, and the second compares only the rows
// with those. An id alone shows nothing: the rows of a split record may share one,
// and each part may number its rows from 1.
type repeats struct {
	// dense and buckets hold the keys of the first pass.
	dense   bitSet
	buckets [1 << bucketBits][]uint32
	// These hold the keys that recur.
	denseAgain  bitSet
	hashedAgain map[uint64]struct{}
	// sieve has the low bits of those in hashedAgain, which spares most look-ups.
	sieve bitSet
	// rows holds a hash of each row so far that has such a key.
	rows map[uint64]struct{}
}

func newRepeats() *repeats {
	return &repeats{hashedAgain: map[uint64]struct{}{}, rows: map[uint64]struct{}{}}
}

// note takes a row's id in the first pass.
func (r *repeats) note(id []byte) {
	switch key := keyOf(id); {
	case key >= hashedKeys:
		bucket := &r.buckets[(key-hashedKeys)>>restBits]
		*bucket = append(*bucket, uint32(key%(1<<restBits)))
	case key != 0 && r.dense.add(key):
		r.denseAgain.add(key)
	}
}

// settle ends the first pass, and frees what it took.
func (r *repeats) settle() {
	var seen bitSet
	for i, bucket := range r.buckets[:] {
		for _, rest := range bucket {
			if seen.add(uint64(rest)) {
				r.hashedAgain[hashedKeys|uint64(i)<<restBits|uint64(rest)] = struct{}{}
				r.sieve.add(uint64(rest) % sieveBits)
			}
		}
		for _, rest := range bucket {
			seen[rest/64] = 0
		}
		r.buckets[i] = nil
	}
	r.dense = nil
}

func (r *repeats) found() bool { return len(r.denseAgain) > 0 || len(r.hashedAgain) > 0 }

func (r *repeats) recurs(id []byte) bool {
	key := keyOf(id)
	if key < hashedKeys {
		return r.denseAgain.has(key)
	} else if !r.sieve.has(key % sieveBits) {
		return false
	}
	_, ok := r.hashedAgain[key]
	return ok
}

// repeatsRow reports whether an earlier row has this row's id, and agrees with it
// in every column that is read.
func (t *eventTable) repeatsRow() bool {
	if !t.repeats.found() || !t.repeats.recurs(t.Cell(t.rowID)) {
		return false
	}
	t.key = t.key[:0]
	for _, column := range t.all {
		t.key = append(append(t.key, t.id(column)...), 0)
	}
	sum := maphash.Bytes(repeatSeed, t.key)
	_, repeated := t.repeats.rows[sum]
	t.repeats.rows[sum] = struct{}{}
	return repeated
}
