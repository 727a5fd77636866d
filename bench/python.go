//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/accrual/accrual/client"
)

// pythonTarget is the most that 10,000 rows may cost, as a multiple of scikit-learn's own time.
const pythonTarget = 1.2

// pythonPackage times the scikit-learn example beside scikit-learn, a plugin that
// does no work, and the client.
func (b *bench) pythonPackage() error {
	dir := b.input("python")
	defer os.RemoveAll(dir)
	for name, path := range map[string]string{
		"PYTHONPATH": "python/src", "ACCRUAL_PLUGINS": filepath.Join(dir, "plugins"), "ACCRUAL_PYTHON": filepath.Join(b.Peers, "sklearn", "bin", "python"),
	} {
		path, err := filepath.Abs(path)
		if err := errors.Join(err, os.Setenv(name, path)); err != nil {
			return err
		}
		defer os.Unsetenv(name)
	}
	if err := errors.Join(os.RemoveAll(dir), b.script("sklearn", "python", "forest.py", "fit", dir, fmt.Sprint(b.Seed)).Run()); err != nil {
		return err
	}
	var models [2]*model
	var servers [2]*server
	for i, name := range []string{"forest", "first"} {
		var err error
		if models[i], err = readModel(name, filepath.Join(dir, name)); err != nil {
			return err
		}
		if servers[i], err = b.start(accrual, filepath.Join(dir, name, "models")); err != nil {
			return err
		}
		defer servers[i].stop()
		if err := awaitModel(servers[i]); err != nil {
			return err
		}
	}

	fmt.Println("\n| Rows | scikit-learn | The example | Its share | A plugin that does nothing | The client | Its latency |\n|--:|--:|--:|--:|--:|--:|--:|")
	for _, rows := range []int{1, 1000, 10_000, 100_000} {
		work := fmt.Sprint(rows, " rows")
		if !strings.Contains(work, b.Only) {
			continue
		}
		var latency float64
		script := func(command string, m *model, more ...string) (cpu float64, err error) {
			args := append([]string{command, m.dir, fmt.Sprint(rows), fmt.Sprint(b.Duration.Seconds())}, more...)
			out, err := b.script("sklearn", "python", "forest.py", args...).Output()
			if err == nil {
				_, err = fmt.Sscan(string(out), &cpu, &latency)
			}
			return cpu * 1e6, err
		}
		served := func(i int) (float64, error) {
			w := &workload{model: models[i]}
			c, err := load{1, 1, func(ctx context.Context, c *client.Client, i int) error {
				req, want := w.batch(i, rows)
				predictions, err := c.ScoreBatch(ctx, req)
				return errors.Join(err, w.check(want, predictions...))
			}}.run(servers[i], b.Duration)
			return c.cpu, err
		}
		measures := []func() (float64, error){
			func() (float64, error) { return script("predict", models[0]) },
			func() (float64, error) { return served(0) },
			func() (float64, error) { return served(1) },
			func() (float64, error) { return script("client", models[1], servers[1].address) },
			func() (float64, error) { return latency * 1e3, nil },
		}
		figures, err := b.medians(work, []string{"scikit-learn", "the example", "the idle plugin", "the client", "its latency"},
			func(i int) (float64, error) { return measures[i]() })
		if err != nil {
			return err
		}
		share, missed := figures[1]/figures[0], ""
		if rows == 10_000 && share > pythonTarget {
			missed = " (missed)"
		}
		each := func(i int) string { return round(figures[i]/float64(rows)) + " µs" }
		fmt.Printf("| %d | %s | %s | **%.0f%%**%s | %s | %s | %s ms |\n", rows, each(0), each(1), 100*share, missed, each(2), each(3), round(figures[4]))
	}
	return b.pythonCalls()
}

// awaitModel retries, since a server does not wait long for a dropped-in plugin's imports.
func awaitModel(s *server) error {
	c, err := client.New(s.address)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.DescribeModel(context.Background(), "model")
	return err
}
