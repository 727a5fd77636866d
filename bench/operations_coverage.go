//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/accrual/accrual/server/guard"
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
