package table

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Folder is a set of named tables: a directory's files, or a workbook's sheets.
type Folder struct {
	path    string
	entries []entry
	// packed holds the files that may be tables in a form that is not read.
	packed []entry
}

// entry is a file, a subfolder or a sheet.
type entry struct {
	// stem is the name in lower case, less its extensions. The stem of a
	// numbered part is table followed by part.
	stem, table, part string
	label             string
	sources           []Source
	// err is held back until the table is asked for.
	err error
}

var extensions = []string{".csv", ".tsv", ".txt", ".tab", ".parquet", ".xlsx"}

// stem strips a name of its table extensions, and reports whether it had any.
func stem(file string) (string, bool) {
	name, found := strings.TrimSuffix(strings.ToLower(file), ".gz"), false
	for {
		extension := filepath.Ext(name)
		codec := found && slices.Contains([]string{".snappy", ".gz", ".gzip", ".zstd"}, extension)
		if !codec && !slices.Contains(extensions, extension) {
			return name, found
		}
		name, found = strings.TrimSuffix(name, extension), true
	}
}

// packedStem is stem for an archive or an old workbook, neither of which is read.
func packedStem(file string) (string, bool) {
	extension := filepath.Ext(file)
	name, _ := stem(strings.TrimSuffix(file, extension))
	return name, slices.Contains([]string{".zip", ".7z", ".bz2", ".xz", ".zst", ".xls"}, strings.ToLower(extension))
}

func errUnread(path string) error {
	return fmt.Errorf("%s would not be read with the rest of its table: save it as .csv, .parquet or .xlsx beside the others, or move it away", path)
}

func ignored(file string) bool {
	return file[0] == '.' || file[0] == '_' || strings.HasPrefix(file, "~$")
}

var partNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([._-](part[._-]?)?[0-9]+([._-]of[._-][0-9]+)?)+$`)
})

// numbered is the entry of a file or sheet, whose stem may end in a part's number.
func numbered(stem, label string, source Source) entry {
	part := partNumber().FindString(stem)
	return entry{stem: stem, table: strings.TrimSuffix(stem, part), part: part, label: label, sources: []Source{source}}
}

// OpenFolder lists the tables of a directory or a workbook.
func OpenFolder(path string) (*Folder, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return openSheets(path)
	}
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	f := &Folder{path: path}
	for _, file := range files {
		if ignored(file.Name()) {
			continue
		}
		full := filepath.Join(path, file.Name())
		name, isTable := stem(file.Name())
		if isDirectory(full) {
			if sources, err := parts(full); len(sources) > 0 || err != nil {
				f.entries = append(f.entries, entry{stem: name, table: name, label: file.Name(), sources: sources, err: err})
			}
		} else if isTable {
			f.entries = append(f.entries, numbered(name, file.Name(), File(full)))
		} else if name, ok := packedStem(file.Name()); ok {
			f.packed = append(f.packed, numbered(name, file.Name(), File(full)))
		}
	}
	return f, nil
}

// isDirectory follows links, as a directory's listing does not.
func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}

// parts lists the files of a table that is a directory.
func parts(path string) ([]Source, error) {
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(files, func(a, b os.DirEntry) int { return compareNumbered(a.Name(), b.Name()) })
	var sources []Source
	seen, unread := map[string]string{}, ""
	for _, file := range files {
		full := filepath.Join(path, file.Name())
		name, isTable := stem(file.Name())
		switch {
		case name == "_delta_log":
			return nil, fmt.Errorf("%s is a Delta table, whose files may hold deleted rows: export it as plain Parquet", path)
		case ignored(file.Name()):
		case isDirectory(full):
			if strings.Contains(name, "=") {
				return nil, fmt.Errorf("%s is partitioned by a column that its files lack: export it without partitions", path)
			}
			unread = full
		case seen[name] != "":
			return nil, fmt.Errorf("%s holds %s and %s: keep one", path, seen[name], file.Name())
		case isEmpty(full):
			// Spark writes a file with no header for a part with no rows.
		case isTable, strings.HasPrefix(name, "part-") && filepath.Ext(name) == "":
			seen[name] = file.Name()
			sources = append(sources, File(full))
		default:
			// Warehouses number their parts, and often give them no extension.
			if _, packed := packedStem(file.Name()); packed || filepath.Ext(name) == "" && strings.ContainsAny(name, digits) {
				unread = full
			}
		}
	}
	if len(sources) > 0 && unread != "" {
		return nil, errUnread(unread)
	}
	return sources, nil
}

// compareNumbered orders names with each run of digits taken as a number.
func compareNumbered(a, b string) int {
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, digits), strings.TrimLeft(b, digits)
		if restA == a || restB == b {
			if a[0] != b[0] {
				break
			}
			a, b = a[1:], b[1:]
			continue
		}
		x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return strings.Compare(a, b)
}

const digits = "0123456789"

// Names lists the tables in order, in lower case and without extensions or the
// numbers of parts.
func (f *Folder) Names() []string {
	names := map[string]bool{}
	for _, e := range f.entries {
		names[e.table] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// Find returns a table's parts in order, each with its own header, or nothing
// if there is no such table.
func (f *Folder) Find(name string) ([]Source, error) {
	name = strings.ToLower(name)
	var found []entry
	for _, e := range f.entries {
		if e.stem == name {
			e.part = ""
		} else if e.table != name {
			continue
		}
		found = append(found, e)
	}
	for _, p := range f.packed {
		// An archive may lie beside what was unpacked from it.
		unpacked := slices.ContainsFunc(found, func(e entry) bool { return e.stem == p.stem || p.stem == name })
		if (p.table == name || p.stem == name) && !unpacked {
			return nil, errUnread(p.sources[0].Name)
		}
	}
	slices.SortStableFunc(found, func(a, b entry) int { return compareNumbered(a.part, b.part) })
	var sources []Source
	for i, e := range found {
		if e.err != nil {
			return nil, e.err
		}
		// A whole table beside a numbered one may be a copy, whose rows would count twice.
		if i > 0 && (found[i-1].part == "" || compareNumbered(found[i-1].part, e.part) == 0) {
			return nil, fmt.Errorf("%s holds %s and %s: keep one, or give each part of a table its own number", f.path, found[i-1].label, e.label)
		}
		sources = append(sources, e.sources...)
	}
	return sources, nil
}
