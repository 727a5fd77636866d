package host

import (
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

// SlowFactor is how many call timeouts a start or a load may take.
const SlowFactor = 6

type scoreStream interface {
	Send(*pluginv1.ScoreRequest) error
	Recv() (*pluginv1.ScoreResponse, error)
}

// process is one life of a plugin.
type process struct {
	launch      *launch
	child       *child
	client      *plugin.Client
	conn        *grpc.ClientConn
	service     pluginv1.PluginServiceClient
	description *pluginv1.DescribeResponse
	// streams has one entry for each call that may run at once.
	streams []scoreStream

	// ctx ends with the process's usefulness. Its cause is the first one given
	// to fail.
	ctx      context.Context
	fail     context.CancelCauseFunc
	limiting sync.WaitGroup
}

// startProcess returns a process that has answered Describe.
func (h *Host) startProcess(ctx context.Context, program program) (*process, error) {
	config := &h.config
	// The socket is unlinked as soon as the host has connected, so that nothing
	// else can connect and a killed host leaves nothing behind.
	socketDir, err := os.MkdirTemp(socketParent(), socketDirPattern)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(socketDir)

	if err := h.makeWorkDir(); err != nil {
		return nil, err
	}
	starting, started := context.WithTimeout(ctx, SlowFactor*config.CallTimeout)
	defer started()
	p := &process{}
	if p.launch, err = h.prepare(starting, program, socketDir); err != nil {
		p.launch.close()
		return nil, err
	}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	output := &output{echo: config.Output, done: p.ctx.Done()}
	spawned := make(chan struct{})
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  sdk.Handshake(),
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		AutoMTLS:         runtime.GOOS == "windows",
		StartTimeout:     SlowFactor * config.CallTimeout,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketDir},
		// What a plugin prints may hold feature values, so none of it is logged.
		Logger:     hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		SyncStdout: output,
		SyncStderr: output,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(direct.MaxMessageBytes)),
			grpc.WithStaticStreamWindowSize(sdk.WindowBytes),
			grpc.WithStaticConnWindowSize(sdk.WindowBytes),
			grpc.WithIdleTimeout(0),
			grpc.WithDisableRetry(),
		},
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, dir string) (runner.Runner, error) {
			p.child = newChild(p.launch, handshake.Env, dir, output, spawned)
			return p.child, nil
		},
	})

	connected := make(chan error, 1)
	go func() { connected <- p.connect(starting, program.name) }()
	if config.MemoryBytes > 0 {
		p.limiting.Go(func() { limitMemory(p, spawned, config.MemoryBytes) })
	}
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
		if over, ok := errors.AsType[memoryError](context.Cause(p.ctx)); ok {
			err = over
		}
		if strings.Contains(err.Error(), "Failed to read any lines") {
			err = errors.New("it ended before its handshake")
		}
		p.stop(0)
		if text := output.endStart(); text != "" {
			err = fmt.Errorf("%w; it printed: %s", err, text)
		}
		return nil, err
	}
	output.endStart()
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
		return fmt.Errorf("it calls itself %.60q, and its file must have that name", got)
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
	p.limiting.Wait()
	defer p.launch.close()
	if p.child != nil && p.child.cmd.Process != nil {
		timer := time.AfterFunc(grace, func() { _ = p.child.Kill(p.ctx) })
		defer timer.Stop()
		defer func() { <-p.child.exited }()
	}
	p.client.Kill()
}
