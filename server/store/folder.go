package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/accrual/accrual/internal/durable"
)

// ErrLocked means that another process holds the data folder.
var ErrLocked = errors.New("another accrual process holds the data folder")

const (
	lockFile      = "lock"
	scratchFolder = "accrual-scratch" // Each start empties it, so it must be no one else's.
)

// takeFolder makes sure that dir is private, and locks it. The lock ends with the process.
func takeFolder(dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("data folder: %w", err)
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("data folder: %w", err)
	}
	// Windows has no mode bits: there the folder inherits its parent's access list.
	if mode := info.Mode().Perm(); mode&0o077 != 0 && runtime.GOOS != "windows" {
		// An empty one was made for this, by mkdir or as a volume.
		if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 || os.Chmod(dir, 0o700) != nil {
			return nil, fmt.Errorf("the data folder %s is open to other users (mode %04o): run chmod 700 on it, or name a new one", dir, mode)
		}
	}
	// Held takes the lock for an instant, which must not pass for a holder.
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w %s: stop it, or give this one another with --data", ErrLocked, dir)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	return lock.Close, nil
}

// Held reports whether a process holds the data folder now. It creates nothing.
func Held(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// WriteFile is [durable.WriteFile], with its error classified.
func WriteFile(path string, content []byte) error { return Classify(durable.WriteFile(path, content)) }

// Scratch makes an empty folder inside the data folder. The caller removes it, or else the next start does.
func (s *Store) Scratch() (string, error) {
	dir := filepath.Join(filepath.Dir(s.path), scratchFolder)
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		dir, err = os.MkdirTemp(dir, "")
	}
	return dir, Classify(err)
}
