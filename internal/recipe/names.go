package recipe

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/accrual/accrual/internal/suggest"
)

// maxName bounds every name in a recipe, in bytes.
const maxName = 128

// CheckName returns an error unless s can be a model's name or version.
func CheckName(s string) error {
	if err := checkText(s); err != nil {
		return err
	}
	if i := strings.IndexAny(s, `@:/\`); i >= 0 {
		return fmt.Errorf(`%q contains %q: leave out @, : and slashes`, s, s[i])
	}
	if s == "." || s == ".." {
		return fmt.Errorf("%q is not a name", s)
	}
	return nil
}

// IsLocal accepts a path that stays below its folder on every system.
func IsLocal(name string) bool {
	return name != "." && fs.ValidPath(name) && !strings.ContainsFunc(name, func(r rune) bool { return r == ':' || r == '\\' || r < ' ' })
}

func checkText(s string) error {
	switch {
	case s == "":
		return errors.New("it is empty")
	case len(s) > maxName:
		return fmt.Errorf("it is longer than %d bytes", maxName)
	case !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) }):
		return fmt.Errorf("%q contains a control or invisible character: remove it", s)
	case s != strings.TrimSpace(s):
		return fmt.Errorf("%q begins or ends with a space: remove it", s)
	}
	return nil
}

// Columns lists the columns that the features give, in order.
func (r *Recipe) Columns() []Column {
	var columns []Column
	for _, f := range r.Features {
		columns = append(columns, f.Columns()...)
	}
	return columns
}

// ColumnNames lists the names of the Columns.
func (r *Recipe) ColumnNames() (names []string) {
	for _, c := range r.Columns() {
		names = append(names, c.Name)
	}
	return names
}

// Columns lists the feature's columns: one for each window, or else one.
func (f Feature) Columns() []Column {
	kind := Count
	switch {
	case len(f.Equals) > 0 || f.Value == Present:
		kind = Flag
	case f.Field != "" || f.History != "" || f.Value.IsResult():
		kind = Number
	case f.Value == ValueLogCount:
		kind = LogCount
	}
	if len(f.Windows) == 0 {
		return []Column{{f.Name, kind}}
	}
	columns := make([]Column, len(f.Windows))
	for i, w := range f.Windows {
		columns[i] = Column{f.Name + "_" + w.String(), kind}
	}
	return columns
}

// maxWildcards bounds the patterns that are each tried on every name.
const maxWildcards = 256

// Match returns the names that a stage's inputs select, in the order of the
// patterns and without repeats. A pattern that is itself a name selects only
// that name.
func Match(patterns, names []string) ([]string, error) {
	taken := make(map[string]bool, len(names))
	for _, name := range names {
		taken[name] = false
	}
	var matched []string
	take := func(name string) {
		if !taken[name] {
			taken[name] = true
			matched = append(matched, name)
		}
	}
	wildcards := 0
	for _, pattern := range patterns {
		_, found := taken[pattern]
		if found {
			take(pattern)
		} else if strings.ContainsAny(pattern, "*?") {
			if wildcards++; wildcards > maxWildcards {
				return nil, fmt.Errorf("more than %d inputs have wildcards", maxWildcards)
			}
			for _, name := range names {
				if glob(pattern, name) {
					found = true
					take(name)
				}
			}
		}
		if !found {
			return nil, fmt.Errorf("input %q matches no column or earlier stage%s", pattern, suggest.Hint(pattern, names))
		}
	}
	return matched, nil
}

// glob matches * and ? only. path.Match would also give a meaning to slashes
// and brackets, which columns such as "dose [mg/dl]" contain.
func glob(pattern, name string) bool {
	p, n, star, resume := 0, 0, -1, 0
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			star, resume = p, n
		case p < len(pattern) && pattern[p] == '?':
			_, size := utf8.DecodeRuneInString(name[n:])
			p, n = p+1, n+size
		case p < len(pattern) && pattern[p] == name[n]:
			p, n = p+1, n+1
		case star >= 0:
			_, size := utf8.DecodeRuneInString(name[resume:])
			resume += size
			p, n = star, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
