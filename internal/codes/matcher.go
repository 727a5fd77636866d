package codes

import (
	"errors"
	"slices"
	"strings"
)

// Set is a list of codes with its exceptions.
type Set struct{ Codes, Except []Pattern }

// Match tells which sets a code concerns, by position and in ascending order.
// The slices are shared and must not be changed.
type Match struct {
	// In holds the sets that list the code and do not except it.
	In []int32
	// Out holds the sets that except it.
	Out []int32
}

// Matcher finds all the sets that hold a code with one binary search. It is
// immutable.
type Matcher struct{ systems map[System]*line }

// line is a system's keys, cut wherever a pattern begins or ends.
// matches[i] holds from cuts[i] up to the next cut.
type line struct {
	cuts    []string
	matches []Match
}

// edge is where a pattern begins (step 1) or ends (step -1).
type edge struct {
	key    string
	set    int32
	step   int32
	except bool
}

// maxEntries bounds a matcher's memory, which nested ranges make quadratic.
const maxEntries = 4 << 20

// NewMatcher compiles sets.
func NewMatcher(sets []Set) (*Matcher, error) {
	edges := map[System][]edge{}
	for i, set := range sets {
		for n, p := range slices.Concat(set.Codes, set.Except) {
			except := n >= len(set.Codes)
			for _, system := range p.System.Covers() {
				edges[system] = append(edges[system], edge{p.low, int32(i), 1, except}, edge{p.high, int32(i), -1, except})
			}
		}
	}
	m := &Matcher{systems: map[System]*line{}}
	for system, list := range edges {
		l, ok := sweep(list)
		if !ok {
			return nil, errors.New("too many features have overlapping code ranges: use fewer or narrower ranges")
		}
		m.systems[system] = l
	}
	return m, nil
}

func sweep(edges []edge) (*line, bool) {
	slices.SortFunc(edges, func(a, b edge) int { return strings.Compare(a.key, b.key) })
	l, entries := &line{cuts: make([]string, 0, len(edges)), matches: make([]Match, 0, len(edges))}, 0
	listed, excepted := map[int32]int32{}, map[int32]int32{}
	for i, e := range edges {
		open := listed
		if e.except {
			open = excepted
		}
		if open[e.set] += e.step; open[e.set] == 0 {
			delete(open, e.set)
		}
		if i+1 < len(edges) && edges[i+1].key == e.key {
			continue
		}
		if entries += len(listed) + len(excepted); entries > maxEntries {
			return nil, false
		}
		in := slices.DeleteFunc(sortedSets(listed), func(set int32) bool { return excepted[set] > 0 })
		l.cuts = append(l.cuts, e.key)
		l.matches = append(l.matches, Match{In: in, Out: sortedSets(excepted)})
	}
	return l, true
}

// sortedSets allocates only its result, since a hierarchy can make millions of cuts.
func sortedSets(open map[int32]int32) []int32 {
	sets := slices.Grow([]int32(nil), len(open))
	for set := range open {
		sets = append(sets, set)
	}
	slices.Sort(sets)
	return sets
}

// Match looks a code up.
func (m *Matcher) Match(c Code) Match {
	l := m.systems[c.System]
	if l == nil {
		return Match{}
	}
	// slices.BinarySearch would need the key copied into a string.
	low, high := 0, len(l.cuts)
	for low < high {
		if mid := (low + high) / 2; l.cuts[mid] <= string(c.Key) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	if low == 0 {
		return Match{}
	}
	return l.matches[low-1]
}
