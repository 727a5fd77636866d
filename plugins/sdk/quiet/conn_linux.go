package quiet

import (
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// Conn returns c with a quiet Read and Write.
func Conn(c net.Conn) net.Conn {
	socket, ok := c.(syscall.Conn)
	if !ok {
		return c
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return c
	}
	q := &conn{Conn: c, raw: raw, reading: transfer{call: syscall.SYS_READ}, writing: transfer{call: syscall.SYS_WRITE}}
	q.reading.step, q.writing.step = q.reading.attempt, q.writing.attempt
	return q
}

type conn struct {
	net.Conn
	raw              syscall.RawConn
	reading, writing transfer
}

// transfer is a Read or Write in progress. It lives in the conn, with its method
// value, so that neither allocates.
type transfer struct {
	sync.Mutex
	call   uintptr
	step   func(fd uintptr) (done bool)
	buffer []byte
	moved  int
	errno  syscall.Errno
}

// watched tells that the monitor will wake within its usual 10 ms. It is also
// what preempts a long computation and polls the network meanwhile, so it must
// not be left asleep for good. It never sleeps past a timer.
var (
	watched   atomic.Bool
	watchEnds = time.AfterFunc(0, func() { watched.Store(false) })
)

func (t *transfer) attempt(fd uintptr) (done bool) {
	var n uintptr
	for t.errno = syscall.EINTR; t.errno == syscall.EINTR; {
		if watched.Load() {
			n, _, t.errno = syscall.RawSyscall(t.call, fd, uintptr(unsafe.Pointer(&t.buffer[0])), uintptr(len(t.buffer)))
		} else {
			watched.Store(true)
			watchEnds.Reset(10 * time.Millisecond)
			n, _, t.errno = syscall.Syscall(t.call, fd, uintptr(unsafe.Pointer(&t.buffer[0])), uintptr(len(t.buffer)))
		}
	}
	t.moved = int(n)
	return t.errno != syscall.EAGAIN
}

// run makes one successful system call, with wait to sleep until it can.
func (t *transfer) run(name string, wait func(func(uintptr) bool) error, b []byte) (int, error) {
	t.buffer = b
	err := wait(t.step)
	t.buffer = nil
	if err != nil {
		return 0, err
	}
	if t.errno != 0 {
		return 0, os.NewSyscallError(name, t.errno)
	}
	return t.moved, nil
}

func (c *conn) Read(b []byte) (int, error) {
	if len(b) == 0 {
		return 0, nil
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	n, err := c.reading.run("read", c.raw.Read, b)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *conn) Write(b []byte) (written int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	for written < len(b) && err == nil {
		var n int
		n, err = c.writing.run("write", c.raw.Write, b[written:])
		written += n
	}
	return written, err
}
