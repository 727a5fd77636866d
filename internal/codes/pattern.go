package codes

import (
	"fmt"
	"strings"
)

// Pattern is one entry of a recipe's code list: a code, a prefix or a range.
type Pattern struct {
	System System
	// Text is the entry as written.
	Text string
	// The pattern takes in the keys from low up to, but not including, high.
	low, high string
}

// maxPattern bounds an entry's length in bytes.
const maxPattern = 256

// ParsePattern reads a code or a range, such as M05, M05.x, 25* or L40-L45.
func ParsePattern(system System, text string) (Pattern, error) {
	if len(text) > maxPattern {
		return Pattern{}, fmt.Errorf("a code is longer than %d bytes", maxPattern)
	}
	first, last := ends(system, text)
	return span(system, text, first, last)
}

// ends splits a range. Any other text is both of its own ends.
func ends(system System, text string) (first, last string) {
	s := strings.TrimSpace(text)
	// Where ranges exist they come first: L40-L45 could pass for one long code.
	if system.ranged() {
		for i := 1; i < len(s); i++ {
			for _, dash := range [...]string{"-", "–", "—", "...", "..", "…"} {
				if last, ok := strings.CutPrefix(s[i:], dash); ok && isRange(system, s[:i], last) {
					return s[:i], last
				}
			}
		}
	}
	return s, s
}

func (s System) ranged() bool { return builtIn[s].prefix || s == CPT }

// closing follows a pattern's last key to make its high.
func closing(system System) string {
	if builtIn[system].prefix {
		return "\xff"
	}
	return "\x00"
}

// isRange tells a dash between two codes from one within a code.
func isRange(system System, first, last string) bool {
	first, last = strings.TrimSpace(first), strings.TrimSpace(last)
	if system == OPS {
		return len(first) > 2 && len(last) > 2 && (first[1] == '-') == (last[1] == '-')
	}
	return last != "" && last[0] != '-' && last[0] != '.'
}

// blockEnds holds the blocks of ICD-10-CM that are named for a category that is
// not their last: J40-J4A runs through J47.
var blockEnds = map[string]string{"I50A": "I520", "J44A": "J470"}

func span(system System, text, first, last string) (Pattern, error) {
	r := builtIn[system]
	low, lowOK := patternKey(system, first)
	high, highOK := low, lowOK
	if last != first {
		high, highOK = patternKey(system, last)
	}
	switch {
	case (!lowOK || !highOK) && r.example == "":
		return Pattern{}, fmt.Errorf("a code of %s is empty", system)
	case (!lowOK || !highOK) && r.prefix:
		return Pattern{}, fmt.Errorf("%q is not a code of %s: write a code such as %s, its first characters, or a range with both ends in full", text, system, r.example)
	case !lowOK || !highOK:
		return Pattern{}, fmt.Errorf("%q is not a code of %s: write whole codes such as %s", text, system, r.example)
	}
	if end, ok := blockEnds[high]; ok && system.isICD10() && low != high {
		high = end
	}
	if high += closing(system); low >= high {
		return Pattern{}, fmt.Errorf("the range %q runs backwards: write its lower end first, and both ends in full", text)
	}
	return Pattern{System: system, Text: text, low: low, high: high}, nil
}

func patternKey(system System, code string) (string, bool) {
	code = strings.TrimSpace(code)
	stem := system.isICD10()
	if builtIn[system].prefix {
		bare := strings.TrimRight(code, "*%")
		if system != OPS && strings.Contains(bare, ".") {
			bare = strings.TrimRight(bare, "xX")
		}
		// V and V4 are stems. Digits alone are a category that lost its zeros.
		stem = stem || bare != code || bare != "" && isLetter(bare[0])
		code = bare
	}
	// A comma, a space or a further dash would join what was meant as two codes.
	if code == "" || system.BuiltIn() && strings.ContainsAny(code, ", ") || system == OPS && strings.LastIndexByte(code, '-') > 1 {
		return "", false
	}
	k, status := key(nil, system, code, stem)
	return string(k), status == Valid
}

// Has reports whether the pattern takes in a code of its own system.
func (p Pattern) Has(code string) bool {
	k, status := key(nil, p.System, code, false)
	return status == Valid && string(k) >= p.low && string(k) < p.high
}

// Example returns a whole code that the pattern takes in.
func (p Pattern) Example() string {
	// A stem such as M or 25* is no code until it is filled out.
	for _, zeros := range []string{"", "0", "00", "000"} {
		if code := spell(p.System, p.low+zeros); p.Has(code) {
			return code
		}
	}
	return p.Text
}
