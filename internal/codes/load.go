package codes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/records/table"
)

// MaxRows bounds a hierarchy or a code list.
const MaxRows = 5_000_000

var errRows = fmt.Errorf("the file has more than %d rows", MaxRows)

// Load reads a system's hierarchy from ClaML, a range table or a table of
// parents, whichever data holds. It takes the place of any built-in blocks.
func (h *Hierarchies) Load(system System, name string, data []byte) error {
	if !system.Named() {
		return fmt.Errorf("%s: %q is not a code system: use a URI or one of %s", name, system, strings.Join(Names(), ", "))
	}
	if t := h.loaded[system]; t != nil {
		return fmt.Errorf("%s: %s already has the hierarchy %s: keep one", name, system, t.file)
	}
	b := builder{hierarchy: &hierarchy{system: system, file: name, index: map[bounds]int32{}}}
	read := b.readTable
	if isXML(data) {
		read = b.readClaML
	}
	err := read(data)
	if err != nil {
		return err
	}
	if len(b.nodes) == 0 {
		return fmt.Errorf("%s holds no groups of codes", name)
	}
	if b.blocks, err = newRanges(b.spans); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if h.loaded == nil {
		h.loaded = map[System]*hierarchy{}
	}
	h.loaded[system] = b.hierarchy
	return nil
}

// isXML looks at the top of a file. What cannot be unpacked is reported as a table.
func isXML(data []byte) bool {
	text, err := table.Decompress(bytes.NewReader(data))
	if err != nil {
		return false
	}
	top, _ := io.ReadAll(io.LimitReader(text, 512))
	return bytes.HasPrefix(bytes.TrimLeft(top, "\ufeff \t\r\n"), []byte("<"))
}

// builder makes a hierarchy.
type builder struct {
	*hierarchy
	spans []Pattern
}

// node returns the node with these bounds, which it adds if need be.
func (b *builder) node(at bounds, label string) int32 {
	n, ok := b.index[at]
	if !ok {
		n = int32(len(b.nodes))
		b.index[at] = n
		b.nodes = append(b.nodes, node{bounds: at, label: label, parent: -1})
	}
	return n
}

func (b *builder) link(parent, child int32) {
	if parent == child {
		return
	}
	b.nodes[parent].children = append(b.nodes[parent].children, child)
	if b.nodes[child].parent < 0 {
		b.nodes[child].parent = parent
	}
}

func (b *builder) addRange(first, last string) (int32, error) {
	p, err := blockPattern(b.system, first, last)
	if err != nil {
		return 0, err
	}
	b.spans = append(b.spans, p)
	return b.node(bounds{p.low, p.high}, p.Text), nil
}

// addName makes a name stand for a node, and for any other of that name. A name
// that is also a code is dropped, so that the code keeps its meaning.
func (b *builder) addName(name string, n int32) {
	if _, err := ParsePattern(b.system, name); name != "" && (err != nil || !hasDigit(name)) {
		b.link(b.node(nameBounds(name), name), n)
	}
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// addCode adds a code or a range. Any other text is the name of a group, and
// comes with the reason why it is no code.
func (b *builder) addCode(text string) (int32, error) {
	p, err := ParsePattern(b.system, text)
	if err != nil {
		return b.node(nameBounds(text), text), err
	}
	if p.high == p.low+closing(b.system) {
		text = spellEnd(b.system, p.low)
	}
	return b.node(bounds{p.low, p.high}, text), nil
}

// The names that a column may have, the usual one first.
var (
	startNames  = []string{"start", "first", "from"}
	endNames    = []string{"end", "last", "to"}
	titleNames  = []string{"name", "title", "label"}
	childNames  = []string{"code", "child"}
	parentNames = []string{"parent", "parent_code"}
)

// findColumns returns, for each list of names, the first that the table has, or -1.
func findColumns(r *table.Reader, lists ...[]string) ([]int, error) {
	found := slices.Repeat([]int{-1}, len(lists))
	for n, names := range lists {
		for i := 0; i < len(names) && found[n] < 0; i++ {
			columns, err := r.Columns(names[i])
			if err != nil {
				return nil, err
			}
			found[n] = columns[0]
		}
	}
	return found, nil
}

// eachRow visits the rows, and gives an error its place.
func eachRow(r *table.Reader, visit func() error) error {
	for rows := 0; r.Next(); rows++ {
		err := errRows
		if rows < MaxRows {
			err = visit()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.Place(r.Line()), err)
		}
	}
	return r.Err()
}

func (b *builder) readTable(data []byte) error {
	r, err := table.Open(table.Bytes(b.file, data), table.Options{}, slices.Concat(startNames, endNames, titleNames, childNames, parentNames))
	if err != nil {
		return err
	}
	defer r.Close()
	c, err := findColumns(r, startNames, endNames, childNames, parentNames, titleNames)
	switch {
	case err != nil:
		return err
	case c[2] >= 0 && c[3] >= 0:
		return b.readParents(r, c[2], c[3])
	case c[0] < 0 || c[1] < 0:
		return fmt.Errorf("%s: a hierarchy needs the columns start and end, or code and parent; the header has %s", r.Place(r.HeaderLine()), table.List(r.Header))
	case !b.system.ranged():
		return fmt.Errorf("%s: the codes of %s have no order, and so no ranges: give the columns code and parent", r.Place(r.HeaderLine()), b.system)
	}
	return eachRow(r, func() error {
		first := string(r.Cell(c[0]))
		n, err := b.addRange(first, cmp.Or(string(r.Cell(c[1])), first))
		if err == nil {
			b.addName(string(r.Cell(c[4])), n)
		}
		return err
	})
}

func (b *builder) readParents(r *table.Reader, childColumn, parentColumn int) error {
	// A child that is no code must turn out to be a group.
	type doubt struct {
		node int32
		line int
	}
	var doubts []doubt
	err := eachRow(r, func() error {
		if len(r.Cell(childColumn)) == 0 {
			return errors.New("the code is empty")
		}
		child, err := b.addCode(string(r.Cell(childColumn)))
		if err != nil {
			doubts = append(doubts, doubt{child, r.Line()})
		}
		if cell := r.Cell(parentColumn); !table.Missing(cell) {
			parent, _ := b.addCode(string(cell))
			b.link(parent, child)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, d := range doubts {
		if n := &b.nodes[d.node]; len(n.children) == 0 {
			return fmt.Errorf("%s: %.40q is neither a code of %s nor the parent of one", r.Place(d.line), n.label, b.system)
		}
	}
	return nil
}
