package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/server"
	"github.com/accrual/accrual/server/auth"
	"github.com/accrual/accrual/server/store"
)

// adminFlags are those of each command that reads or changes what a server stores.
type adminFlags struct {
	Server string `placeholder:"ADDRESS" group:"Server access" help:"The server to ask (default: the one that holds --data, or else one started for this command)."`
	connectFlags
	databaseFlags
	// creates lets the command begin a data folder.
	creates bool
	// newServer, if it is set, makes the command's own server, which otherwise loads no models.
	newServer func() (*server.Server, error)
}

// servingFlags are those of each such command that needs the models loaded.
type servingFlags struct {
	adminFlags
	Models string `placeholder:"DIR" env:"ACCRUAL_MODELS" help:"When no server is running: its models folder."`
	pluginFlags
	// blind tells that the command's own server was shown no models folder.
	blind bool
}

// needModels has the command's own server load models and plugins.
func (f *servingFlags) needModels() {
	f.newServer = func() (*server.Server, error) {
		config, err := f.serverConfig()
		if err != nil {
			return nil, err
		}
		config.Auth.Required, config.Database = true, f.database()
		s := server.New(config)
		if f.blind = f.Models == ""; f.blind {
			s.ServeNoFolder()
		} else if err := s.Watch(f.Models); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		return s, nil
	}
}

func (f *servingFlags) withModels(ctx context.Context, run func(accrualv1.RegistryServiceClient) error) error {
	f.needModels()
	return f.withRegistry(ctx, func(r accrualv1.RegistryServiceClient) error {
		err := run(r)
		if f.blind && status.Code(err) == codes.NotFound {
			return fmt.Errorf("%s; no server is running, so give its models folder with --models", status.Convert(err).Message())
		}
		return err
	})
}

func (f *adminFlags) withRegistry(ctx context.Context, run func(accrualv1.RegistryServiceClient) error) error {
	return f.withServer(ctx, func(c *client.Client) error { return run(accrualv1.NewRegistryServiceClient(c.Conn())) })
}

// sendChunks streams a file. A send that the server refuses ends it too, and the refusal comes with the answer.
func sendChunks(file io.Reader, send func(chunk []byte) error) (err error) {
	for err == nil {
		chunk, n := make([]byte, 256<<10), 0
		if n, err = file.Read(chunk); n > 0 {
			err = send(chunk[:n])
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (f *adminFlags) withServer(ctx context.Context, run func(*client.Client) error) (err error) {
	address := f.Server
	if address == "" {
		local, err := server.Find(f.Data)
		if err != nil {
			return err
		}
		if local == nil {
			return f.withOwnServer(ctx, run)
		}
		address = local.Address
	}
	return f.call(address, run)
}

func (f *adminFlags) withOwnServer(ctx context.Context, run func(*client.Client) error) (err error) {
	if !f.creates {
		if err := f.checkInUse(ctx); err != nil {
			return err
		}
	}
	var s *server.Server
	if f.newServer == nil {
		// The folder does not tell whether its server is run with --require-auth.
		s = server.New(server.Config{Version: version(), Auth: auth.Config{Required: true}, Database: f.database()})
		s.ServeNoModels()
	} else if s, err = f.newServer(); err != nil {
		return err
	}
	return serveDuring(ctx, s, f.Data, func(address string) error {
		return (&connectFlags{Data: f.Data, TokenFile: f.TokenFile}).call(address, run)
	})
}

// checkInUse refuses a mistyped folder or database, whose empty trail would verify.
func (f *adminFlags) checkInUse(ctx context.Context) error {
	if f.Database != "" {
		installed, err := store.Installed(ctx, f.Database)
		if err == nil && !installed {
			return errors.New("no server has used that database: name another with --database, or a server with --server")
		}
		return err
	}
	if err := store.CheckLocal(f.Data); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(f.Data, store.File)); err != nil {
		return fmt.Errorf("%s is no server's data folder: name one with --data, or a server with --server; accrual serve or accrual study create begins one", f.Data)
	}
	return nil
}

// serveDuring serves on a free port of this machine while run runs, and closes s.
func serveDuring(ctx context.Context, s *server.Server, data string, run func(address string) error) (err error) {
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.OpenData(ctx, data); err != nil {
		return err
	}
	listener, err := s.Listen(ctx, "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener) }()
	err = run(listener.Addr().String())
	cancel()
	return errors.Join(err, <-served)
}
