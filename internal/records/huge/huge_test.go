package huge_test

import (
	"slices"
	"testing"

	"github.com/accrual/accrual/internal/records/huge"
)

func TestMakeGivesZerosOfAnyLength(t *testing.T) {
	for _, n := range []int{0, 1, 1<<20 - 1, 1 << 20, 3<<20 + 1} {
		if s := huge.Make[uint32](n); !slices.Equal(s, make([]uint32, n)) {
			t.Errorf("Make(%d) has %d values, or one that is not zero", n, len(s))
		}
	}
}
