package host

import (
	"os"
	"path/filepath"
	"runtime"
	"time"
)

const socketDirPattern = "accrual-socket-*"

// socketParent is short, because a socket's path may have only 103 bytes, of
// which the names below this folder take up to 65.
func socketParent() string {
	if dir := os.TempDir(); len(dir) <= 38 || runtime.GOOS == "windows" {
		return dir
	}
	return "/tmp"
}

// sweepSocketDirs removes what a host that was killed while it started a plugin
// left behind. A live host holds such a folder only until it has connected.
func sweepSocketDirs() {
	dirs, _ := filepath.Glob(filepath.Join(socketParent(), socketDirPattern))
	for _, dir := range dirs {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(dir)
		}
	}
}
