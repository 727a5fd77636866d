//go:build !linux

package quiet

import "net"

// Conn returns c: only Linux allows system calls that bypass its C library.
func Conn(c net.Conn) net.Conn { return c }
