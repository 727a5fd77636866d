package host

import (
	"os"

	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/spill"
)

// spool keeps a model's file out of memory until a restart needs it again.
type spool struct {
	*os.File
	size int64
}

func newSpool(dir string, data []byte) (*spool, error) {
	f, err := spill.File(dir)
	if err == nil {
		if _, err = f.Write(data); err == nil {
			return &spool{f, int64(len(data))}, nil
		}
		_ = f.Close()
	}
	return nil, fault.Unavailable.Errorf("keeping a copy of the model: %w", err)
}
