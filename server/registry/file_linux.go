package registry

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// identity tells a file from a replacement of the same size and date.
func identity(info os.FileInfo) any {
	stat := info.Sys().(*syscall.Stat_t)
	return [2]any{stat.Ino, stat.Ctim.Nano()}
}

// beingWritten reports whether a program has the file open for writing: half a
// recipe can be a valid recipe. The kernel tells by refusing a read lease, to
// the file's owner or a process with CAP_LEASE. NFS and SMB refuse most leases for
// other reasons, so there a refusal says nothing.
func beingWritten(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd) // This also ends the lease.
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
