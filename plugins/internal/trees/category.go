package trees

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// categorical fills the columns of one feature's category sets. Each distinct
// set has a column, which is 1 where a row goes right and 0 elsewhere.
type categorical struct {
	feature int
	// The columns of the feature's sets lie side by side from first, and are
	// followed by spare ones up to a multiple of 8.
	first, sets int
	// members tells which sets hold each category, and missing which send a
	// missing value right.
	members map[uint32]*membership
	missing membership
}

// groupSets is the number of sets in a group: a bit each in a word.
const groupSets = 64

// membership is a sparse bitmap of sets. It lists, in ascending order, only the
// groups that have a bit set, so it grows with the members and not the ids.
type membership []groupBits

type groupBits struct {
	group int
	bits  uint64
}

// add takes sets in ascending order.
func (m *membership) add(set int) {
	if n := len(*m); n == 0 || (*m)[n-1].group != set/groupSets {
		*m = append(*m, groupBits{group: set / groupSets})
	}
	(*m)[len(*m)-1].bits |= 1 << (set % groupSets)
}

// addCategoricals gives columns to the categorical splits, and fills in their
// tests.
func (c *encoder) addCategoricals(e *Ensemble, splits []place, tests [][]test) {
	byFeature := map[int32][]place{}
	for _, p := range splits {
		feature := e.Trees[p.tree].Nodes[p.node].Feature
		byFeature[feature] = append(byFeature[feature], p)
	}
	numbers := setNumbers{byPlace: map[[2]int32]int{}, byMembers: map[string]int{}}
	for _, feature := range slices.Sorted(maps.Keys(byFeature)) {
		f := categorical{feature: int(feature), first: c.size, members: map[uint32]*membership{}}
		columns := map[[2]int]uint32{}
		for _, p := range byFeature[feature] {
			n := &e.Trees[p.tree].Nodes[p.node]
			key := [2]int{numbers.number(e, p.tree, n.Set), bit(n.MissingLeft)}
			if columns[key] == 0 {
				columns[key] = c.addColumn()
				f.add(e.Trees[p.tree].Sets[n.Set], n.MissingLeft)
			}
			tests[p.tree][p.node] = test{column: columns[key]}
		}
		for n := f.sets; n%8 != 0; n++ {
			c.addColumn()
		}
		c.categoricals = append(c.categoricals, f)
	}
}

// setNumbers gives equal sets the same number, reading each set only once.
type setNumbers struct {
	byPlace   map[[2]int32]int
	byMembers map[string]int
}

func (s setNumbers) number(e *Ensemble, tree, set int32) int {
	number, known := s.byPlace[[2]int32{tree, set}]
	if known {
		return number
	}
	var members []byte
	for _, category := range e.Trees[tree].Sets[set] {
		members = binary.LittleEndian.AppendUint32(members, category)
	}
	if number, known = s.byMembers[string(members)]; !known {
		number = len(s.byMembers)
		s.byMembers[string(members)] = number
	}
	s.byPlace[[2]int32{tree, set}] = number
	return number
}

func (f *categorical) add(set []uint32, missingLeft bool) {
	for _, category := range set {
		m := f.members[category]
		if m == nil {
			m = new(membership)
			f.members[category] = m
		}
		m.add(f.sets)
	}
	if !missingLeft {
		f.missing.add(f.sets)
	}
	f.sets++
}

// holders returns the sets that send a value right.
func (f *categorical) holders(v float64, zeroIsMissing bool) membership {
	if math.IsNaN(v) || v == 0 && zeroIsMissing {
		return f.missing
	}
	if v >= 0 && v < 1<<32 {
		if m := f.members[uint32(v)]; m != nil {
			return *m
		}
	}
	return nil
}

// mark writes the feature's columns for the first rows of x, eight rows a store.
func (f *categorical) mark(x []float32, width, rows int, zeroIsMissing bool, tile []byte) {
	var unread [tileRows]membership
	for r := range rows {
		unread[r] = f.holders(float64(x[r*width+f.feature]), zeroIsMissing)
	}
	for group := 0; group*groupSets < f.sets; group++ {
		columns := tile[f.first+group*groupSets*tileRows:]
		for first := 0; first < rows; first += 8 {
			// Byte r of eights[i] holds the bits of row first+r for the
			// group's sets 8i to 8i+7.
			var eights [groupSets / 8]uint64
			for r := first; r < min(first+8, rows); r++ {
				if m := unread[r]; len(m) > 0 && m[0].group == group {
					eights[r%8], unread[r] = m[0].bits, m[1:]
				}
			}
			transposeBytes(&eights)
			for i, eight := range eights[:min((f.sets-group*groupSets+7)/8, 8)] {
				spreadBits((*[spreadBytes]byte)(columns[8*i*tileRows+first:]), eight)
			}
		}
	}
}

// spreadBytes reaches from eight rows of one column to the same rows of the
// seventh after it.
const spreadBytes = 7*tileRows + 8

// spreadBits writes bit i of each byte of word to column i. It is unrolled
// because the compiler would not do that.
func spreadBits(columns *[spreadBytes]byte, word uint64) {
	put := func(i int) { binary.LittleEndian.PutUint64(columns[i*tileRows:], word>>i&0x0101010101010101) }
	put(0)
	put(1)
	put(2)
	put(3)
	put(4)
	put(5)
	put(6)
	put(7)
}

// transposeBytes makes byte j of word i byte i of word j, by exchanging ever
// smaller blocks.
func transposeBytes(w *[8]uint64) {
	exchange := func(i, j, shift int, mask uint64) {
		differ := (w[i]>>shift ^ w[j]) & mask
		w[i] ^= differ << shift
		w[j] ^= differ
	}
	for i := range 4 {
		exchange(i, i+4, 32, 0x00000000ffffffff)
	}
	for _, i := range [...]int{0, 1, 4, 5} {
		exchange(i, i+2, 16, 0x0000ffff0000ffff)
	}
	for i := 0; i < 8; i += 2 {
		exchange(i, i+1, 8, 0x00ff00ff00ff00ff)
	}
}
