package quiet_test

import (
	"net"
	"testing"

	"golang.org/x/net/nettest"

	"github.com/accrual/accrual/plugins/sdk/quiet"
)

func TestBehavesAsAConn(t *testing.T) {
	nettest.TestConn(t, func() (a, b net.Conn, stop func(), err error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, nil, nil, err
		}
		defer listener.Close()
		if a, err = net.Dial("tcp", listener.Addr().String()); err != nil {
			return nil, nil, nil, err
		}
		b, err = quiet.Listener(listener).Accept()
		return quiet.Conn(a), b, func() { _, _ = a.Close(), b.Close() }, err
	})
}
