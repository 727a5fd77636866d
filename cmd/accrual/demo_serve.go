package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/accrual/accrual/client"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/simulate"
	"github.com/accrual/accrual/internal/sitetables"
	"github.com/accrual/accrual/server"
	"github.com/accrual/accrual/server/guard"
)

const (
	servedPatients = 5000
	servedSites    = 60
)

// serve leaves a server running on a study that is under way, until ctx ends.
func (c *demoCommand) serve(ctx context.Context) (err error) {
	if entries, _ := os.ReadDir(c.Dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty: give --dir a new folder, or serve an earlier demo with accrual serve --data %s --models %s", c.Dir, c.data(), c.models())
	}
	c.private = append(c.private, c.Dir)
	flags := serveCommand{Data: c.data(), pluginFlags: c.pluginFlags, RequireAuth: true, MaxCalls: guard.DefaultCalls, DrainTime: server.DefaultDrainTime, LogLevel: slog.LevelWarn}
	config, err := flags.config()
	if err != nil {
		return err
	}
	s := server.New(config)
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := os.MkdirAll(c.models(), 0o700); err != nil {
		return err
	}
	if err := s.OpenData(ctx, c.data()); err != nil {
		return err
	}
	if err := s.Watch(c.models()); err != nil {
		return err
	}
	listener, err := c.listen(ctx, s)
	if err != nil {
		return err
	}
	group, serving := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Serve(serving, listener) })
	group.Go(func() error {
		address := listener.Addr().String()
		err := (&connectFlags{Data: c.data()}).call(address, func(conn *client.Client) error { return c.prepare(serving, conn, address) })
		if ctx.Err() != nil { // Ctrl-C is how the demo ends, ready or not.
			return nil
		}
		return err
	})
	return group.Wait()
}

func (c *demoCommand) listen(ctx context.Context, s *server.Server) (net.Listener, error) {
	address := cmp.Or(c.Listen, client.DefaultAddress)
	if tcp, err := net.ResolveTCPAddr("tcp", address); err != nil || !tcp.IP.IsLoopback() {
		return nil, fmt.Errorf("--listen %s: the demo has no TLS, so give a port of this machine's loopback, such as 127.0.0.1:8080", address)
	}
	listener, err := s.Listen(ctx, address)
	if err != nil && c.Listen == "" {
		fmt.Fprintln(os.Stderr, address, "is taken, so the demo uses a free port")
		return s.Listen(ctx, "127.0.0.1:0")
	}
	return listener, err
}

func (c *demoCommand) prepare(ctx context.Context, conn *client.Client, address string) error {
	sites := filepath.Join(c.Dir, "sites")
	group, preparing := errgroup.WithContext(ctx)
	group.Go(func() error { return c.trainSites(preparing, conn, sites) })
	group.Go(func() error { return c.beginStudy(preparing, conn, address) })
	if err := cmp.Or(group.Wait(), c.saveBaselines()); err != nil {
		return err
	}
	link, _, err := signInLink(ctx, conn, address, "")
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, `
Every patient, label and site here is simulated. Ctrl-C stops the server.
  The study, in a terminal:  accrual study status %[1]s --data %[2]s
  Site history, to rank:     %[3]s
  Its plan:                  %[4]s
  Another link:              accrual open --data %[2]s

Open this link in a browser. It works once.
`, demoStudy, c.data(), filepath.Join(sites, "history.csv"), filepath.Join(sites, "plan.csv"))
	_, err = fmt.Println(link)
	return err
}

// trainSites reads the history alone, so that the model needs no other table to rank a plan.
func (c *demoCommand) trainSites(ctx context.Context, conn *client.Client, dir string) error {
	fmt.Fprintln(os.Stderr, "simulating", servedSites, "trial sites, and training a model of their enrolment")
	if _, err := simulate.WriteSites(ctx, dir, simulate.SiteOptions{Sites: servedSites, Seed: c.Seed, AsOf: demoAsOf}); err != nil {
		return err
	}
	sites, err := sitetables.Read(ctx, filepath.Join(dir, "history.csv"), "", sitetables.Options{})
	if err != nil {
		return err
	}
	flags := siteFlags{Recipe: "sites", Seed: c.Seed}
	_, _, err = flags.train(ctx, conn, sites, filepath.Join(c.models(), "sites"+bundle.Ext))
	return err
}
