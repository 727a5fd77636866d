package intake

import (
	"cmp"
	"fmt"
	"slices"
)

// Needs is what a model reads of its subjects. Nothing else is read or sent.
type Needs struct {
	// Fields must each be in the input, unless they are Optional.
	Fields []string
	// Optional are the Fields that the input may lack. A value of one that cannot
	// be read is unknown.
	Optional []string
	// Numbers are the Fields that are read as numbers, with the file's decimal
	// mark. Any other is passed on as it is written.
	Numbers []string
	// Systems are code systems, and [codes.Name] and [codes.Notes].
	Systems []string
	// Values asks for laboratory results with their units and times of day.
	Values bool
	Visits bool
	// History asks for each site's earlier studies.
	History bool
	// AllCodes asks for coded events of every kind, whatever the Systems.
	AllCodes bool
	// Only is nil for every subject.
	Only *Selection
	// Measured, if set, is told once of each concept that has a value, while patients are being grouped.
	Measured func(*Concept)
}

// IsOptional reports whether the input may lack a field.
func (n Needs) IsOptional(field string) bool { return slices.Contains(n.Optional, field) }

func (n Needs) requires(field string) bool {
	return slices.Contains(n.Fields, field) && !n.IsOptional(field)
}

// With returns what two models need together. A field stays optional only if
// neither requires it. Only is n's, or else other's.
func (n Needs) With(other Needs) Needs {
	both := Needs{
		Fields: union(n.Fields, other.Fields), Systems: union(n.Systems, other.Systems),
		Values: n.Values || other.Values, Visits: n.Visits || other.Visits, AllCodes: n.AllCodes || other.AllCodes,
		History: n.History || other.History, Only: cmp.Or(n.Only, other.Only),
	}
	slices.Sort(both.Systems)
	for _, field := range both.Fields {
		optional := !n.requires(field) && !other.requires(field)
		if optional {
			both.Optional = append(both.Optional, field)
		}
		// Text that one requires must not be refused as a number that the other can do without.
		number := func(of Needs) bool { return slices.Contains(of.Numbers, field) && (optional || of.requires(field)) }
		if number(n) || number(other) {
			both.Numbers = append(both.Numbers, field)
		}
	}
	return both
}

func union(a, b []string) (all []string) {
	seen := map[string]bool{}
	for _, text := range slices.Concat(a, b) {
		if !seen[text] {
			all, seen[text] = append(all, text), true
		}
	}
	return all
}

// Absent adds the two remedies to the error for a field that the input lacks. supply
// is the first: it says where the format keeps the field.
func Absent(err error, supply string) error {
	return fmt.Errorf("%w. Either %s, or remove the feature from the recipe (`accrual recipe new FILE --from NAME` copies a shipped one)", err, supply)
}

// Unreadable counts a patient whose optional field is taken as unknown.
func (in *Intake) Unreadable(field string, line int) {
	in.Count(in.Account.Unreadable("patient", field), line)
}
