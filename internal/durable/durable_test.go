package durable_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/accrual/accrual/internal/durable"
	"github.com/accrual/accrual/internal/insist"
)

func TestOnlyACommitReplacesAFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	holds := func(want string) {
		t.Helper()
		got, _ := os.ReadFile(path)
		if all, _ := os.ReadDir(dir); string(got) != want || len(all) != 1 {
			t.Errorf("got %q among %v, want only %q", got, all, want)
		}
	}
	insist.NoError(t, durable.WriteFile(path, []byte("first")))
	d, err := durable.Begin(path)
	insist.NoError(t, err)
	_, err = d.WriteString("unfinished")
	insist.NoError(t, err)
	d.Discard()
	holds("first")
	insist.NoError(t, durable.WriteFile(path, []byte("second")))
	holds("second")
}
