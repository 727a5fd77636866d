// Package suggest finds the name that a misspelt one probably stands for.
package suggest

import (
	"fmt"
	"strings"
)

// maxLength bounds the quadratic comparison. Longer words get no suggestion.
const maxLength = 128

// Nearest returns the known name closest to word, or "" when none is close.
// Letter case costs nothing, and of equally close names the first wins.
func Nearest(word string, known []string) string {
	if word == "" || len(word) > maxLength {
		return ""
	}
	a := []rune(strings.ToLower(word))
	best, limit := "", min(3, max(1, len(a)/3))
	for _, name := range known {
		if len(name) > maxLength || name == "" {
			continue
		}
		b := []rune(strings.ToLower(name))
		if len(a)-len(b) > limit || len(b)-len(a) > limit {
			continue
		}
		if d := distance(a, b); d <= limit && d < max(len(a), len(b)) {
			best, limit = name, d-1
		}
	}
	return best
}

// Hint returns ` (did you mean "name"?)` for the nearest name, or "".
func Hint(word string, known []string) string {
	if name := Nearest(word, known); name != "" {
		return fmt.Sprintf(" (did you mean %q?)", name)
	}
	return ""
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	var rows [3][maxLength + 1]int
	older, last, row := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			d := last[j]
			if a[i] != b[j] {
				d = 1 + min(d, last[j+1], row[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				d = min(d, older[j-1]+1)
			}
			row[j+1] = d
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
