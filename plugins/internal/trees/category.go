package trees

import (
	"encoding/binary"
	"math"
	"slices"
)

// categorical fills the columns of one feature's category sets. Each distinct
// set has a column, which is 1 where a row goes right and 0 elsewhere.
type categorical struct {
	feature int
	// members holds category<<32|column for each member of each set, ascending.
	members []uint64
	// missing lists the columns that send a missing value right.
	missing []uint32
}

// addCategoricals gives columns to the categorical splits, and fills in their
// tests.
func (c *encoder) addCategoricals(e *Ensemble, splits []place, tests [][]test) {
	type split struct {
		feature     int32
		set         int
		missingLeft bool
	}
	columns := map[split]uint32{}
	positions := map[int32]int{}
	sets := setNumbers{byPlace: map[[2]int32]int{}, byMembers: map[string]int{}}
	c.setColumns = c.size
	for _, p := range splits {
		n := &e.Trees[p.tree].Nodes[p.node]
		key := split{n.Feature, sets.number(e, p.tree, n.Set), n.MissingLeft}
		column, known := columns[key]
		if !known {
			column = c.addColumn()
			columns[key] = column
			if _, known := positions[n.Feature]; !known {
				positions[n.Feature] = len(c.categoricals)
				c.categoricals = append(c.categoricals, categorical{feature: int(n.Feature)})
			}
			c.categoricals[positions[n.Feature]].add(column, e.Trees[p.tree].Sets[n.Set], n.MissingLeft)
		}
		tests[p.tree][p.node] = test{column: column}
	}
	for _, f := range c.categoricals {
		slices.Sort(f.members)
	}
}

// setNumbers gives equal sets the same number, reading each set only once.
type setNumbers struct {
	byPlace   map[[2]int32]int
	byMembers map[string]int
}

func (s setNumbers) number(e *Ensemble, tree, set int32) int {
	number, known := s.byPlace[[2]int32{tree, set}]
	if known {
		return number
	}
	var members []byte
	for _, category := range e.Trees[tree].Sets[set] {
		members = binary.LittleEndian.AppendUint32(members, category)
	}
	if number, known = s.byMembers[string(members)]; !known {
		number = len(s.byMembers)
		s.byMembers[string(members)] = number
	}
	s.byPlace[[2]int32{tree, set}] = number
	return number
}

func (f *categorical) add(column uint32, set []uint32, missingLeft bool) {
	for _, category := range set {
		f.members = append(f.members, uint64(category)<<32|uint64(column))
	}
	if !missingLeft {
		f.missing = append(f.missing, column)
	}
}

// mark sets the bytes of the rows that go right, in columns that start as zero.
func (f *categorical) mark(x []float32, width, rows int, zeroIsMissing bool, tile []int8) {
	for r := range rows {
		row := tile[r:]
		switch v := float64(x[r*width+f.feature]); {
		case math.IsNaN(v) || v == 0 && zeroIsMissing:
			for _, column := range f.missing {
				row[column] = 1
			}
		case v >= 0 && v < 1<<32:
			category := uint64(v)
			first, _ := slices.BinarySearch(f.members, category<<32)
			for _, member := range f.members[first:] {
				if member>>32 != category {
					break
				}
				row[uint32(member)] = 1
			}
		}
	}
}
