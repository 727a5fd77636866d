package table

import (
	"fmt"
	"strings"
)

// convention is one of two ways to write values, which a whole file shares.
type convention struct {
	flag  string
	names [2]string
	// chosen is the position in names, or open.
	chosen int
	// line is where the file settled it, or 0 when the flag did.
	line int
	// columns are those that follow it.
	columns []int
	// searched is set once no row has been found to settle it.
	searched bool
}

const open = -1

var (
	dateOrder   = convention{flag: "--date-order", names: [2]string{"dmy", "mdy"}, chosen: open}
	decimalMark = convention{flag: "--decimal", names: [2]string{"point", "comma"}, chosen: open}
)

func (c convention) choose(name string) (convention, error) {
	for i := range c.names {
		if strings.EqualFold(name, c.names[i]) {
			c.chosen = i
		}
	}
	if name != "" && c.chosen == open {
		return c, fmt.Errorf("%s must be %s or %s, not %q", c.flag, c.names[0], c.names[1], name)
	}
	return c, nil
}

// Aside runs read under a date order and a decimal mark of its own, so that cells
// which the caller can do without never decide how the others are read.
func (r *Reader) Aside(read func()) {
	r.conventions, r.aside = r.aside, r.conventions
	read()
	r.conventions, r.aside = r.aside, r.conventions
}

type conventions struct{ order, mark convention }

// readings is a cell's value under each way of writing, where it has one.
type readings[T comparable] struct {
	value [2]T
	ok    [2]bool
}

// only returns the one way in which the cell can be read, or open.
func (v readings[T]) only() int {
	switch v.ok {
	case [2]bool{true, false}:
		return 0
	case [2]bool{false, true}:
		return 1
	}
	return open
}

// decide gives the value of a cell that has at least one reading. Where the
// two differ, it looks through the file for a cell that has only one.
func decide[T comparable](r *Reader, c *convention, column int, v readings[T], read func([]byte) readings[T]) (T, error) {
	var none T
	if v.only() == open && v.value[0] == v.value[1] {
		return v.value[0], nil
	}
	if c.chosen == open {
		c.chosen, c.line = v.only(), r.Line()
	}
	if c.chosen == open && !c.searched {
		c.searched = true
		err := r.reread(c.columns, func(line int, cells [][]byte) bool {
			for _, i := range c.columns {
				if i < len(cells) && c.chosen == open {
					c.chosen, c.line = read(cells[i]).only(), line
				}
			}
			return c.chosen == open
		})
		if err != nil {
			return none, err
		}
	}
	switch {
	case c.chosen == open:
		ways := "in two ways"
		if !r.options.Private {
			ways = fmt.Sprintf("as %v or as %v", v.value[0], v.value[1])
		}
		return none, r.Fault(column, fmt.Errorf("can be read %s, and no row settles which: pass %s %s or %s %s",
			ways, c.flag, c.names[0], c.flag, c.names[1]))
	case v.ok[c.chosen]:
		return v.value[c.chosen], nil
	case c.line == 0:
		return none, r.Fault(column, fmt.Errorf("does not fit %s %s", c.flag, c.names[c.chosen]))
	}
	return none, r.Fault(column, fmt.Errorf("fits only %s %s, but line %d fits only %s: write the whole file one way",
		c.flag, c.names[1-c.chosen], c.line, c.names[c.chosen]))
}
