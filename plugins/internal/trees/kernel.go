package trees

//go:generate go run -C asmgen . -out ../avx2_amd64.s

// Kernel chooses the instructions that an Engine or an Explainer runs on.
type Kernel int

const (
	// Best is AVX2 where the processor has it, and Portable elsewhere.
	Best Kernel = iota
	// Portable is plain Go.
	Portable
)

// routines are the inner loops that exist both in Go and in assembly. The
// assembly checks no bounds: it relies on tables built from a valid Ensemble.
type routines struct {
	name string
	// rank is indexed by the size class of the scales that it is given.
	rank  [sizeClasses]func(scales []scale, keys, x []float32, width, rows int, zeroIsMissing bool, tile []byte)
	walk  func(o *octet, nodes []step, leaves []float32, tile []byte, sums []float32)
	route func(turns []turn, tile []byte, rows int, routes []uint64)
	// sweep is indexed by a grove's breadth.
	sweep [maxBreadth + 1]func(g *grove, w *sheet, row int, shares []lanes)
	// crowns is indexed by a run's height. It is nil without vector
	// instructions, where a walk is always faster.
	crowns []func(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)
}

var portable = routines{
	name:  "go",
	rank:  [...]func([]scale, []float32, []float32, int, int, bool, []byte){rankGo, rankGo, rankGo},
	walk:  walkGo,
	route: routeGo,
	sweep: [...]func(*grove, *sheet, int, []lanes){1: sweepGo, sweepGo},
}

func (k Kernel) routines() *routines {
	if k == Best {
		return best()
	}
	return &portable
}
