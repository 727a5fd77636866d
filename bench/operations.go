//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/accrual/accrual/server/store/localpg"
)

const smallHospital = 1000

// timing is a row of the table.
type timing struct {
	name  string
	calls []string
	// cells has the columns of each pass, after those for one patient.
	cells [5]string
}

// operations times every command and method that the table of interfaces does not.
func (b *bench) operations() error {
	postgres, err := localpg.New(localpg.Durable)
	if err != nil {
		return err
	}
	defer postgres.Close()
	defer os.RemoveAll(b.input())
	var rows []*timing
	row := func(name string) *timing {
		if i := slices.IndexFunc(rows, func(t *timing) bool { return t.name == name }); i >= 0 {
			return rows[i]
		}
		rows = append(rows, &timing{name: name, cells: [5]string{" | ", " | ", "", "", " | | "}})
		return rows[len(rows)-1]
	}
	called := map[string]bool{}
	remote := func(s step) bool { return row(s.name).calls != nil }
	passes := []pass{
		{patients: smallHospital, sites: 100, first: true},
		{patients: smallHospital, sites: 100, relayed: remote},
		{patients: smallHospital, sites: 100, relayed: remote, overHTTP: true},
		{patients: b.Most, sites: max(100, b.Most/100)},
	}
	for i, p := range passes {
		err := b.office(p, postgres, func(s step, o outcome) {
			t, cell := row(s.name), span(o.latency)+" | "+span(o.cpu)
			switch {
			case s.one:
				t.cells[0] = cell
			case p.first:
				t.cells[1] = cell
				for _, method := range o.methods {
					called[method], t.calls = true, append(t.calls, path.Base(method))
				}
			case p.relayed == nil:
				t.cells[1+i] = fmt.Sprintf("%s | %s; %s", cell, cmp.Or(strings.TrimPrefix(round(o.memory), "0"), "–"), round(o.serverPeak))
				fmt.Fprintln(os.Stderr, s.name, "|", t.cells[1+i]) // The table is a long time coming.
			case o.relayed > 0:
				t.cells[1+i] = span(microseconds(o.relayed))
			}
		})
		if err != nil {
			return fmt.Errorf("%d patients: %w", p.patients, err)
		}
	}
	fmt.Printf("\n| Command or call | Its calls | One patient: time | CPU | %d patients, %d sites: time | CPU | The calls alone: gRPC | HTTP | %d patients, %d sites: time | CPU | Peak MB: the command; the server |\n|---|---%s|\n",
		passes[0].patients, passes[0].sites, passes[3].patients, passes[3].sites, strings.Repeat("|--:", 9))
	for _, t := range rows {
		fmt.Printf("| `%s` | %s | %s |\n", t.name, strings.Join(t.calls, ", "), strings.Join(t.cells[:], " | "))
	}
	return b.checkCoverage(rows, called)
}
