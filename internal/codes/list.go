package codes

import (
	"fmt"
	"slices"

	"github.com/accrual/accrual/internal/records/table"
)

// ListEntry is a row of a code list.
type ListEntry struct {
	// System is empty where the row names none.
	System System
	// Code is as written, and may be a prefix or a range.
	Code string
	Line int
}

var (
	codeNames   = []string{"code", "codes", "concept_code"}
	systemNames = []string{"system", "code_system", "coding_system", "vocabulary_id", "vocabulary"}
)

// ReadList reads a table with a code column and perhaps a system column. Rows
// with neither, such as headings in another column, are skipped.
func ReadList(name string, data []byte) ([]ListEntry, error) {
	r, err := table.Open(table.Bytes(name, data), table.Options{}, slices.Concat(codeNames, systemNames))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	c, err := findColumns(r, codeNames, systemNames)
	if err != nil {
		return nil, err
	}
	if c[0] < 0 {
		return nil, r.Lacks("code", "")
	}
	var entries []ListEntry
	err = eachRow(r, func() error {
		e := ListEntry{System: ParseSystem(string(r.Cell(c[1]))), Code: string(r.Cell(c[0])), Line: r.Line()}
		switch {
		case e.Code != "":
			entries = append(entries, e)
		case e.System != "":
			return fmt.Errorf("the row has the system %.40q but no code", e.System)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s lists no codes", name)
	}
	return entries, nil
}
