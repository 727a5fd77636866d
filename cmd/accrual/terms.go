package main

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/accrual/accrual/internal/notes"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/results"
)

type termsCommand struct {
	File      *os.File `arg:"" help:"MRCONSO.RRF, gzipped or not, or - for standard input."`
	Concepts  []string `arg:"" help:"Concept ids, such as C0003873."`
	Languages []string `default:"ENG" help:"The languages, in the UMLS's abbreviations."`
}

func (c *termsCommand) Run() error {
	defer c.File.Close()
	text, err := table.Decompress(c.File)
	var terms map[string][]string
	if err == nil {
		terms, err = notes.ReadUMLS(text, c.Concepts, c.Languages)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.File.Name(), err)
	}
	var rows [][]string
	for _, concept := range slices.Sorted(maps.Keys(terms)) {
		for _, term := range terms[concept] {
			rows = append(rows, []string{concept, term})
		}
	}
	return results.WriteTable(os.Stdout, []string{"concept", "term"}, rows)
}
