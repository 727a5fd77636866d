package modelfile

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// wantSameAsStrconv reports whether parseShort took the text.
func wantSameAsStrconv(t *testing.T, text string) bool {
	got, end, ok := parseShort([]byte(text))
	if !ok || end < len(text) {
		return false
	}
	if want, err := parseNumber([]byte(text)); err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%s = %v, want %v, %v", text, got, want, err)
	}
	return true
}

func TestShortNumbersAreExact(t *testing.T) {
	const draws = 200_000
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range draws {
		v := float32(random.NormFloat64() * math.Pow10(random.IntN(16)-8))
		if wantSameAsStrconv(t, strings.Replace(strconv.FormatFloat(float64(v), 'E', -1, 32), "+", "", 1)) {
			taken++
		}
		// Next to the point midway between two float32s, where rounding twice errs.
		midway := (float64(v) + float64(math.Nextafter32(v, 0))) / 2
		wantSameAsStrconv(t, strings.Replace(strconv.FormatFloat(midway, 'E', 14, 64), "+", "", 1))
	}
	if taken < draws*99/100 {
		t.Errorf("only %d of %d numbers took the short way", taken, draws)
	}
}

func FuzzShortNumber(f *testing.F) {
	for _, text := range []string{"0", "-0", "-0E0", "16777217", "16777217.0", "-2.8717008E-1", "1E22", "1E-45", "1E+5", "99999999999999999999"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if jsontext.Value(text).IsValid() {
			wantSameAsStrconv(t, text)
		}
	})
}
