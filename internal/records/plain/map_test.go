package plain_test

import (
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/accrual/accrual/internal/records/plain"
)

func TestPatternsAgreeWithPathMatch(t *testing.T) {
	pair := rapid.SliceOfN(rapid.StringMatching(`[aAb*?]{0,6}`), 2, 2)
	for seed := range 5000 {
		texts := pair.Example(seed)
		want, err := path.Match(strings.ToLower(texts[0]), strings.ToLower(texts[1]))
		if got := plain.Pattern(texts[0]).Fits([]byte(texts[1])); err != nil || got != want {
			t.Fatalf("%q gave %v, %v", texts, got, err)
		}
	}
}
