//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/accrual/accrual/client"
)

// modelsFolder returns a folder that holds only the model's file.
func (b *bench) modelsFolder(m *model) (string, error) {
	dir := filepath.Join(m.dir, "served")
	data, err := os.ReadFile(filepath.Join(m.dir, "model.json"))
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, "model.json"), data, 0o600)
}

// servingRow is a load, and which of its costs counts.
type servingRow struct {
	comparison
	load
	figure func(cost) float64
}

func servingRows(m *model) []servingRow {
	cpu := func(c cost) float64 { return c.cpu }
	return []servingRow{
		{comparison{"One row a request, 64 callers on one connection: CPU a request", "µs", 10}, load{64, 1, infer(m, 1)}, cpu},
		{comparison{"One row a request, 64 callers on 64 connections: CPU a request", "µs", 10}, load{64, 64, infer(m, 1)}, cpu},
		{comparison{"One row, one caller: median latency", "µs", 2}, load{1, 1, infer(m, 1)}, func(c cost) float64 { return c.latency }},
		{comparison{"1,000 rows a request, 4 callers: CPU a row", "µs", 2}, load{4, 4, infer(m, 1000)}, func(c cost) float64 { return c.cpu / 1000 }},
	}
}

func (r servingRow) measure(s *server, duration time.Duration) (float64, error) {
	c, err := r.run(s, duration)
	return r.figure(c), err
}

// serving compares whole servers, through the inference protocol.
func (b *bench) serving(m *model) error {
	served, err := b.modelsFolder(m)
	if err != nil {
		return err
	}
	names, dirs := []string{accrual, "onnxruntime", "daal4py"}, []string{served, m.dir, m.dir}
	if b.Earlier != "" {
		names, dirs = []string{accrual, earlier}, []string{served, served}
	}
	if b.Alone {
		names = names[:1]
	}
	servers := make([]*server, len(names))
	for i, name := range names {
		if servers[i], err = b.start(name, dirs[i]); err != nil {
			return err
		}
		defer servers[i].stop()
	}

	for _, row := range servingRows(m) {
		if err := b.compare(row.comparison, m, names, func(i int) (float64, error) { return row.measure(servers[i], b.Duration) }); err != nil {
			return err
		}
	}
	// No other Accrual runs yet, which would share the binary's pages.
	for _, row := range []struct {
		comparison
		size string
	}{{comparison{"Memory after those loads: summed PSS", "MB", 1}, "Pss"}, {comparison{"Memory, less the pages of files", "MB", 0}, "Pss_Anon"}} {
		if err := b.compare(row.comparison, m, names, func(i int) (float64, error) { return servers[i].megabytes(row.size) }); err != nil {
			return err
		}
	}
	if err := b.compare(comparison{"Start to first answer", "ms", 1}, m, names, func(i int) (float64, error) {
		return b.firstAnswer(names[i], dirs[i], m)
	}); err != nil {
		return err
	}
	return b.transports(m, served, servers[0])
}

// transports compares Accrual's other ways in with its own plain gRPC.
func (b *bench) transports(m *model, served string, plain *server) error {
	withTLS, err := b.start(secured, served)
	if err != nil {
		return err
	}
	defer withTLS.stop()
	names, servers, rows := []string{accrual, "plain gRPC"}, []*server{withTLS, plain}, servingRows(m)
	for _, row := range rows {
		if err := b.compare(comparison{"TLS and a token. " + row.work, row.unit, 0}, m, names, func(i int) (float64, error) {
			return row.measure(servers[i], b.Duration)
		}); err != nil {
			return err
		}
	}
	sides := []servingRow{rows[1], rows[1]}
	w := plain.web("", sides[0].callers)
	defer w.CloseIdleConnections()
	sides[0].call = func(ctx context.Context, _ *client.Client, i int) error { return inferOn(ctx, w, m, 1, i) }
	return b.compare(comparison{"HTTP and JSON. " + sides[0].work, sides[0].unit, 0}, m, names, func(i int) (float64, error) {
		return sides[i].measure(plain, b.Duration)
	})
}

func (b *bench) firstAnswer(name, dir string, m *model) (milliseconds float64, err error) {
	began := time.Now()
	s, err := b.start(name, dir)
	if err != nil {
		return 0, err
	}
	defer s.stop()
	c, err := s.dial("")
	if err != nil {
		return 0, err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err = infer(m, 1)(ctx, c, 0)
	return microseconds(time.Since(began)) / 1000, err
}
