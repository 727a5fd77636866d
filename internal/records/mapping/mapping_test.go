package mapping_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/records/mapping"
)

var place = regexp.MustCompile(`^m\.yaml:\d+: `)

func FuzzParse(f *testing.F) {
	builtIn, err := os.ReadFile("i2b2.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{string(builtIn), "", "patients: &a [*a]", "patients: {files: p, where: {a: }}\n---\nb", "? [a]\n: !!x b"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := mapping.Parse("m.yaml", data); (m == nil) == (err == nil) || err != nil && !place.MatchString(err.Error()) {
			t.Errorf("got %v, %v", m, err)
		}
	})
}

func TestLongAndOddValues(t *testing.T) {
	var text strings.Builder
	text.WriteString("patients:\n  files: p\n  where: {a: }\n  values:\n    site:\n      NULL:\n")
	for i := range 3000 {
		fmt.Fprintf(&text, "      %04d: x\n", i)
	}
	if _, err := mapping.Parse("m.yaml", []byte(text.String())); err != nil {
		t.Error(err)
	}
}

func TestLimits(t *testing.T) {
	aliases := "optional: &a [" + strings.Repeat("x,", 1000) + "x]\npatients: [&e {files: *a}" + strings.Repeat(", *e", 1000) + "]"
	for text, want := range map[string]string{
		strings.Repeat("#", 70_000): "larger than 64 KiB", strings.Repeat("[", 60_000): "nested more than", strings.Repeat("- ", 30_000): "nested more than",
		aliases: "more than 100000 values",
	} {
		if _, err := mapping.Parse("m.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
