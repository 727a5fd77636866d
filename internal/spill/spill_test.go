package spill_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/accrual/accrual/internal/spill"
)

func TestFileIsPrivateAndHasNoName(t *testing.T) {
	dir := t.TempDir()
	f, err := spill.File(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if left, _ := os.ReadDir(dir); err != nil || info.Mode().Perm() != 0o600 || len(left) != 0 {
		t.Errorf("the file is %v, %v, and the folder holds %v", info.Mode(), err, left)
	}
}

func TestBinsGiveBackWholeRecordsInOrder(t *testing.T) {
	for _, limit := range []int{1, 500, 1 << 20} {
		random, bins, want := rand.New(rand.NewPCG(1, 1)), spill.NewBins(7, limit), make([][]byte, 7)
		for i := range 2000 {
			n, record := random.IntN(6), fmt.Appendf(nil, "%d;", i)
			want[n] = append(want[n], record...)
			if err := bins.Append(n, record); err != nil {
				t.Fatal(err)
			}
		}
		for n := range want {
			var got []byte
			err := bins.Drain(n, func(block []byte) error {
				if got = append(got, block...); len(block) > 0 && block[len(block)-1] != ';' {
					t.Errorf("a block ends within a record")
				}
				return nil
			})
			if err != nil || !bytes.Equal(got, want[n]) {
				t.Errorf("with a limit of %d, bin %d differs: %v", limit, n, err)
			}
		}
		bins.Close()
	}
}
