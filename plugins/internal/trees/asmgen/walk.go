package main

import "github.com/mmcloughlin/avo/reg"

// walkers is the number of walks that run side by side, each in a register.
const walkers = 8

// walk writes the counterpart of walkGo. It needs at least one row.
func walk() {
	function("walkAVX2", "func(o *octet, nodes []step, leaves []float32, tile []byte, sums []float32)")
	nodes, row := base("nodes"), base("tile")
	sum, rowsLeft := base("sums"), local(length("sums"))

	b.Label("row")
	o := load(b.Param("o"))
	var places [walkers]reg.GPVirtual
	for i := range places {
		places[i] = b.GP64()
		b.MOVL(field("octet_roots", o).Offset(4*i), places[i].As32())
	}
	descend(places, nodes, row, 0, field("octet_depth", o))
	leaves, total := base("leaves"), b.XMM()
	b.VMOVSS(mem{Base: sum}, total)
	for _, place := range places {
		b.VADDSS(at(leaves, place, 4), total, total)
	}
	b.VMOVSS(total, mem{Base: sum})
	b.ADDQ(imm(4), sum)
	b.INCQ(row)
	b.DECQ(rowsLeft)
	b.JNZ(label("row"))
	b.RET()
}

// descend moves each place down by a positive number of levels. Place i follows
// the row that lies i×spacing rows on from row.
func descend(places [walkers]reg.GPVirtual, nodes, row reg.Register, spacing int, levels mem) {
	levelsLeft := b.GP32()
	b.MOVL(levels, levelsLeft)
	b.Label("level")
	for i, place := range places {
		t := b.GP64()
		b.MOVL(field("step_column", nodes).Idx(place, 8), t.As32())
		b.MOVBLSX(at(row, t, 1).Offset(i*spacing), t.As32())
		b.ADDL(field("step_next", nodes).Idx(place, 8), t.As32())
		b.SHRL(imm(8), t.As32())
		b.ADDL(t.As32(), place.As32())
	}
	b.DECL(levelsLeft)
	b.JNZ(label("level"))
}
