// Package report writes results as one HTML page that stands alone: it runs no
// script and requests nothing.
package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // The page and its style.
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/accrual/accrual/internal/report/plot"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string

	// Parsing waits for the first report, since plugins start this binary too.
	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageText)) })
)

type page struct {
	Title          string
	Warnings, Lead []string
	Sections       []section
}

type section struct {
	Title  string
	Blocks []block
	// Absent is shown when there are no blocks.
	Absent string
}

// block is shown in the order of its fields, each of which is optional.
type block struct {
	Title, Text string
	Legend      []plot.Series
	Table       *table
	Figures     []figure
}

// figure is a chart or a table that shares a row with others.
type figure struct {
	Title  string
	Chart  *plot.Chart
	Table  *table
	Legend []plot.Series
	Text   string
}

type table struct {
	Header []string
	// Headings is how many of the first columns are words.
	Headings int
	Rows     [][]cell
	// Class names a look in the style sheet.
	Class string
}

type cell struct {
	Bar            template.HTML
	Text, Interval string
}

// Style has the line ends that a browser will hash, whatever the checkout's are.
func (page) Style() template.CSS { return template.CSS(strings.ReplaceAll(styleText, "\r\n", "\n")) }

// StyleHash lets the page's policy allow this style and no other.
func (p page) StyleHash() string {
	sum := sha256.Sum256([]byte(p.Style()))
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (p page) write(w io.Writer) error {
	var text bytes.Buffer
	if err := pageTemplate().Execute(&text, p); err != nil {
		return err
	}
	_, err := w.Write(text.Bytes())
	return err
}

// withTable returns the block with that table, or no block if it is nil.
func (b block) withTable(t *table) []block {
	if b.Table = t; t == nil {
		return nil
	}
	return []block{b}
}

func texts(texts ...string) (cells []cell) {
	for _, text := range texts {
		cells = append(cells, cell{Text: text})
	}
	return cells
}

// legend returns the first series of each name.
func legend(series []plot.Series) (named []plot.Series) {
	for _, s := range series {
		if s.Name != "" && !slices.ContainsFunc(named, func(n plot.Series) bool { return n.Name == s.Name }) {
			named = append(named, s)
		}
	}
	return named
}

// groupBy splits items by a key, in the order in which the keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// first returns at most n items, and a note if that is not all of them.
func first[T any](items []T, n int, plural string) (shown []T, note string) {
	if len(items) <= n {
		return items, ""
	}
	return items[:n], fmt.Sprintf("The first %d of %s %s.", n, whole(len(items)), plural)
}
