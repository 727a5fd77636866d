package codes

import (
	_ "embed"
	"strings"
	"sync"
)

// blockList has a line for each system: its name, and then its innermost blocks.
//
//go:embed blocks/blocks.txt
var blockList string

var embeddedBlocks = sync.OnceValue(func() map[System][]ranges {
	all := map[System][]ranges{}
	for line := range strings.Lines(blockList) {
		if line[0] == '#' {
			continue
		}
		fields := strings.Fields(line)
		system := System(fields[0])
		var patterns []Pattern
		for _, field := range fields[1:] {
			first, last, _ := strings.Cut(field, "-")
			patterns = append(patterns, must(blockPattern(system, first, last)))
		}
		all[system] = []ranges{must(newRanges(patterns))}
	}
	// With no edition, a category has the block of the first edition that has one for it.
	all[ICD10] = []ranges{all[ICD10WHO][0], all[ICD10CM][0], all[ICD10GM][0]}
	return all
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
