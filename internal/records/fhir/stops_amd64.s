#include "textflag.h"

#define FILL(c, x, y) MOVL $c, AX; VMOVD AX, x; VPBROADCASTB x, y

// func markAVX2(s, text []byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-48
	MOVQ s_base+0(FP), DI
	MOVQ text_base+24(FP), SI
	MOVQ text_len+32(FP), CX
	FILL(0x02, X2, Y2)
	FILL(0x20, X3, Y3)
	FILL(0x5c, X4, Y4)

block:
	VMOVDQU (SI), Y0

	// With bit 1 flipped, the quote and the control characters are those up to 0x20.
	VPXOR     Y2, Y0, Y1
	VPMAXUB   Y3, Y1, Y1
	VPCMPEQB  Y3, Y1, Y1
	VPCMPEQB  Y4, Y0, Y0
	VPOR      Y1, Y0, Y0
	VPMOVMSKB Y0, AX
	MOVL      AX, (DI)
	ADDQ      $32, SI
	ADDQ      $4, DI
	SUBQ      $32, CX
	JNZ       block
	VZEROUPPER
	RET
