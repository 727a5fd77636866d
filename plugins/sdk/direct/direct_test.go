package direct_test

import (
	"bytes"
	"io"
	"net"
	"testing"

	"google.golang.org/protobuf/proto"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/plugins/sdk/direct"
)

// tape reads what was written to it.
type tape struct {
	net.Conn
	buffer io.ReadWriter
}

func (t tape) Read(b []byte) (int, error)  { return t.buffer.Read(b) }
func (t tape) Write(b []byte) (int, error) { return t.buffer.Write(b) }

// These bytes follow from the frame's description in the plugin's protocol.
const frame = "\x06\x00\x00\x00\x03\x00\x00\x00" + "\x08\x07\x12\x02\x08\x01" + "abc"

func TestFrames(t *testing.T) {
	var wire bytes.Buffer
	host, plugin := direct.NewHost(tape{buffer: &wire}), direct.NewPlugin(tape{buffer: &wire})
	for i, values := range [][]byte{[]byte("abc"), bytes.Repeat([]byte("large"), 100_000), []byte("x")} {
		want := &pluginv1.ScoreRequest{ModelId: 7, Matrix: &pluginv1.Matrix{Rows: 1, Values: values}}
		if err := host.Send(proto.CloneOf(want)); err != nil || i == 0 && wire.String() != frame {
			t.Errorf("sent %q, %v", &wire, err)
		}
		if got, err := plugin.Recv(); err != nil || !proto.Equal(got, want) {
			t.Errorf("request %d changed: %v", i, err)
		}
	}
}

func FuzzRecv(f *testing.F) {
	f.Add([]byte(frame))
	f.Add([]byte(frame[:len(frame)-1]))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		req, err := direct.NewPlugin(tape{buffer: bytes.NewBuffer(data)}).Recv()
		if err == nil && !bytes.Contains(data, req.GetMatrix().GetValues()) {
			t.Error("the values are not from the frame")
		}
	})
}
