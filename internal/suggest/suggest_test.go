package suggest_test

import (
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/suggest"
)

func TestNearest(t *testing.T) {
	known := []string{"name", "windows", "icd9_250", "icd9_428", "x", "größe"}
	for word, want := range map[string]string{
		"naem": "name", "NAME": "name", "window": "windows", "icd9_25O": "icd9_250", "icd9_482": "icd9_428",
		"gröse": "größe", "y": "", "": "", "stages": "", strings.Repeat("n", 1000): "",
	} {
		if got := suggest.Nearest(word, known); got != want {
			t.Errorf("Nearest(%.20q) = %q, want %q", word, got, want)
		}
	}
}
