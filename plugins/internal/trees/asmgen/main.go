// Asmgen writes the AVX2 routines of package trees, which documents the data
// that they read. It is a module of its own so that the product does not depend
// on avo.
package main

import (
	"flag"
	"go/token"
	"go/types"
	"log"
	"os"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	mem   = operand.Mem
	imm   = operand.U8
	label = operand.LabelRef
)

// b collects the instructions.
var b = build.NewContext()

func main() {
	set := flag.NewFlagSet("asmgen", flag.ContinueOnError)
	flags := build.NewFlags(set)
	if set.Parse(os.Args[1:]) != nil {
		os.Exit(2)
	}
	file, err := b.Result()
	if err != nil {
		log.Fatal(err)
	}
	file.Includes = append(file.Includes, "go_asm.h")

	rank(8)
	rank(16)
	rank(255)
	for height := 1; height <= crownLevels+1; height++ {
		crowns(height)
	}
	walk()
	route()
	sweep(1)
	sweep(2)
	os.Exit(build.Main(flags.Config(), b))
}

// function starts a routine. The types of package trees appear in signatures
// only behind slices and pointers, so their names are enough.
func function(name, signature string) {
	pkg := types.NewPackage("trees", "trees")
	for _, name := range []string{"scale", "crown", "step", "octet", "turn", "grove", "sheet", "lanes"} {
		t := types.NewTypeName(token.NoPos, pkg, name, nil)
		types.NewNamed(t, types.NewStruct(nil, nil), nil)
		pkg.Scope().Insert(t)
	}
	s, err := gotypes.ParseSignatureInPackage(pkg, signature)
	if err != nil {
		log.Fatal(err)
	}
	b.Function(name)
	b.Attributes(attr.NOSPLIT)
	b.Signature(s)
}

// load puts an integer or pointer argument in a new register.
func load(c gotypes.Component) reg.GPVirtual {
	r := b.GP64()
	b.Load(c, r)
	return r
}

// base and length load the two parts of a slice argument.
func base(name string) reg.GPVirtual   { return load(b.Param(name).Base()) }
func length(name string) reg.GPVirtual { return load(b.Param(name).Len()) }

// field addresses memory at an offset that the compiler defines in go_asm.h,
// such as crown_cuts or crown__size.
func field(offset string, of reg.Register) mem {
	return mem{Symbol: operand.Symbol{Name: offset}, Base: of}
}

// at addresses element index of an array whose elements have the given size.
func at(array, index reg.Register, size uint8) mem {
	return mem{Base: array, Index: index, Scale: size}
}

// local keeps a register's value on the stack.
func local(r reg.Register) mem {
	m := b.AllocLocal(8)
	b.MOVQ(r, m)
	return m
}
