package features

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// nameMatcher finds a recipe's names, as whole words, within a medication's. It
// maps a name's first word to the names that begin so.
type nameMatcher map[string][]listedName

type listedName struct {
	words   []string
	feature int32
}

func (m *nameMatcher) add(feature int32, names []string) {
	for _, name := range names {
		if *m == nil {
			*m = nameMatcher{}
		}
		w := words(name)
		(*m)[w[0]] = append((*m)[w[0]], listedName{w, feature})
	}
}

// match returns the features in ascending order.
func (m nameMatcher) match(name string) (features []int32) {
	for w := words(name); len(w) > 0; w = w[1:] {
		for _, listed := range m[w[0]] {
			if len(listed.words) <= len(w) && slices.Equal(listed.words, w[:len(listed.words)]) && !slices.Contains(features, listed.feature) {
				features = append(features, listed.feature)
			}
		}
	}
	slices.Sort(features)
	return features
}

// words cuts text into runs of letters and runs of digits, in lower case and
// without accents, so that "Méthotrexate10mg" begins with "methotrexate".
func words(text string) []string {
	var b strings.Builder
	digits := false
	for _, r := range norm.NFKD.String(text) {
		switch {
		case unicode.Is(unicode.Mn, r):
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			b.WriteByte(' ')
		default:
			if digits != unicode.IsDigit(r) {
				digits = !digits
				b.WriteByte(' ')
			}
			b.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(b.String())
}
