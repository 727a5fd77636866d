//go:build unix && !linux

package host

import "syscall"

// processAttributes gives a plugin its own process group.
func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
