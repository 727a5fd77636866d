// Package spill keeps on disk what does not fit in memory. Its files are private
// and have no name, so that even a killed process leaves nothing behind.
package spill

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
)

// File returns an empty file in dir, or in the temporary folder if dir is empty.
// It is gone once it is closed.
func File(dir string) (*os.File, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	f, err := createNameless(filepath.Join(dir, "accrual-"+rand.Text()))
	if err != nil {
		return nil, fmt.Errorf("making a temporary file: %w", err)
	}
	return f, nil
}
