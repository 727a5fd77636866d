package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/accrual/accrual/server"
)

type serveCommand struct {
	Listen string `placeholder:"HOST:PORT" default:"${address}" help:"Address to listen on (default: ${default})."`
	Models string `placeholder:"DIR" help:"Folder of models, which is watched for changes (default: ./models, which is created)."`
	Data   string `placeholder:"DIR" default:"${home}/data" help:"The server's private folder (default: ${default})."`
	pluginFlags
}

func (c *serveCommand) Run(ctx context.Context) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	config, err := c.serverConfig()
	if err != nil {
		return err
	}
	config.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
	config.Plugins.WorkDir = filepath.Join(c.Data, "plugin-work")
	if err := os.MkdirAll(config.Plugins.WorkDir, 0o700); err != nil {
		return err
	}
	if c.Models == "" {
		c.Models = "models"
		if err := os.MkdirAll(c.Models, 0o700); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	s := server.New(config)
	defer s.Close()
	if err := s.Watch(c.Models); err != nil {
		return err
	}
	config.Log.Info("listening", "address", listener.Addr().String(), "models", c.Models)
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		config.Log.Warn("other machines can reach this address, and calls are neither encrypted nor authenticated")
	}
	return s.Serve(ctx, listener)
}
