package host

import (
	"os"
	"syscall"
)

// processAttributes keeps the console's Ctrl+C from reaching a plugin.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killGroup(p *os.Process) { _ = p.Kill() }

// killed is false, since Windows reports a kill as any other exit.
func killed(*os.ProcessState) bool { return false }
