// Package durable puts a private file in place whole or not at all, so that it outlasts a crash.
package durable

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Draft is a hidden file, which a server that watches its folder passes over.
type Draft struct {
	*os.File
	path string
}

// Begin starts the file that will replace path. Defer its Discard.
func Begin(path string) (*Draft, error) {
	f, err := os.CreateTemp(filepath.Dir(path), ".accrual-*.tmp")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return &Draft{f, path}, nil
}

// Commit puts the draft in place.
func (d *Draft) Commit() error {
	if err := errors.Join(d.Sync(), d.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", d.path, err)
	}
	if err := os.Rename(d.Name(), d.path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(d.path))
}

// Discard removes the draft. After Commit it does nothing.
func (d *Draft) Discard() { _, _ = d.Close(), os.Remove(d.Name()) }

// WriteFile replaces a file.
func WriteFile(path string, content []byte) error {
	d, err := Begin(path)
	if err != nil {
		return err
	}
	defer d.Discard()
	if _, err := d.Write(content); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return d.Commit()
}

// SyncFolder makes the names in a folder durable, where its file system can.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
