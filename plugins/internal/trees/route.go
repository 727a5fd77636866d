package trees

// The ways that a row can take at a split, in two bits.
const (
	// astray means that the row's value leaves the path at an earlier split of
	// the same feature. Only an unknown value gets here, so it pulls neither way.
	astray = iota
	goesLeft
	goesRight
)

// everyRow has the lower of the two bits of each row in a route.
const everyRow = 0x5555555555555555

// turn is the test of a fork, and its link to the nearest split above it that
// has the same feature.
type turn struct {
	test
	// earlier is that split's slot, or 0 if there is none.
	earlier uint32
	// side is 0 if the fork lies to the left of that split, and 1 if to the right.
	side uint32
}

// routeGo finds the way that each of a tile's first rows takes at each fork, and
// leaves it in the fork's slot of routes, two bits a row. Slot 0 must send
// every row left.
func routeGo(turns []turn, tile []byte, rows int, routes []uint64) {
	for i, t := range turns {
		var right uint64
		column := tile[t.column:][:rows]
		for r := len(column) - 1; r >= 0; r-- {
			right = right<<2 + uint64(bit(int8(column[r]) > t.cut))
		}
		onPath := routes[t.earlier] >> (t.side & 1) & everyRow
		routes[i+1] = onPath + onPath&right
	}
}
