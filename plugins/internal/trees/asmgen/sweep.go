package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These mirror constants of package trees.
const (
	lanesBytes  = 32
	beliefBytes = 64
	goesRight   = 2
)

// sweeper holds the registers of a sweep. fork, route and own move together.
type sweeper struct {
	breadth                int
	fork, route, own       reg.GPVirtual
	beliefs, slots, shares reg.GPVirtual
	// shift is the place of the row's way in a route.
	shift reg.GPVirtual
}

// sweep writes the counterpart of sweepGo for groves of one breadth. Every
// grove has a twig, but it may have no branch.
func sweep(breadth int) {
	function(fmt.Sprintf("sweep%dAVX2", breadth), "func(gr *grove, w *sheet, row int, shares []lanes)")
	g, w := load(b.Param("gr")), load(b.Param("w"))
	word := func(m mem) reg.GPVirtual {
		r := b.GP64()
		b.MOVQ(m, r)
		return r
	}
	s := sweeper{
		breadth: breadth,
		fork:    word(field("grove_forks", g)),
		route:   word(field("sheet_routes", w)),
		own:     word(field("sheet_slots", w)),
		beliefs: word(field("sheet_beliefs", w)),
		slots:   word(field("sheet_slots", w)),
		shares:  base("shares"),
		shift:   load(b.Param("row")),
	}
	b.ADDQ(s.shift, s.shift)
	// The slot of the last branch, and that of the last fork.
	lastBranch, lastFork := word(field("grove_branches", g)), word(field("grove_forks", g).Offset(8))
	for _, last := range []reg.Register{lastBranch, lastFork} {
		b.IMUL3Q(imm(breadth*lanesBytes), last, last)
		b.ADDQ(s.slots, last)
	}
	// Slot 0 has no fork, so the sweep starts one before the first.
	b.LEAQ(field("-fork__size", s.fork), s.fork)

	s.until("down", lastBranch, func() { s.move(1); s.down() })
	fork, route := local(s.fork), local(s.route)
	s.until("twigs", lastFork, func() { s.move(1); s.up(true) })
	zero := b.YMM()
	b.VXORPD(zero, zero, zero)
	for j := range breadth {
		b.VMOVUPD(zero, mem{Base: s.slots, Disp: j * lanesBytes})
	}
	b.MOVQ(fork, s.fork)
	b.MOVQ(route, s.route)
	b.MOVQ(lastBranch, s.own)
	s.until("up", s.slots, func() { s.up(false); s.move(-1) })
	b.VZEROUPPER()
	b.RET()
}

// until repeats body until own is the given slot.
func (s sweeper) until(name string, slot reg.Register, body func()) {
	b.JMP(label(name + "_check"))
	b.Label(name)
	body()
	b.Label(name + "_check")
	b.CMPQ(s.own, slot)
	b.JNE(label(name))
}

// move goes on to the next fork for 1, and back for -1.
func (s sweeper) move(by int) {
	size := "fork__size"
	if by < 0 {
		size = "-" + size
	}
	b.LEAQ(field(size, s.fork), s.fork)
	b.ADDQ(operand.I8(8*by), s.route)
	b.ADDQ(operand.I8(s.breadth*lanesBytes*by), s.own)
}

// entry addresses the entry of an array at the offset in one of the fork's fields.
func (s sweeper) entry(array reg.Register, name string) mem {
	offset := b.GP64()
	b.MOVL(field(name, s.fork), offset.As32())
	return at(array, offset, 1)
}

// chances returns the row's pull at the fork, the probabilities of going left,
// and the fork's first belief.
func (s sweeper) chances() (pull reg.Register, toLeft []reg.VecVirtual, belief mem) {
	way, pull, rightPull := b.GP64(), b.YMM(), b.YMM()
	belief = s.entry(s.beliefs, "fork_belief")
	b.SHRXQ(s.shift, mem{Base: s.route}, way)
	b.ANDL(imm(3), way.As32())
	b.VBROADCASTSD(field("fork_pull", s.fork).Idx(way, 8), pull)
	b.VBROADCASTSD(field("fork_pull", s.fork).Offset(8*goesRight), rightPull)
	for j := range s.breadth {
		chance := rightPull
		if j < s.breadth-1 {
			chance = b.YMM()
			b.VMOVAPD(rightPull, chance)
		}
		b.VFMSUB231PD(belief.Offset(j*beliefBytes), pull, chance)
		toLeft = append(toLeft, chance)
	}
	return pull, toLeft, belief
}

// down divides the fork's reach between its children.
func (s sweeper) down() {
	_, toLeft, _ := s.chances()
	toRight := make([]reg.VecVirtual, s.breadth)
	left, right := s.entry(s.slots, "fork_left"), s.entry(s.slots, "fork_right")
	for j := range s.breadth {
		toRight[j] = b.YMM()
		b.VMOVUPD(mem{Base: s.own, Disp: j * lanesBytes}, toRight[j])
		b.VMULPD(toRight[j], toLeft[j], toLeft[j])
		b.VSUBPD(toLeft[j], toRight[j], toRight[j])
		b.VMOVUPD(toLeft[j], left.Offset(j*lanesBytes))
	}
	for j := range s.breadth {
		b.VMOVUPD(toRight[j], right.Offset(j*lanesBytes))
	}
}

// up adds to the share of the fork's feature, and replaces the fork's reach
// with its expected leaf. A twig has no children to read.
func (s sweeper) up(twig bool) {
	pull, toLeft, belief := s.chances()
	gap, total := b.YMM(), b.YMM()
	b.VBROADCASTSD(field("fork_gap", s.fork), gap)
	var left, right mem
	if !twig {
		left, right = s.entry(s.slots, "fork_left"), s.entry(s.slots, "fork_right")
	}
	for j := range s.breadth {
		own, weight, difference := mem{Base: s.own, Disp: j * lanesBytes}, b.YMM(), gap
		b.VMOVUPD(own, weight)
		b.VMULPD(belief.Offset(j*beliefBytes+lanesBytes), weight, weight)
		if twig {
			b.VMULPD(gap, toLeft[j], toLeft[j])
		} else {
			onRight := b.YMM()
			difference = b.YMM()
			b.VMOVUPD(right.Offset(j*lanesBytes), onRight)
			b.VADDPD(left.Offset(j*lanesBytes), gap, difference)
			b.VSUBPD(onRight, difference, difference)
			b.VFMADD213PD(onRight, difference, toLeft[j])
		}
		b.VMOVUPD(toLeft[j], own)
		if j == 0 {
			b.VMULPD(difference, weight, total)
		} else {
			b.VFMADD231PD(difference, weight, total)
		}
	}
	share := s.entry(s.shares, "fork_share")
	b.VFMADD213PD(share, pull, total)
	b.VMOVUPD(total, share)
}
