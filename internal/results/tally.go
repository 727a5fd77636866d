package results

import (
	"fmt"
	"maps"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

// Tally sums up a run for the person who started it. It holds no identifier.
type Tally struct {
	Subjects, Excluded, Failed int
	// FirstError is that of the first subject that failed, with its place.
	FirstError string
	warned     map[[2]string]*warned
}

type warned struct{ subjects, records int }

// Add counts one subject. failure is empty unless it has an error.
func (t *Tally) Add(warnings []*accrualv1.Warning, excluded bool, failure string) {
	t.Subjects++
	if excluded {
		t.Excluded++
	}
	if failure != "" {
		if t.Failed++; t.Failed == 1 {
			t.FirstError = fmt.Sprintf("subject %d: %s", t.Subjects, failure)
		}
	}
	for _, w := range warnings {
		key := [2]string{w.GetCode(), w.GetMessage()}
		if t.warned == nil {
			t.warned = map[[2]string]*warned{}
		}
		if t.warned[key] == nil {
			t.warned[key] = &warned{}
		}
		t.warned[key].subjects++
		t.warned[key].records += int(w.GetCount())
	}
}

// Warnings returns a line for each warning, with how many it concerns.
func (t *Tally) Warnings() (lines []string) {
	for _, key := range slices.SortedFunc(maps.Keys(t.warned), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		scope := Count(t.warned[key].subjects, "subject")
		if n := t.warned[key].records; n > 0 {
			scope += ", " + Count(n, "record")
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", key[0], scope, key[1]))
	}
	return lines
}

// Err returns an error if any subject had one.
func (t *Tally) Err() error {
	if t.Failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s had an error; the first is %s", t.Failed, Count(t.Subjects, "subject"), t.FirstError)
}

// Count writes a number and its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
