package host

import "syscall"

// processAttributes gives a plugin its own process group, and has the kernel
// kill it with the host even if it is frozen.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
