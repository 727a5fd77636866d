//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/server/store/localpg"
)

// pass is one run through the steps, at a simulated hospital and a network of sites.
type pass struct {
	patients, sites int
	// first has the steps that have no size too, and those for one patient.
	first bool
	// relayed, if set, tells which steps call the server. They then do so through a relay.
	relayed  func(step) bool
	overHTTP bool
}

// office is a folder and a server, in which the steps run in order.
type office struct {
	*bench
	pass
	server *server
	relay  *relay
	// words fill in a step's $NAMES.
	words     map[string]string
	siteFiles []*accrualv1.SiteFile
}

// outcome is what a step took.
type outcome struct {
	cost
	methods    []string
	serverPeak float64
	relayed    time.Duration
}

func (b *bench) office(p pass, postgres *localpg.Server, report func(step, outcome)) (err error) {
	o := &office{bench: b, pass: p, words: map[string]string{"PATIENTS": fmt.Sprint(p.patients), "SITES": fmt.Sprint(p.sites), "SEED": fmt.Sprint(b.Seed)}}
	if err := errors.Join(os.RemoveAll(b.input()), os.MkdirAll(b.input("models"), 0o700), o.writeFiles()); err != nil {
		return err
	}
	if o.words["DATABASE"], err = postgres.NewDatabase(); err != nil {
		return err
	}
	if o.server, err = b.start(accrual, b.input("models")); err != nil {
		return err
	}
	defer o.server.stop()
	w, err := o.web()
	if err != nil {
		return err
	}
	defer w.CloseIdleConnections()
	if o.words["SERVER"] = o.server.address; p.relayed != nil {
		c, err := client.New(o.server.address, client.WithToken(w.token))
		if err != nil {
			return err
		}
		defer c.Close()
		if o.relay, err = newRelay(map[bool]grpc.ClientConnInterface{false: c.Conn(), true: w}[p.overHTTP], c.Conn()); err != nil {
			return err
		}
		defer o.relay.Stop()
		o.words["SERVER"] = o.relay.address
	}
	var failures []error
	for _, s := range steps {
		if (s.fixed || s.one) && !p.first {
			continue
		}
		if took, err := o.measure(w, s); err != nil {
			failures = append(failures, fmt.Errorf("%s %s: %w", s.name, s.args, err))
		} else if !s.aside {
			report(s, took)
		}
	}
	return errors.Join(failures...)
}

func (o *office) measure(w *web, s step) (took outcome, err error) {
	pid := o.server.cmd.Process.Pid
	before, err := callCounts(w)
	if err := cmp.Or(err, resetPeak(pid)); err != nil {
		return took, err
	}
	if o.relay != nil {
		o.relay.take()
	}
	var output []byte
	if s.call != nil {
		took.cost, err = o.timeCall(s.call)
	} else {
		took.cost, output, err = o.step(s)
	}
	if took.serverPeak = peakMegabytes(pid); o.relay != nil && !s.direct {
		took.relayed = o.relay.take()
	}
	after, countErr := callCounts(w)
	maps.DeleteFunc(after, func(method string, n float64) bool {
		return n == before[method] || method == metricsPath && s.call == nil
	})
	if len(after) > 1 {
		delete(after, metricsPath)
	}
	took.methods = slices.Sorted(maps.Keys(after))
	if err = cmp.Or(err, countErr); err == nil && s.then != nil {
		err = s.then(o, output)
	}
	return took, err
}

const metricsPath = "/metrics"

var callSeries = regexp.MustCompile(`^accrual_calls_total\{.*method="([^"]+)"`)

// callCounts gives the calls of each method that the server has had.
func callCounts(w *web) (map[string]float64, error) {
	series, err := w.scrape(context.Background())
	counts := map[string]float64{}
	for name, n := range series {
		if match := callSeries.FindStringSubmatch(name); match != nil {
			counts[match[1]] += n
		}
	}
	return counts, err
}

func (o *office) web() (w *web, err error) {
	w = o.server.web("", 1)
	w.token, err = o.server.firstToken()
	return w, err
}

func (o *office) step(s step) (cost, []byte, error) {
	expand := func(text string) string { return os.Expand(text, func(name string) string { return o.words[name] }) }
	args := strings.Fields(s.name + " " + s.args)
	if o.relay != nil && !slices.Contains(args, "--server") && o.relayed(s) {
		args = append(args, "--server", "$SERVER")
	}
	for i := range args {
		args[i] = expand(args[i])
	}
	cmd := exec.Command(o.binary(), args...)
	cmd.Dir, cmd.Env = o.input(), append(os.Environ(), "ACCRUAL_DATA="+o.server.data())
	took, out, messages, err := o.execute(o.server, cmd)
	if err != nil {
		return took, nil, err
	}
	want := regexp.MustCompile("(?m)" + expand(s.want))
	match := want.FindStringSubmatch(messages + string(out))
	if match == nil {
		return took, nil, fmt.Errorf("nothing matches %s in:\n%.400s\n%.400s", want, messages, out)
	}
	for i, name := range want.SubexpNames() {
		o.words[name] = match[i]
	}
	return took, out, nil
}
