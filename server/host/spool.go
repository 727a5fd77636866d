package host

import (
	"os"

	"github.com/accrual/accrual/internal/fault"
)

// spool keeps a model's file out of memory until a restart needs it again. The
// file is private, and has no name where the system allows that.
type spool struct {
	*os.File
	size  int64
	named bool
}

func newSpool(dir string, data []byte) (*spool, error) {
	f, err := os.CreateTemp(dir, "accrual-model-*")
	if err == nil {
		s := &spool{File: f, size: int64(len(data)), named: os.Remove(f.Name()) != nil}
		if _, err = f.Write(data); err == nil {
			return s, nil
		}
		s.discard()
	}
	return nil, fault.Unavailable.Errorf("keeping a copy of the model: %w", err)
}

func (s *spool) discard() {
	_ = s.Close()
	if s.named {
		_ = os.Remove(s.Name())
	}
}
