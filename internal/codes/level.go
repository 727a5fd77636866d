package codes

import (
	"slices"
	"strings"
)

// Level is how finely codes are told apart.
type Level uint8

// The levels, from the finest.
const (
	CodeLevel Level = iota
	Category
	Block
)

var levelNames = [...]string{"code", "category", "block"}

// Levels lists the words that a recipe uses.
func Levels() []string { return slices.Clone(levelNames[:]) }

// ParseLevel reads one of [Levels], and takes any other word for the first.
func ParseLevel(name string) Level {
	return Level(max(0, slices.Index(levelNames[:], strings.ToLower(strings.TrimSpace(name)))))
}

func (l Level) String() string { return levelNames[l] }

// categoryWidth is the length of the category that begins a key, or 0 in a
// system without categories.
func categoryWidth(system System, key string) int {
	switch {
	case system.isICD10(), system == ICD9 && strings.HasPrefix(key, "E"):
		return 4
	case system == ICD9, system == OPS:
		return 3
	case system == ICD9Proc:
		return 2
	}
	return 0
}

// category cuts a key down to its category.
func category(system System, key string) string {
	return key[:min(len(key), categoryWidth(system, key))]
}

// spell writes a key as its system's publisher writes the code.
func spell(system System, key string) string {
	head := category(system, key)
	detail := key[len(head):]
	switch {
	case system == CPT:
		return key[max(0, len(key)-5):]
	case system == LOINC && len(key) > 1:
		return key[:len(key)-1] + "-" + key[len(key)-1:]
	case head == "":
		return key
	case system == OPS && len(key) > 1:
		key = strings.ToLower(key)
		point := min(len(key), 4)
		head, detail = key[:1]+"-"+key[1:point], key[point:]
	case system.isICD10() && len(head) == 4 && head[3] == '0':
		head = head[:3]
	case system.isICD10() && len(head) == 4:
		head = head[:2] + head[3:]
	}
	if detail == "" {
		return head
	}
	return head + "." + detail
}
