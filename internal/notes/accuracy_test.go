package notes_test

import (
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/notes"
)

func openShared(t *testing.T, name string) *os.File {
	t.Helper()
	const data = "../../../shared/data/"
	if _, err := os.Stat(data); err != nil {
		t.Skip("needs the public data in ../shared/data")
	}
	file, err := os.Open(data + name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

type tally struct{ both, onlyFound, onlyLabelled, neither float64 }

func (c *tally) add(labelled, found bool) {
	switch {
	case labelled && found:
		c.both++
	case found:
		c.onlyFound++
	case labelled:
		c.onlyLabelled++
	default:
		c.neither++
	}
}

func (c tally) precision() float64 { return c.both / (c.both + c.onlyFound) }
func (c tally) recall() float64    { return c.both / (c.both + c.onlyLabelled) }
func (c tally) f1() float64        { return 2 * c.both / (2*c.both + c.onlyFound + c.onlyLabelled) }

func (c tally) String() string {
	return fmt.Sprintf("precision %.3f, recall %.3f, F1 %.3f (%v right, %v false, %v missed, %v others)",
		c.precision(), c.recall(), c.f1(), c.both, c.onlyFound, c.onlyLabelled, c.neither)
}

// assertionOf scans for one term. Of several mentions it takes the one that is written as the
// term is, since the kit puts the mention that it means in capitals; otherwise the first.
func assertionOf(t *testing.T, term, text string) (notes.Assertion, bool) {
	m, err := notes.Compile(notes.Options{}, []notes.TermSet{{Terms: []string{strings.ToLower(term)}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	mentions, _ := m.NewScanner().Scan([]byte(text))
	if len(mentions) == 0 {
		return notes.Affirmed, false
	}
	i := slices.IndexFunc(mentions, func(m notes.Mention) bool { return text[m.Span.Start:m.Span.End] == term })
	return mentions[max(i, 0)].Assertion, true
}

func TestNegExKit(t *testing.T) {
	rows, err := csv.NewReader(openShared(t, "negex-half/sentences.csv")).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var all, family tally
	var parts [2]tally
	unfound := 0
	for _, row := range rows[1:] {
		got, found := assertionOf(t, strings.ToUpper(row[0]), row[1])
		if !found {
			unfound++
		}
		part := sha256.Sum256([]byte(strings.ToLower(row[1])))[0] & 1
		all.add(row[2] == "Negated", got == notes.Negated)
		parts[part].add(row[2] == "Negated", got == notes.Negated)
		family.add(row[4] != "Patient", got == notes.SomeoneElse)
	}
	t.Logf("development part: %v", parts[0])
	t.Logf("held-out part: %v", parts[1])
	t.Logf("all: %v; %d concepts not found count as affirmed", all, unfound)
	t.Logf("someone else: %v", family)
	if len(rows) != 1197 || all.f1() < 0.98 {
		t.Errorf("%d rows, negation: %v", len(rows)-1, all)
	}
}

// scoreLabelled returns a tally for each assertion, and the sentences that were judged wrongly.
func scoreLabelled(t *testing.T, name string) (tallies [notes.SomeoneElse + 1]tally, wrong []string) {
	t.Helper()
	file, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(file)), "\n")[1:] {
		label, text, _ := strings.Cut(strings.TrimSpace(line), "\t")
		want, known := notes.ParseAssertion(label)
		term := text[strings.Index(text, "{")+1 : strings.Index(text, "}")]
		got, found := assertionOf(t, term, strings.NewReplacer("{", "", "}", "").Replace(text))
		if !known || !found {
			t.Fatalf("bad line %q", line)
		}
		if got != want {
			wrong = append(wrong, fmt.Sprintf("%v, not %v: %s", got, want, text))
		}
		for a := range tallies {
			tallies[a].add(int(want) == a, int(got) == a)
		}
	}
	return tallies, wrong
}

func TestModelLabelledSentences(t *testing.T) {
	tallies, wrong := scoreLabelled(t, "model-labelled.txt")
	t.Log(strings.Join(wrong, "\n"))
	for a, c := range tallies {
		if t.Logf("%v: %v", notes.Assertion(a), c); c.f1() < 0.95 {
			t.Errorf("%v: F1 is under 0.95", notes.Assertion(a))
		}
	}
}

// The errors are not printed, so that the sentences stay unseen by whoever works on the rules.
func TestModelLabelledUnseenSentencesScoreAsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/notes.md")
	if err != nil {
		t.Fatal(err)
	}
	tallies, wrong := scoreLabelled(t, "model-labelled-unseen.txt")
	var figures []string
	right := 0
	for a, c := range tallies {
		right += int(c.both)
		figures = append(figures, fmt.Sprintf("| Unseen, model-labelled (%v) | `%v` | %.3f | %.3f | %.3f |",
			c.both+c.onlyLabelled, notes.Assertion(a), c.precision(), c.recall(), c.f1()))
	}
	for _, figure := range append(figures, fmt.Sprintf("%d of %d", right, right+len(wrong))) {
		if t.Log(figure); !strings.Contains(string(page), figure) {
			t.Errorf("docs/notes.md lacks %q", figure)
		}
	}
}
