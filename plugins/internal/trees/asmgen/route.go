package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// route writes the counterpart of routeGo, which routes the whole tile. It
// needs at least one turn.
func route() {
	function("routeAVX2", "func(turns []turn, tile []byte, rows int, routes []uint64)")
	turn, turnsLeft, tile, routes := base("turns"), length("turns"), base("tile"), base("routes")
	own, everyRow := base("routes"), b.GP64()
	b.MOVQ(operand.U64(0x5555555555555555), everyRow)

	b.Label("turn")
	column, cut, right := b.GP64(), b.YMM(), b.YMM()
	b.MOVL(field("turn_test+test_column", turn), column.As32())
	b.VPBROADCASTB(field("turn_test+test_cut", turn), cut)
	// Doubling each byte gives each row two bits. The permutation makes up for
	// unpacking within each half of a register.
	b.VPERMQ(imm(0b11_01_10_00), at(tile, column, 1), right)
	b.VPCMPGTB(cut, right, right)
	bits := [2]reg.GPVirtual{b.GP64(), b.GP64()}
	b.VPUNPCKLBW(right, right, cut)
	b.VPMOVMSKB(cut, bits[0].As32())
	b.VPUNPCKHBW(right, right, cut)
	b.VPMOVMSKB(cut, bits[1].As32())
	b.SHLQ(imm(32), bits[1])
	b.ORQ(bits[1], bits[0])

	onPath, side := b.GP64(), b.GP64()
	b.MOVL(field("turn_earlier", turn), onPath.As32())
	b.MOVL(field("turn_side", turn), side.As32())
	b.SHRXQ(side, at(routes, onPath, 8), onPath)
	b.ANDQ(everyRow, onPath)
	b.ANDQ(onPath, bits[0])
	b.ADDQ(bits[0], onPath)
	b.ADDQ(imm(8), own)
	b.MOVQ(onPath, mem{Base: own})
	b.LEAQ(field("turn__size", turn), turn)
	b.DECQ(turnsLeft)
	b.JNZ(label("turn"))
	b.VZEROUPPER()
	b.RET()
}
