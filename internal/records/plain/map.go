package plain

import (
	"strings"

	"github.com/accrual/accrual/internal/codes"
)

// Map says how an export's table differs from a standard one.
type Map struct {
	// Columns gives the export's column for a standard one. Any other keeps its name.
	Columns map[string]Column
	// Values rewrites the cells of a standard column. The first rule that fits wins.
	Values map[string][]Rule
	Filter Filter

	// System and Kind stand in for empty cells of an event.
	System string
	Kind   codes.Kind
	// Prefixes gives the system of the codes that fit a pattern. The text before
	// its first wildcard is no part of the code.
	Prefixes []Rule
	// Once names the columns in which the rows of one event are equal.
	Once []Column
}

// Column is a column of an export.
type Column struct {
	Name string
	// Place is where the mapping names it.
	Place string
	// Optional lets a file lack it, as if every cell were empty.
	Optional bool
}

// Rule gives the text that stands for the cells that fit a pattern.
type Rule struct {
	Pattern Pattern
	Text    string
}

// Filter takes the rows that pass every test.
type Filter []Test

// Test passes a row whose cell fits one of the patterns, or with Not, none.
type Test struct {
	Column   Column
	Patterns []Pattern
	Not      bool
}

// Pattern is text in which * stands for any bytes and ? for one. ASCII letters
// match in either case.
type Pattern string

// Fits reports whether the whole of text fits p.
func (p Pattern) Fits(text []byte) bool {
	// After a mismatch, the last star takes one more byte.
	i, star, resume := 0, -1, 0
	for at := 0; at < len(text); {
		switch {
		case i < len(p) && p[i] == '*':
			if i++; i == len(p) {
				return true
			}
			star, resume = i, at
		case i < len(p) && (p[i] == '?' || lower(p[i]) == lower(text[at])):
			i, at = i+1, at+1
		case star < 0:
			return false
		default:
			resume++
			i, at = star, resume
		}
	}
	return strings.Trim(string(p[i:]), "*") == ""
}

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

// fixed is the length of the text before the first wildcard.
func (p Pattern) fixed() int { return strings.IndexAny(string(p)+"*", "*?") }

// first returns the first rule that text fits, or nil.
func first(rules []Rule, text []byte) *Rule {
	for i := range rules {
		if rules[i].Pattern.Fits(text) {
			return &rules[i]
		}
	}
	return nil
}

// KindWords are the usual words for the kinds of event.
const KindWords = "diagnosis, procedure, medication or laboratory"

// ParseKind reads a kind of event. A word that it does not know is [codes.Other].
func ParseKind(word string) codes.Kind {
	switch strings.ToLower(word) {
	case "diagnosis", "diagnoses", "condition":
		return codes.Diagnoses
	case "procedure", "procedures":
		return codes.Procedures
	case "medication", "medications", "drug":
		return codes.Medications
	case "laboratory", "lab", "measurement":
		return codes.Laboratory
	}
	return codes.Other
}
