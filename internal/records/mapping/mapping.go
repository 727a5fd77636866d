// Package mapping reads the file in which a user says how an export's tables
// differ from plain ones, and lays a folder out by it.
package mapping

import (
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/records/plain"
	"github.com/accrual/accrual/internal/records/table"
)

// I2B2 is the name of the mapping that is built in.
const I2B2 = "i2b2"

//go:embed i2b2.yaml
var i2b2 []byte

// Mapping is a checked mapping file.
type Mapping struct {
	name    string
	entries [len(plain.Sections)][]*entry
	// builtIn excuses a folder that lacks a table, as if the mapping did not name it.
	builtIn bool
}

// entry is one way to read some files.
type entry struct {
	plain.Map
	files []glob
}

type glob struct {
	pattern plain.Pattern
	place   string
}

// Load reads the mapping at a path, or the one that is built in under that name.
func Load(path string) (*Mapping, error) {
	if strings.EqualFold(path, I2B2) {
		m, err := Parse("the i2b2 mapping", i2b2)
		if err == nil {
			m.builtIn = true
		}
		return m, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the mapping must be %s or a file: %w", I2B2, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Layout applies the mapping to the tables at a path.
func (m *Mapping) Layout(path string, tables *table.Folder) plain.Layout {
	return layout{m, path, tables}
}

type layout struct {
	*Mapping
	path   string
	tables *table.Folder
}

func (l layout) Lacks(s plain.Section) string {
	if l.builtIn {
		return fmt.Sprintf("%s has no table %s", l.path, l.entries[s][0].files[0].pattern)
	}
	return fmt.Sprintf("%s has no %s", l.name, s)
}

func (l layout) Parts(s plain.Section) (parts []plain.Part, err error) {
	filters := map[string][]plain.Filter{}
	for _, section := range plain.Sections {
		// Events and notes may share a file's rows between them.
		if section != s && min(section, s) < plain.Events {
			continue
		}
		for _, e := range l.entries[section] {
			sources, err := l.sources(e)
			if err != nil && section == s {
				return nil, err
			}
			for _, source := range sources {
				filters[source.Name] = append(filters[source.Name], e.Filter)
				if section == s {
					parts = append(parts, plain.Part{Source: source, Map: &e.Map})
				}
			}
		}
	}
	for i, part := range parts {
		// The first reading of a file reports the rows that none takes.
		if all := filters[part.Source.Name]; len(all) > 0 && l.readsFirst(s, part.Source.Name) {
			parts[i].Taken = all
			delete(filters, part.Source.Name)
		}
	}
	return parts, nil
}

// readsFirst is false for the notes of a file that holds events too.
func (l layout) readsFirst(s plain.Section, file string) bool {
	return s != plain.Notes || !slices.ContainsFunc(l.entries[plain.Events], func(e *entry) bool {
		sources, _ := l.sources(e)
		return slices.ContainsFunc(sources, func(source table.Source) bool { return source.Name == file })
	})
}

// sources lists an entry's files, each once.
func (l layout) sources(e *entry) (sources []table.Source, _ error) {
	listed := map[string]bool{}
	for _, g := range e.files {
		found := false
		for _, name := range l.tables.Names() {
			whole := g.pattern.Fits([]byte(name))
			parts, err := l.tables.Find(name)
			if err != nil && (whole || strings.HasPrefix(strings.ToLower(string(g.pattern)), name)) {
				return nil, err
			}
			for _, part := range parts {
				if !whole && !l.fits(g.pattern, part.Name) {
					continue
				}
				if found = true; !listed[part.Name] {
					listed[part.Name], sources = true, append(sources, part)
				}
			}
		}
		if !found && !l.builtIn {
			return nil, fmt.Errorf("%s: no table of %s fits %.60q; it has %s", g.place, l.path, g.pattern, table.List(l.tables.Names()))
		}
	}
	return sources, nil
}

// fits matches a file's path in the folder, less any number of its extensions.
func (l layout) fits(pattern plain.Pattern, file string) bool {
	name, err := filepath.Rel(l.path, file)
	if err != nil {
		return false
	}
	for name = filepath.ToSlash(name); !pattern.Fits([]byte(name)); name = strings.TrimSuffix(name, filepath.Ext(name)) {
		if filepath.Ext(name) == "" {
			return false
		}
	}
	return true
}
