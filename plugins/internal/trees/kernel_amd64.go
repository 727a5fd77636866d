package trees

import "golang.org/x/sys/cpu"

var avx2 = routines{
	name:  "avx2",
	rank:  [...]func([]scale, []float32, []float32, int, int, bool, []byte){rank8AVX2, rank16AVX2, rank255AVX2},
	walk:  walkAVX2,
	route: routeAVX2,
	sweep: [...]func(*grove, *sheet, int, []lanes){1: sweep1AVX2, sweep2AVX2},
	crowns: []func([]crown, []step, []float32, []byte, int, []float32){
		1: crowns1AVX2, crowns2AVX2, crowns3AVX2, crowns4AVX2, crowns5AVX2, crowns6AVX2, crownsDeepAVX2,
	},
}

func best() *routines {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT {
		return &avx2
	}
	return &portable
}

//go:noescape
func rank8AVX2(scales []scale, keys, x []float32, width, rows int, zeroIsMissing bool, tile []byte)

//go:noescape
func rank16AVX2(scales []scale, keys, x []float32, width, rows int, zeroIsMissing bool, tile []byte)

//go:noescape
func rank255AVX2(scales []scale, keys, x []float32, width, rows int, zeroIsMissing bool, tile []byte)

//go:noescape
func crowns1AVX2(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)

//go:noescape
func crowns2AVX2(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)

//go:noescape
func crowns3AVX2(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)

//go:noescape
func crowns4AVX2(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)

//go:noescape
func crowns5AVX2(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)

//go:noescape
func crowns6AVX2(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)

//go:noescape
func crownsDeepAVX2(crowns []crown, nodes []step, leaves []float32, tiles []byte, tileSize int, sums []float32)

//go:noescape
func walkAVX2(o *octet, nodes []step, leaves []float32, tile []byte, sums []float32)

//go:noescape
func routeAVX2(turns []turn, tile []byte, rows int, routes []uint64)

//go:noescape
func sweep1AVX2(gr *grove, w *sheet, row int, shares []lanes)

//go:noescape
func sweep2AVX2(gr *grove, w *sheet, row int, shares []lanes)
