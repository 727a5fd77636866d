package notes_test

import (
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/accrual/accrual/internal/notes"
)

// row makes an invented line of MRCONSO.RRF.
func row(concept, language, term, suppress string) string {
	return concept + "|" + language + "|P|L1|PF|S1|Y|A1||||SRC|PT|1|" + term + "|0|" + suppress + "|256|\r\n"
}

var conso = "\ufeff" + row("C1", "ENG", "Rheumatoid arthritis (disorder)", "N") + row("C1", "ENG", "RHEUMATOID ARTHRITIS, NOS", "N") +
	row("C1", "ENG", "RA - Rheumatoid arthritis", "N") + row("C1", "ENG", "Ra", "N") + row("C1", "ENG", "R", "N") +
	row("C1", "ENG", "[X]Atrophic arthritis, unspecified", "N") + row("C1", "ENG", "obsolete", "O") + row("C1", "ENG", "edited", "E") +
	row("C1", "GER", "Chronische Polyarthritis", "N") + "\n" + row("C2", "ENG", "suppressed", "Y") +
	row("C3", "ENG", "Diabetes (type 1) [Disease/Finding]", "N") + row("C3", "ENG", "--", "N") + row("C3", "ENG", "Ras", "N") + row("C3", "ENG", "RAS", "N")

func TestReadUMLS(t *testing.T) {
	got, err := notes.ReadUMLS(strings.NewReader(conso), []string{"C1", "c3"}, nil)
	want := map[string][]string{"C1": {"Rheumatoid arthritis", "RA", "Atrophic arthritis"}, "c3": {"Diabetes (type 1)", "Ras", "RAS"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%q, %v", got, err)
	}
	got, err = notes.ReadUMLS(strings.NewReader(conso), []string{"C1"}, []string{"ger"})
	if err != nil || !reflect.DeepEqual(got["C1"], []string{"Chronische Polyarthritis"}) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestReadUMLSNamesTheFault(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"concept C2 has no usable term in ENG": strings.NewReader(conso),
		"concept C9 is not in the file":        strings.NewReader(conso),
		"line 16 has 2 columns":                strings.NewReader(conso + "C4|ENG|P"),
		"line 1 is longer":                     strings.NewReader(strings.Repeat("x", 2<<20)),
		"line 16: unexpected EOF":              io.MultiReader(strings.NewReader(conso), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		if _, err := notes.ReadUMLS(r, []string{"C1", "C2", "C9"}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzReadUMLS(f *testing.F) {
	f.Add(conso)
	f.Add(row("C1", "ENG", "A - , NOS (finding)", "N"))
	f.Fuzz(func(t *testing.T, file string) {
		terms, err := notes.ReadUMLS(strings.NewReader(file), []string{"C1"}, nil)
		if (err == nil) != (len(terms["C1"]) > 0) {
			t.Fatalf("%q, %v", terms, err)
		}
		if _, err := notes.Compile(notes.Options{Rules: "none"}, []notes.TermSet{{Terms: terms["C1"]}}, nil); err != nil {
			t.Fatal(err)
		}
	})
}
