package registry

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var versionPart = regexp.MustCompile(`[0-9]+|\pL+`)

// compareVersions orders runs of digits as numbers, so that 10 follows 9, and
// puts a trailing word first, so that 2 follows 2-rc1. A leading v is ignored.
func compareVersions(a, b string) int {
	return cmp.Or(slices.CompareFunc(versionParts(a), versionParts(b), func(x, y string) int {
		if rank(x) == numberRank && rank(y) == numberRank {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
		}
		return cmp.Or(cmp.Compare(rank(x), rank(y)), strings.Compare(x, y))
	}), strings.Compare(a, b))
}

// versionParts ends with an empty part, which stands for the end.
func versionParts(version string) []string {
	parts := append(versionPart.FindAllString(strings.ToLower(version), -1), "")
	if parts[0] == "v" {
		return parts[1:]
	}
	return parts
}

const (
	wordRank = iota
	endRank
	numberRank
)

func rank(part string) int {
	switch {
	case part == "":
		return endRank
	case part[0] <= '9':
		return numberRank
	default:
		return wordRank
	}
}
