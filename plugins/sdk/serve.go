package sdk

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/plugins/sdk/direct"
)

// The handshake. The host sets the cookie in the plugin's environment, and both
// sides name the major version of the contract.
const (
	CookieKey       = "ACCRUAL_PLUGIN"
	CookieValue     = "numbers-in-numbers-out"
	ProtocolVersion = 1
)

// WindowBytes is the flow-control window of both sides. A fixed one spares the
// ping that gRPC otherwise sends with every message to size it.
const WindowBytes = 16 << 20

// Handshake returns the handshake in go-plugin's form.
func Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: ProtocolVersion, MagicCookieKey: CookieKey, MagicCookieValue: CookieValue}
}

// Serve runs p as a plugin process until the host stops it or is gone. Nothing
// may be written to standard output before it is called.
func Serve(p Plugin) {
	if os.Getenv(CookieKey) == CookieValue {
		go exitWithHost()
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Handshake(),
		Plugins:         plugin.PluginSet{"model": registration{plugin: p}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options,
				grpc.MaxRecvMsgSize(direct.MaxMessageBytes),
				grpc.StaticStreamWindowSize(WindowBytes),
				grpc.StaticConnWindowSize(WindowBytes),
			)...)
		},
	})
}

// exitWithHost relies on the host holding standard input open, and never
// writing to it, for as long as the host lives.
func exitWithHost() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

// registration is the server half of a go-plugin gRPC plugin.
type registration struct {
	plugin.NetRPCUnsupportedPlugin
	plugin Plugin
}

func (r registration) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	service := &service{plugin: r.plugin}
	if dir := os.Getenv(plugin.EnvUnixSocketDir); dir != "" && runtime.GOOS != "windows" {
		service.scoreSocket = filepath.Join(dir, "score")
		listener, err := net.Listen("unix", service.scoreSocket)
		if err != nil {
			return err
		}
		go service.serveDirect(listener)
	}
	pluginv1.RegisterPluginServiceServer(s, service)
	return nil
}

// serveDirect runs for the life of the process.
func (s *service) serveDirect(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close() // The host takes that as the sign of any error.
			_ = s.score(context.Background(), direct.NewPlugin(conn))
		}()
	}
}

func (registration) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pluginv1.NewPluginServiceClient(conn), nil
}
