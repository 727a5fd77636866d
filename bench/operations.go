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
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/accrual/accrual/server/guard"
	"github.com/accrual/accrual/server/store/localpg"
)

// untimed has the commands and methods that get no row, and why.
var untimed = map[string]string{
	"serve":                                      "the serving table has its start",
	"/accrual.v1.ScoringService/Score":           "the table of interfaces has it",
	"/accrual.v1.ScoringService/ScoreBatch":      "the table of interfaces has it",
	"/inference.GRPCInferenceService/ModelInfer": "the table of interfaces has it",
	guard.SignInPath:                             "it only redirects to an OIDC provider",
	guard.CallbackPath:                           "it waits for an OIDC provider",
}

// size is that of a simulated hospital, and of a network of sites.
type size struct{ patients, sites int }

// office is a folder and a server, in which the steps run in order.
type office struct {
	*bench
	server *server
	// words fill in a step's $NAMES.
	words map[string]string
}

// timing is a row of the table.
type timing struct {
	name  string
	calls []string
	costs []cost
}

// operations times every command and method that the table of interfaces does not.
func (b *bench) operations() error {
	postgres, err := localpg.New(localpg.Durable)
	if err != nil {
		return err
	}
	defer postgres.Close()
	defer os.RemoveAll(b.input())
	sizes := []size{{1000, 100}, {min(b.Most, 20_000), min(b.Most/10, 1000)}}
	var rows []*timing
	called := map[string]bool{}
	for _, z := range sizes {
		err := b.office(z, postgres, func(name string, methods []string, took cost) {
			i := slices.IndexFunc(rows, func(t *timing) bool { return t.name == name })
			if i < 0 {
				i, rows = len(rows), append(rows, &timing{name: name})
			}
			rows[i].costs, rows[i].calls = append(rows[i].costs, took), nil
			for _, method := range methods {
				called[method], rows[i].calls = true, append(rows[i].calls, path.Base(method))
			}
		})
		if err != nil {
			return fmt.Errorf("%d patients: %w", z.patients, err)
		}
	}
	fmt.Printf("\n| Command or call | Its calls | %d patients, %d sites: time | CPU | %d patients, %d sites: time | CPU |\n|---|---|--:|--:|--:|--:|\n",
		sizes[0].patients, sizes[0].sites, sizes[1].patients, sizes[1].sites)
	for _, row := range rows {
		cells := make([]string, 2*len(sizes))
		for i, c := range row.costs {
			cells[2*i], cells[2*i+1] = span(c.latency), span(c.cpu)
		}
		fmt.Printf("| `%s` | %s | %s |\n", row.name, strings.Join(row.calls, ", "), strings.Join(cells, " | "))
	}
	return b.checkCoverage(rows, called)
}

func (b *bench) office(z size, postgres *localpg.Server, report func(name string, methods []string, took cost)) (err error) {
	o := &office{bench: b, words: map[string]string{"PATIENTS": fmt.Sprint(z.patients), "SITES": fmt.Sprint(z.sites), "SEED": fmt.Sprint(b.Seed)}}
	if err := errors.Join(os.RemoveAll(b.input()), os.MkdirAll(b.input("models"), 0o700), o.writeFiles(z)); err != nil {
		return err
	}
	if o.words["DATABASE"], err = postgres.NewDatabase(); err != nil {
		return err
	}
	if o.server, err = b.start(accrual, b.input("models")); err != nil {
		return err
	}
	defer o.server.stop()
	o.words["SERVER"] = o.server.address
	var failures []error
	for _, s := range steps {
		if s.fixed && z.patients > 1000 {
			continue
		}
		before, err := o.counts()
		if err != nil {
			return err
		}
		took, err := o.step(s)
		after, countErr := o.counts()
		if err := cmp.Or(err, countErr); err != nil {
			failures = append(failures, fmt.Errorf("%s %s: %w", s.name, s.args, err))
			continue
		}
		maps.DeleteFunc(after, func(method string, n float64) bool {
			return n == before[method] || method == metricsPath && s.call == nil
		})
		if len(after) > 1 {
			delete(after, metricsPath)
		}
		if !s.aside {
			report(s.name, slices.Sorted(maps.Keys(after)), took)
		}
	}
	return errors.Join(failures...)
}

const metricsPath = "/metrics"

var callSeries = regexp.MustCompile(`^accrual_calls_total\{.*method="([^"]+)"`)

// counts gives the calls of each method that the server has had.
func (o *office) counts() (map[string]float64, error) {
	w, err := o.web()
	if err != nil {
		return nil, err
	}
	defer w.CloseIdleConnections()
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

func (o *office) step(s step) (cost, error) {
	if s.call != nil {
		return o.timeCall(s.call)
	}
	expand := func(text string) string { return os.Expand(text, func(name string) string { return o.words[name] }) }
	args := strings.Fields(s.name + " " + s.args)
	for i := range args {
		args[i] = expand(args[i])
	}
	cmd := exec.Command(o.binary(), args...)
	cmd.Dir, cmd.Env = o.input(), append(os.Environ(), "ACCRUAL_DATA="+o.server.data())
	took, out, messages, err := o.execute(o.server, cmd)
	if err != nil {
		return took, err
	}
	want := regexp.MustCompile("(?m)" + expand(s.want))
	match := want.FindStringSubmatch(messages + string(out))
	if match == nil {
		return took, fmt.Errorf("nothing matches %s in:\n%.400s\n%.400s", want, messages, out)
	}
	for i, name := range want.SubexpNames() {
		o.words[name] = match[i]
	}
	if s.then != nil {
		err = s.then(o, out)
	}
	return took, err
}

// listed gives what a pattern's group matches in the list of commands of one --help.
func (b *bench) listed(pattern string, args ...string) (names []string, _ error) {
	_, help, err := b.command(nil, append(args, "--help")...)
	_, list, _ := strings.Cut(string(help), "\nCommands:\n")
	list, _, _ = strings.Cut(list, "\nExamples:\n")
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(list, -1) {
		names = append(names, match[1])
	}
	return names, err
}

// commands gives a group's own commands in place of the group.
func (b *bench) commands() (all []string, _ error) {
	top, err := b.listed(`(?m)^  ([a-z]+) `)
	if err != nil || top == nil {
		return nil, cmp.Or(err, errors.New("--help lists no command"))
	}
	for _, name := range top {
		own, err := b.listed(`(?m)^  ([a-z]+ [a-z]+)`, name)
		if err != nil {
			return nil, err
		}
		if all = append(all, own...); own == nil {
			all = append(all, name)
		}
	}
	return all, nil
}

// checkCoverage fails if a command or a method has neither a row nor a reason.
func (b *bench) checkCoverage(rows []*timing, called map[string]bool) error {
	commands, err := b.commands()
	if err != nil {
		return err
	}
	var missing []string
	for _, name := range commands {
		if untimed[name] == "" && !slices.ContainsFunc(rows, func(t *timing) bool { return strings.HasPrefix(t.name+" ", name+" ") }) {
			missing = append(missing, name)
		}
	}
	for method := range guard.Rules {
		if untimed[method] == "" && !called[method] {
			missing = append(missing, method)
		}
	}
	if slices.Sort(missing); missing != nil {
		return fmt.Errorf("add a step, or a reason to untimed, for: %s", strings.Join(missing, ", "))
	}
	return nil
}
