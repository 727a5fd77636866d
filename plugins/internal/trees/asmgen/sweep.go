package main

import "github.com/mmcloughlin/avo/reg"

// These mirror constants of package trees.
const (
	lanesBytes = 32
	goesRight  = 2
)

// sweep writes the counterpart of sweepGo. It needs at least one fork.
func sweep() {
	function("sweepAVX2", "func(forks []fork, routes []uint64, row int, beliefs []belief, slots, shares []lanes)")
	fork, route, shift := base("forks"), base("routes"), load(b.Param("row"))
	beliefs, slots, shares := base("beliefs"), base("slots"), base("shares")
	own, end := b.GP64(), length("forks")
	b.ADDQ(shift, shift)
	b.SHLQ(imm(5), end)
	b.ADDQ(slots, end)
	b.MOVQ(slots, own)

	offset := func(name string) reg.Register {
		r := b.GP64()
		b.MOVL(field(name, fork), r.As32())
		return r
	}
	// chances returns the row's pull, the probability of going left, and the
	// offset of the belief.
	chances := func() (pull, left reg.VecVirtual, belief reg.Register) {
		way := b.GP64()
		pull, left, belief = b.YMM(), b.YMM(), offset("fork_belief")
		b.SHRXQ(shift, mem{Base: route}, way)
		b.ANDL(imm(3), way.As32())
		b.VBROADCASTSD(field("fork_pull", fork).Idx(way, 8), pull)
		b.VBROADCASTSD(field("fork_pull", fork).Offset(8*goesRight), left)
		b.VFMSUB231PD(field("belief_known", beliefs).Idx(belief, 1), pull, left)
		return pull, left, belief
	}

	b.Label("down")
	b.ADDQ(imm(lanesBytes), own)
	_, left, _ := chances()
	reach := b.YMM()
	b.VMOVUPD(mem{Base: own}, reach)
	b.VMULPD(reach, left, left)
	b.VSUBPD(left, reach, reach)
	b.VMOVUPD(left, at(slots, offset("fork_left"), 1))
	b.VMOVUPD(reach, at(slots, offset("fork_right"), 1))
	b.LEAQ(field("fork__size", fork), fork)
	b.ADDQ(imm(8), route)
	b.CMPQ(own, end)
	b.JNE(label("down"))

	b.VXORPD(reach, reach, reach)
	b.VMOVUPD(reach, mem{Base: slots})

	b.Label("up")
	b.LEAQ(field("-fork__size", fork), fork)
	b.SUBQ(imm(8), route)
	pull, left, belief := chances()
	right, difference := b.YMM(), b.YMM()
	b.VMOVUPD(at(slots, offset("fork_right"), 1), right)
	b.VBROADCASTSD(field("fork_gap", fork), difference)
	b.VADDPD(at(slots, offset("fork_left"), 1), difference, difference)
	b.VSUBPD(right, difference, difference)
	b.VMULPD(field("belief_slope", beliefs).Idx(belief, 1), pull, pull)
	b.VMULPD(mem{Base: own}, pull, pull)
	b.VFMADD231PD(difference, left, right)
	b.VMOVUPD(right, mem{Base: own})
	share := at(shares, offset("fork_share"), 1)
	b.VFMADD213PD(share, difference, pull)
	b.VMOVUPD(pull, share)
	b.SUBQ(imm(lanesBytes), own)
	b.CMPQ(own, slots)
	b.JNE(label("up"))
	b.VZEROUPPER()
	b.RET()
}
