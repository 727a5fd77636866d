package records

import (
	"fmt"
	"maps"
	"slices"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/table"
)

// Account tells what a reading left out or had to assume. It holds no
// identifier and no code.
type Account struct {
	warnings []string
	systems  map[codes.System]bool
}

// Warnings returns one line for each reason, with a count and the first place.
func (a *Account) Warnings() []string {
	if a == nil {
		return nil
	}
	return slices.Clone(a.warnings)
}

// maxSystems bounds the systems that an account lists beyond those that are
// built in or needed, for a system column that holds something else.
const maxSystems = 32

// Systems lists the code systems in which the patients have well-formed codes.
func (a *Account) Systems() []string {
	if a == nil {
		return nil
	}
	var names []string
	for _, system := range slices.Sorted(maps.Keys(a.systems)) {
		names = append(names, string(system))
	}
	return names
}

func (a *Account) say(format string, args ...any) {
	a.warnings = append(a.warnings, fmt.Sprintf(format, args...))
}

// tally counts the rows of one table that share a fault.
type tally struct{ count, line int }

func (t *tally) add(line int) {
	if t.count++; t.count == 1 {
		t.line = line
	}
}

// report adds a line for a tally that is not empty. The format takes the
// counted noun.
func (a *Account) report(r *table.Reader, t tally, noun, format string) {
	if t.count > 0 {
		a.say("%s: %s", r.Place(t.line), fmt.Sprintf(format, plural(t.count, noun)))
	}
}

// unused reports columns that nothing reads.
func (a *Account) unused(r *table.Reader, names []string) {
	if len(names) > 0 {
		a.say("%s: ignored %s: %s", r.Place(r.HeaderLine()), plural(len(names), "column"), table.List(names))
	}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
