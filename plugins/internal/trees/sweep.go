package trees

// Path-dependent TreeSHAP values are integrals. Let each feature be known with
// probability t. A row then descends a tree at random: at a split it goes its
// own way if the feature is known, and else by the children's covers. A
// feature's Shapley value is the integral, over t from 0 to 1, of the
// derivative of the expected leaf by that feature's t (Owen, "Multilinear
// Extensions of Games", 1972). The integrand is a polynomial whose degree is
// below the number of features on a path, so quadrature gives it exactly.
//
// At a split that sends the share r of its cover left, the row goes left with
// probability r + known×pull. Here pull is 1-r if the row's value goes left and
// -r if it goes right, and known is the probability that the feature is known,
// given that the descent came this far. The split adds to its feature
//
//	reach × pull × d(known)/dt × (expected leaf on the left - on the right).
//
// One pass down the splits finds reach, and one pass up the expected leaves.

// fork is a split as a sweep sees it. Fork i works in slot i+1, and all leaves
// share slot 0.
type fork struct {
	// pull is indexed by the row's way.
	pull [3]float64
	// gap is the last leaf under the left child less the last under the right.
	// Expected leaves are kept relative to a subtree's last, so that every
	// leaf's is zero.
	gap float64
	// These are byte offsets, which spares the assembly a shift for each: of
	// the children's slots, of the belief, and of the feature's share.
	left, right, belief, share uint32
}

// The sizes of lanes and belief.
const (
	lanesBytes  = 32
	beliefBytes = 2 * lanesBytes
)

// belief is the probability that a split's feature is known, and its derivative.
type belief struct{ known, slope lanes }

// set computes the belief at a split that an unknown value reaches with
// probability prior, counting only the earlier splits of its feature.
func (b *belief) set(points *lanes, prior float64) {
	for q, t := range points {
		inverse := 1 / (t + prior*(1-t))
		b.known[q], b.slope[q] = t*inverse, prior*inverse*inverse
	}
}

// sweepGo adds to shares what a grove contributes for one row. The slots of the
// roots must hold the weights of the points. Every slot holds its fork's reach
// on the way down, and its expected leaf on the way up.
func sweepGo(g *grove, w *sheet, row int, shares []lanes) {
	routes, shift := w.routes[1:], 2*row&63
	for j := range g.breadth {
		slots, beliefs := w.slots[j:], w.beliefs[j:]
		for i := range g.branches {
			f := &g.forks[i]
			pull, b := f.pull[routes[i]>>shift&3], &beliefs[f.belief/beliefBytes]
			left, right := &slots[f.left/lanesBytes], &slots[f.right/lanesBytes]
			for q, reach := range &slots[(i+1)*g.breadth] {
				toLeft := reach * (b.known[q]*pull - f.pull[goesRight])
				left[q], right[q] = toLeft, reach-toLeft
			}
		}
		slots[0] = lanes{}
		for i := len(g.forks) - 1; i >= 0; i-- {
			f, own := &g.forks[i], &slots[(i+1)*g.breadth]
			pull, b := f.pull[routes[i]>>shift&3], &beliefs[f.belief/beliefBytes]
			left, right, share := &slots[f.left/lanesBytes], &slots[f.right/lanesBytes], &shares[f.share/lanesBytes]
			for q, reach := range own {
				difference := left[q] + f.gap - right[q]
				share[q] += reach * pull * b.slope[q] * difference
				own[q] = right[q] + (b.known[q]*pull-f.pull[goesRight])*difference
			}
		}
	}
}
