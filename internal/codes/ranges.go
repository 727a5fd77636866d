package codes

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// ranges finds the innermost of a system's blocks around a key. Blocks may nest
// and overlap: the innermost is the one that starts last, and then ends first.
type ranges []block

type block struct {
	Pattern
	// outer is the nearest earlier block that ends later, or -1.
	outer int
}

// maxNesting bounds the time of a look-up.
const maxNesting = 100

func newRanges(patterns []Pattern) (ranges, error) {
	slices.SortStableFunc(patterns, func(a, b Pattern) int {
		return cmp.Or(strings.Compare(a.low, b.low), strings.Compare(b.high, a.high))
	})
	r, open := make(ranges, len(patterns)), []int{-1}
	for i, p := range patterns {
		for len(open) > 1 && r[open[len(open)-1]].high <= p.high {
			open = open[:len(open)-1]
		}
		if len(open) > maxNesting {
			return nil, fmt.Errorf("the range %s lies within %d others, which is too many", p.Text, maxNesting)
		}
		r[i] = block{p, open[len(open)-1]}
		open = append(open, i)
	}
	return r, nil
}

// around returns the innermost block that holds all the keys from low up to high.
func (r ranges) around(low, high string) (Pattern, bool) {
	for i := sort.Search(len(r), func(i int) bool { return r[i].low > low }) - 1; i >= 0; i = r[i].outer {
		if high <= r[i].high {
			return r[i].Pattern, true
		}
	}
	return Pattern{}, false
}

// startsWithin reports whether a block begins among a pattern's keys.
func (r ranges) startsWithin(p Pattern) bool {
	i := sort.Search(len(r), func(i int) bool { return r[i].low >= p.low })
	return i < len(r) && r[i].low < p.high
}

// blockPattern is the range between two codes, with its label as its text.
func blockPattern(system System, first, last string) (Pattern, error) {
	dash := "-"
	if system == OPS {
		dash = "..."
	}
	p, err := span(system, first+dash+last, first, last)
	if err == nil {
		end, _ := patternKey(system, last)
		p.Text = spellEnd(system, p.low) + dash + spellEnd(system, end)
	}
	return p, err
}

// spellEnd is spell for a pattern's key, which may stop short of a category.
func spellEnd(system System, k string) string {
	if (system == ICD9 || system == ICD9Proc) && len(k) < categoryWidth(system, k) {
		return k + "*"
	}
	return spell(system, k)
}
