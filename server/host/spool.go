package host

import (
	"io"
	"os"

	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/spill"
)

// spool keeps a file out of memory until a restart needs it again.
type spool struct {
	*os.File
	size int64
}

// makeWorkDir comes before each use of the folder, since a server loads models as soon as it has its data.
func (h *Host) makeWorkDir() error {
	if h.config.WorkDir == "" {
		return nil
	}
	return os.MkdirAll(h.config.WorkDir, 0o700)
}

func (h *Host) newSpool(data io.Reader) (*spool, error) {
	var f *os.File
	err := h.makeWorkDir()
	if err == nil {
		f, err = spill.File(h.config.WorkDir)
	}
	if err == nil {
		var size int64
		if size, err = io.Copy(f, data); err == nil {
			return &spool{f, size}, nil
		}
		_ = f.Close()
	}
	return nil, fault.Unavailable.Errorf("keeping a copy for a restart: %w", err)
}
