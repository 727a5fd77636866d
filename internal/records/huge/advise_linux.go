package huge

import "golang.org/x/sys/unix"

// advise gives a hint, so a refusal costs only speed.
func advise(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
