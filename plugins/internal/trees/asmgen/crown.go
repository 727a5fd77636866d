package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror constants of package trees.
const (
	tileRows    = 32
	crownLevels = 6
)

// shuffleLevels is the number of turns that the index of a byte shuffle holds.
const shuffleLevels = 4

// crowns writes the routine that adds the leaves of a run of the given height
// to the sums of whole tiles. It needs at least one crown and one tile.
func crowns(height int) {
	deep, name := height > crownLevels, fmt.Sprint(height)
	if deep {
		name = "Deep"
	}
	function("crowns"+name+"AVX2",
		"func(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)")
	tile, sums, rowsLeft := local(base("tiles")), local(base("sums")), local(length("sums"))
	d := descent{crown: b.GP64(), tile: b.GP64()}

	b.Label("tile")
	b.Load(b.Param("crowns").Base(), d.crown)
	crownsLeft := local(length("crowns"))
	b.MOVQ(tile, d.tile)
	var totals [4]reg.VecVirtual
	if !deep {
		totals = loadTotals(sums)
	}

	b.Label("crown")
	d.descend(min(height, crownLevels))
	if deep {
		d.walkOn(sums)
	} else {
		d.addLeaves(totals)
	}
	b.LEAQ(field("crown__size", d.crown), d.crown)
	b.DECQ(crownsLeft)
	b.JNZ(label("crown"))

	if !deep {
		storeTotals(totals, sums)
	}
	b.ADDQ(load(b.Param("tileSize")), tile)
	b.ADDQ(operand.U32(4*tileRows), sums)
	b.SUBQ(imm(tileRows), rowsLeft)
	b.JNZ(label("tile"))
	b.VZEROUPPER()
	b.RET()
}

// loadTotals loads a tile's sums in the order in which unpacking bytes gives
// leaves: register i holds four rows from row 4i, and four from row 4i+16.
func loadTotals(sums mem) (totals [4]reg.VecVirtual) {
	p := b.GP64()
	b.MOVQ(sums, p)
	for i := range totals {
		totals[i] = b.YMM()
		b.VMOVUPS(mem{Base: p, Disp: 16 * i}, totals[i].AsX())
		b.VINSERTF128(imm(1), mem{Base: p, Disp: 16*i + 64}, totals[i], totals[i])
	}
	return totals
}

func storeTotals(totals [4]reg.VecVirtual, sums mem) {
	p := b.GP64()
	b.MOVQ(sums, p)
	for i, total := range totals {
		b.VMOVUPS(total.AsX(), mem{Base: p, Disp: 16 * i})
		b.VEXTRACTF128(imm(1), total, mem{Base: p, Disp: 16*i + 64})
	}
}

// descent is the way of a tile's rows down one crown, a byte for each row.
type descent struct {
	crown, tile reg.GPVirtual
	// turns holds a mask for each level passed: all ones for a turn right.
	turns []reg.VecVirtual
	// number is the heap number of the node reached by the first shuffleLevels
	// turns.
	number reg.VecVirtual
}

func (d *descent) descend(levels int) {
	d.number = b.YMM()
	b.VPCMPEQB(d.number, d.number, d.number)
	b.VPABSB(d.number, d.number)
	for level := range levels {
		value := choose(d.turns, func(position int) operand.Op {
			column := b.GP64()
			b.MOVL(field("crown_columns", d.crown).Offset(4*(1<<level+position)), column.As32())
			return at(d.tile, column, 1)
		})
		cut := d.lookUp(field("crown_cuts", d.crown).Offset(16 * max(level-3, 0)))
		turn := inRegister(value)
		b.VPCMPGTB(cut, turn, turn)
		d.turns = append(d.turns, turn)
		if level < shuffleLevels {
			d.follow(turn)
		}
	}
}

// follow moves number to the child that turn picks.
func (d *descent) follow(turn reg.Register) {
	b.VPADDB(d.number, d.number, d.number)
	b.VPSUBB(turn, d.number, d.number)
}

// lookUp returns each row's byte from the tables of the level that it is on.
func (d *descent) lookUp(tables mem) reg.VecVirtual {
	return inRegister(choose(d.turns[min(len(d.turns), shuffleLevels):], func(table int) operand.Op {
		bytes := b.YMM()
		b.VBROADCASTI128(tables.Offset(16*table), bytes)
		b.VPSHUFB(d.number, bytes, bytes)
		return bytes
	}))
}

// choose blends 2^len(turns) options, giving each row the one whose number its
// turns spell. The latest turn is used last, so the other blends need not wait
// for it.
func choose(turns []reg.VecVirtual, option func(int) operand.Op) operand.Op {
	if len(turns) == 0 {
		return option(0)
	}
	earlier, latest := turns[:len(turns)-1], turns[len(turns)-1]
	left := inRegister(choose(earlier, func(i int) operand.Op { return option(2 * i) }))
	right := choose(earlier, func(i int) operand.Op { return option(2*i + 1) })
	b.VPBLENDVB(latest, right, left, left)
	return left
}

func inRegister(op operand.Op) reg.VecVirtual {
	r, ok := op.(reg.VecVirtual)
	if !ok {
		r = b.YMM()
		b.VMOVDQU(op, r)
	}
	return r
}

// addLeaves looks up the four bytes of each row's leaf, and adds it to totals.
func (d *descent) addLeaves(totals [4]reg.VecVirtual) {
	var halves [2][2]reg.VecVirtual
	for i := range halves {
		tables := field("crown_exits", d.crown).Offset(2 * i << crownLevels)
		low, high := d.lookUp(tables), d.lookUp(tables.Offset(1<<crownLevels))
		halves[i] = [2]reg.VecVirtual{b.YMM(), low}
		b.VPUNPCKLBW(high, low, halves[i][0])
		b.VPUNPCKHBW(high, low, halves[i][1])
	}
	for i := range 2 {
		leaves := b.YMM()
		b.VPUNPCKLWD(halves[1][i], halves[0][i], leaves)
		b.VADDPS(leaves, totals[2*i], totals[2*i])
		b.VPUNPCKHWD(halves[1][i], halves[0][i], leaves)
		b.VADDPS(leaves, totals[2*i+1], totals[2*i+1])
	}
}

// walkOn walks each row from its exit to a leaf, and adds that to its sum.
func (d *descent) walkOn(sums mem) {
	for _, turn := range d.turns[shuffleLevels:] {
		d.follow(turn)
	}
	numbers := b.AllocLocal(tileRows)
	b.VMOVDQU(d.number, numbers)
	nodes, row := base("nodes"), b.GP64()
	b.XORL(row.As32(), row.As32())

	b.Label("rows")
	var places [walkers]reg.GPVirtual
	for i := range places {
		places[i] = b.GP64()
		b.MOVBLZX(numbers.Idx(row, 1).Offset(i), places[i].As32())
		b.MOVL(field("crown_exits", d.crown).Idx(places[i], 4).Offset(-4<<crownLevels), places[i].As32())
	}
	descend(places, nodes, d.tile, 1, field("crown_below", d.crown))
	leaves, p := base("leaves"), b.GP64()
	b.MOVQ(sums, p)
	for i, place := range places {
		sum, total := at(p, row, 4).Offset(4*i), b.XMM()
		b.VMOVSS(sum, total)
		b.VADDSS(at(leaves, place, 4), total, total)
		b.VMOVSS(total, sum)
	}
	b.ADDQ(imm(walkers), d.tile)
	b.ADDQ(imm(walkers), row)
	b.CMPQ(row, imm(tileRows))
	b.JNE(label("rows"))
	b.SUBQ(row, d.tile)
}
