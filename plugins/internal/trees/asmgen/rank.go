package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPS. Both are false for NaN.
const (
	equal   = imm(0x00)
	atLeast = imm(0x1d)
)

// rank writes the counterpart of rankGo for scales of up to size keys. It needs
// at least one scale and one row.
func rank(size int) {
	function(fmt.Sprintf("rank%dAVX2", size),
		"func(scales []scale, keys, x []float32, width, rows int, zeroIsMissing bool, tile []byte)")
	flag := b.GP8()
	b.Load(b.Param("zeroIsMissing"), flag)
	b.TESTB(flag, flag)
	b.JNZ(label("sparse"))
	rankLoops(size, "dense", false)
	b.JMP(label("ranked"))
	b.Label("sparse")
	rankLoops(size, "sparse", true)
	b.Label("ranked")
	highColumns()
	b.VZEROUPPER()
	b.RET()
}

// rankLoops writes each scale's low column.
func rankLoops(size int, name string, zeroIsMissing bool) {
	scale, scalesLeft := base("scales"), length("scales")
	stride, zero := load(b.Param("width")), b.YMM()
	b.SHLQ(imm(2), stride)
	b.VXORPS(zero, zero, zero)

	b.Label(name + "_scale")
	row := load(b.Param("rows"))
	// Rows count up from -rows to 0, so the column is addressed by its end.
	pointer := func(slice, index string, size uint8) reg.GPVirtual {
		p, i := base(slice), b.GP64()
		b.MOVL(field(index, scale), i.As32())
		b.LEAQ(at(p, i, size), p)
		return p
	}
	keys, x := pointer("keys", "scale_first", 4), pointer("x", "scale_feature", 4)
	low := pointer("tile", "scale_low", 1)
	b.ADDQ(row, low)
	b.NEGQ(row)
	first := mem{Base: keys}
	if size > 16 {
		first = first.Offset(-64)
	}
	held := make([]reg.VecVirtual, min(size/8, 2))
	for i := range held {
		held[i] = b.YMM()
		b.VMOVUPS(first.Offset(32*i), held[i])
	}

	b.Label(name + "_row")
	value := b.YMM()
	b.VBROADCASTSS(mem{Base: x}, value)
	// The processor does not foresee that later scales read on along the row.
	b.PREFETCHT0(mem{Base: x, Disp: 64})
	b.ADDQ(stride, x)
	if zeroIsMissing {
		// A mask of all ones is a NaN.
		isZero := b.YMM()
		b.VCMPPS(equal, zero, value, isZero)
		b.VORPS(isZero, value, value)
	}
	var count reg.GPVirtual
	switch size {
	case 8:
		reached := b.YMM()
		count = b.GP64()
		b.VCMPPS(atLeast, held[0], value, reached)
		b.VMOVMSKPS(reached, count.As32())
		b.POPCNTL(count.As32(), count.As32())
	case 16:
		count = twiceReached(value, held[0], held[1])
		b.SHRL(imm(1), count.As32())
	default:
		skipped := twiceReached(value, held[0], held[1])
		b.SHLL(imm(3), skipped.As32())
		bucket := at(keys, skipped, 4)
		count = twiceReached(value, bucket, bucket.Offset(32))
		b.SHRL(imm(1), count.As32())
		b.ADDL(skipped.As32(), count.As32())
	}
	b.ADDL(operand.I8(-128), count.As32())
	b.MOVB(count.As8(), at(low, row, 1))
	b.INCQ(row)
	b.JNZ(label(name + "_row"))

	b.LEAQ(field("scale__size", scale), scale)
	b.DECQ(scalesLeft)
	b.JNZ(label(name + "_scale"))
}

// highColumns derives each scale's high column from its low one. That is much
// faster than storing each row's byte in both.
func highColumns() {
	scale, scalesLeft, tile := base("scales"), length("scales"), base("tile")
	minusOne, ranks, column := b.YMM(), b.YMM(), b.GP64()
	b.VPCMPEQB(minusOne, minusOne, minusOne)
	b.Label("high")
	b.MOVL(field("scale_low", scale), column.As32())
	b.VPADDB(at(tile, column, 1), minusOne, ranks)
	b.MOVL(field("scale_high", scale), column.As32())
	b.VMOVDQU(ranks, at(tile, column, 1))
	b.LEAQ(field("scale__size", scale), scale)
	b.DECQ(scalesLeft)
	b.JNZ(label("high"))
}

// twiceReached returns twice the number of keys, in two vectors, that are at or
// below a value.
func twiceReached(value reg.Register, keys0, keys1 operand.Op) reg.GPVirtual {
	reached0, reached1, count := b.YMM(), b.YMM(), b.GP64()
	b.VCMPPS(atLeast, keys0, value, reached0)
	b.VCMPPS(atLeast, keys1, value, reached1)
	b.VPACKSSDW(reached1, reached0, reached0)
	b.VPMOVMSKB(reached0, count.As32())
	b.POPCNTL(count.As32(), count.As32())
	return count
}
