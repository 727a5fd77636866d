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

// serving compares whole servers, through the inference protocol.
func (b *bench) serving(m *model) error {
	served, err := b.modelsFolder(m)
	if err != nil {
		return err
	}
	names, dirs := []string{accrual, "onnxruntime", "daal4py"}, []string{served, m.dir, m.dir}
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

	for _, row := range []struct {
		comparison
		load
		figure func(cost) float64
	}{
		{comparison{"One row a request, 64 callers on one connection: CPU a request", "µs", 10}, load{64, 1, infer(m, 1)}, func(c cost) float64 { return c.cpu }},
		{comparison{"One row a request, 64 callers on 64 connections: CPU a request", "µs", 10}, load{64, 64, infer(m, 1)}, func(c cost) float64 { return c.cpu }},
		{comparison{"One row, one caller: median latency", "µs", 2}, load{1, 1, infer(m, 1)}, func(c cost) float64 { return c.latency }},
		{comparison{"1,000 rows a request, 4 callers: CPU a row", "µs", 2}, load{4, 4, infer(m, 1000)}, func(c cost) float64 { return c.cpu / 1000 }},
	} {
		if err := b.compare(row.comparison, m, names, func(i int) (float64, error) {
			c, err := row.run(servers[i], b.Duration)
			return row.figure(c), err
		}); err != nil {
			return err
		}
	}
	if err := b.compare(comparison{"Memory after those loads: summed PSS", "MB", 1}, m, names, func(i int) (float64, error) {
		return servers[i].megabytes()
	}); err != nil {
		return err
	}
	return b.compare(comparison{"Start to first answer", "ms", 1}, m, names, func(i int) (float64, error) {
		return b.firstAnswer(names[i], dirs[i], m)
	})
}

func (b *bench) firstAnswer(name, dir string, m *model) (milliseconds float64, err error) {
	began := time.Now()
	s, err := b.start(name, dir)
	if err != nil {
		return 0, err
	}
	defer s.stop()
	c, err := client.New(s.address)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err = infer(m, 1)(ctx, c, 0)
	return microseconds(time.Since(began)) / 1000, err
}
