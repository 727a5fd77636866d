package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/plugins/sdk/direct"
)

// slowFactor is how many call timeouts a start or a load may take.
const slowFactor = 6

type scoreStream interface {
	Send(*pluginv1.ScoreRequest) error
	Recv() (*pluginv1.ScoreResponse, error)
}

// process is one life of a plugin.
type process struct {
	child       *child
	client      *plugin.Client
	conn        *grpc.ClientConn
	service     pluginv1.PluginServiceClient
	description *pluginv1.DescribeResponse
	// streams has one entry for each call that may run at once.
	streams []scoreStream

	// ctx ends with the process's usefulness. Its cause is the first one given
	// to fail.
	ctx  context.Context
	fail context.CancelCauseFunc
}

// startProcess returns a process that has answered Describe.
func startProcess(ctx context.Context, name string, command []string, config *Config) (*process, error) {
	// The socket is unlinked as soon as the host has connected, so that nothing
	// else can connect and a killed host leaves nothing behind.
	socketDir, err := os.MkdirTemp(socketParent(), socketDirPattern)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(socketDir)

	if config.WorkDir != "" {
		if err := os.MkdirAll(config.WorkDir, 0o700); err != nil {
			return nil, err
		}
	}
	p := &process{}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	starting, started := context.WithTimeout(ctx, slowFactor*config.CallTimeout)
	defer started()
	output := &startupOutput{}
	spawned := make(chan struct{})
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  sdk.Handshake(),
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		AutoMTLS:         runtime.GOOS == "windows",
		StartTimeout:     slowFactor * config.CallTimeout,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketDir},
		// What a plugin prints may hold feature values, so none of it is logged.
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		Stderr: output,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(direct.MaxMessageBytes)),
			grpc.WithStaticStreamWindowSize(sdk.WindowBytes),
			grpc.WithStaticConnWindowSize(sdk.WindowBytes),
			grpc.WithIdleTimeout(0),
			grpc.WithDisableRetry(),
		},
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, dir string) (runner.Runner, error) {
			p.child = newChild(command, config.WorkDir, handshake.Env, dir, spawned)
			return p.child, nil
		},
	})

	connected := make(chan error, 1)
	go func() { connected <- p.connect(starting, name) }()
	select {
	case err = <-connected:
	case <-starting.Done():
		// go-plugin takes no context, and gives up only when the process ends.
		select {
		case <-spawned:
			_ = p.child.Kill(ctx)
			<-connected
		case <-connected:
		}
		err = errors.New("it did not answer in time")
	}
	if err != nil {
		p.stop(0)
		if text := output.end(); text != "" {
			err = fmt.Errorf("%w; it printed: %s", err, text)
		}
		return nil, err
	}
	output.end()
	return p, nil
}

func (p *process) connect(ctx context.Context, name string) (err error) {
	defer func() {
		// go-plugin panics on a certificate that it did not ask for.
		if r := recover(); r != nil {
			err = errors.New("its handshake is malformed")
		}
	}()
	protocol, err := p.client.Client()
	if err != nil {
		return errors.New(strings.Join(strings.Fields(fmt.Sprintf("%.500s", err)), " "))
	}
	p.conn = protocol.(*plugin.GRPCClient).Conn
	p.service = pluginv1.NewPluginServiceClient(p.conn)
	if p.description, err = p.service.Describe(ctx, &pluginv1.DescribeRequest{}); err != nil {
		return err
	}
	if got := p.description.GetName(); got != name {
		return fmt.Errorf("it calls itself %q", got)
	}
	// Unless the plugin limits its calls, there is one more than the cores, to
	// leave to small requests.
	p.streams = make([]scoreStream, cmp.Or(int(min(p.description.GetConcurrency(), 256)), runtime.GOMAXPROCS(0)+1))
	for i := range p.streams {
		if p.streams[i], err = p.openStream(ctx); err != nil {
			return err
		}
	}
	return nil
}

// openStream returns a stream that ends with the process's context.
func (p *process) openStream(starting context.Context) (scoreStream, error) {
	if p.description.GetScoreSocket() == "" {
		return p.service.Score(p.ctx)
	}
	network, address, err := p.child.PluginToHost("unix", p.description.GetScoreSocket())
	if err != nil {
		return nil, err
	}
	socket, err := new(net.Dialer).DialContext(starting, network, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(p.ctx, func() { _ = socket.Close() })
	return direct.NewHost(socket), nil
}

func (p *process) can(capability pluginv1.Capability) bool {
	return slices.Contains(p.description.GetCapabilities(), capability)
}

// stop asks the process to exit, and kills its group after the grace period.
// go-plugin alone would wait for ever on a frozen one.
func (p *process) stop(grace time.Duration) {
	p.fail(errStopping)
	if p.child != nil && p.child.cmd.Process != nil {
		timer := time.AfterFunc(grace, func() { _ = p.child.Kill(p.ctx) })
		defer timer.Stop()
		defer func() { <-p.child.exited }()
	}
	p.client.Kill()
}

// startupOutput keeps the end of what a plugin prints before it has seen any
// data, to explain a failed start. It drops everything after that.
type startupOutput struct {
	mu    sync.Mutex
	text  []byte
	ended bool
}

func (o *startupOutput) Write(b []byte) (int, error) {
	const keep = 2000
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.ended {
		o.text = append(o.text, b...)
		o.text = o.text[max(0, len(o.text)-keep):]
	}
	return len(b), nil
}

func (o *startupOutput) end() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended = true
	return string(bytes.TrimSpace(o.text))
}
