package notes

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

// A key is a folded word of up to keyBytes bytes, padded with zeros.
type key struct{ lo, hi uint64 }

const keyBytes = 16

func keyOf(word []byte) key {
	var padded [keyBytes]byte
	copy(padded[:], word)
	return key{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
}

// A lexicon maps folded words to numbers other than 0. Every word of every note is looked up in
// one, so short words, which are nearly all, are compared as two integers in an open table.
type lexicon struct {
	slots []slot // a power of two of them, at most half in use
	long  map[string]int32
	count int
	seed  key // random, so that no note can be made of words that collide
}

type slot struct {
	key   key
	value int32
}

func newLexicon() lexicon {
	return lexicon{slots: make([]slot, 64), long: map[string]int32{}, seed: key{rand.Uint64(), rand.Uint64()}}
}

// find returns the slot that holds k, or the empty one where it belongs.
func (l *lexicon) find(k key) *slot {
	hi, lo := bits.Mul64(k.lo^l.seed.lo, k.hi^l.seed.hi)
	for i := hi ^ lo; ; i++ {
		if s := &l.slots[i&uint64(len(l.slots)-1)]; s.key == k || s.value == 0 {
			return s
		}
	}
}

func (l *lexicon) get(word []byte) int32 {
	if len(word) > keyBytes {
		return l.long[string(word)]
	}
	return l.find(keyOf(word)).value
}

// slotsPerWord keeps a small table sparse, since a second probe is a mispredicted branch.
func slotsPerWord(words int) int {
	if words < 1<<13 {
		return 6
	}
	return 2
}

// put adds a word that is absent.
func (l *lexicon) put(word []byte, value int32) {
	l.count++
	if len(word) > keyBytes {
		l.long[string(word)] = value
		return
	}
	if old := l.slots; slotsPerWord(l.count)*l.count > len(old) {
		l.slots = make([]slot, 1<<bits.Len(uint(slotsPerWord(l.count)*l.count)))
		for _, s := range old {
			if s.value != 0 {
				*l.find(s.key) = s
			}
		}
	}
	k := keyOf(word)
	*l.find(k) = slot{k, value}
}

// A trie holds phrases as paths of word numbers. Node 0 stands for "no such path".
type trie[T any] struct {
	first  []int32 // by word
	edges  map[uint64]int32
	onward []uint64 // by node: a bit for each word that leads on, modulo 64, which spares most look-ups
	values []T      // by node
}

// add returns the value of a phrase. The pointer is valid until the next call.
func (t *trie[T]) add(words []int32) *T {
	if t.edges == nil {
		t.edges, t.onward, t.values = map[uint64]int32{}, make([]uint64, 1), make([]T, 1)
	}
	if missing := int(words[0]) + 1 - len(t.first); missing > 0 {
		t.first = append(t.first, make([]int32, missing)...)
	}
	if t.first[words[0]] == 0 {
		t.first[words[0]] = t.newNode()
	}
	node := t.first[words[0]]
	for _, word := range words[1:] {
		next := t.next(node, word)
		if next == 0 {
			next = t.newNode()
			t.edges[edge(node, word)] = next
			t.onward[node] |= 1 << (word & 63)
		}
		node = next
	}
	return &t.values[node]
}

func (t *trie[T]) newNode() int32 {
	var zero T
	t.onward, t.values = append(t.onward, 0), append(t.values, zero)
	return int32(len(t.values) - 1)
}

func edge(node, word int32) uint64 { return uint64(node)<<32 | uint64(word) }

func (t *trie[T]) start(word int32) int32 {
	if int(word) < len(t.first) {
		return t.first[word]
	}
	return 0
}

func (t *trie[T]) next(node, word int32) int32 {
	if word == 0 || t.onward[node]&(1<<(word&63)) == 0 {
		return 0
	}
	return t.edges[edge(node, word)]
}

// follow steps from node over tokens[i], unless a sentence certainly ends before that token.
func (t *trie[T]) follow(node int32, tokens []token, i int) int32 {
	if i >= len(tokens) || tokens[i].flags&hardBreak != 0 {
		return 0
	}
	return t.next(node, tokens[i].word)
}
