package sitetables

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"

	"github.com/accrual/accrual/internal/suggest"
)

var idSeed = maphash.MakeSeed()

func hash(id []byte) uint64 { return maphash.Bytes(idSeed, whole(id)) }

// whole drops the .0 that an id gains when its column passes through floating
// point, as it may in one table and not in another.
func whole(id []byte) []byte {
	if digits, ok := bytes.CutSuffix(id, []byte(".0")); ok && len(bytes.Trim(digits, "0123456789")) == 0 {
		return digits
	}
	return id
}

func pair(a, b uint64) uint64 { return maphash.Comparable(idSeed, [2]uint64{a, b}) }

// neighbours finds the id that another resembles.
type neighbours struct {
	ids   []string
	alike map[string]string
	// budget is how many more pairs may be compared letter by letter, without which
	// the time would grow with the square of the sites.
	budget int
}

func newNeighbours(ids []string) *neighbours {
	n := &neighbours{ids, make(map[string]string, len(ids)), 500_000}
	for _, id := range slices.Backward(ids) {
		n.alike[loose(id)] = id
	}
	delete(n.alike, "")
	return n
}

func (n *neighbours) nearest(id string) string {
	if near := n.alike[loose(id)]; near != "" || n.budget <= 0 {
		return near
	}
	n.budget -= len(n.ids)
	return suggest.Nearest(id, n.ids)
}

// loose is an id less what spreadsheets and typists change: case, punctuation, the
// zeros that lead a number and the .0 that follows one.
func loose(id string) string {
	var b strings.Builder
	inNumber := false
	for _, r := range strings.TrimSuffix(id, ".0") {
		if r == '0' && !inNumber {
			continue
		}
		if inNumber = unicode.IsDigit(r); inNumber || unicode.IsLetter(r) {
			b.WriteRune(unicode.ToLower(r))
		}
	}
	return b.String()
}
