package main

import (
	"encoding/csv"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// parseOnly reads a command line with the real grammar, and opens none of its files.
func parseOnly(args []string) (*kong.Context, error) {
	unopened := kong.TypeMapper(reflect.TypeFor[*os.File](), kong.MapperFunc(func(ctx *kong.DecodeContext, _ reflect.Value) error {
		_, err := ctx.Scan.PopValue("file")
		return err
	}))
	return kong.Must(grammar(args), append(parserOptions(), unopened)...).Parse(args)
}

var afterCommand = regexp.MustCompile(` [<>|&#]( .*|$)`)

// commandWords splits a line as a shell would, up to any redirection, pipe or comment.
func commandWords(t *testing.T, line string) []string {
	words := csv.NewReader(strings.NewReader(strings.Join(strings.Fields(afterCommand.ReplaceAllString(line, "")), " ")))
	words.Comma = ' '
	args, err := words.Read()
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return args
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	for _, leaf := range kong.Must(grammar(nil), parserOptions()...).Model.Leaves(true) {
		if len(helpExamples[commandPath(leaf)]) == 0 {
			t.Errorf("accrual %s has no example: add one to help.go", commandPath(leaf))
		}
	}
	for path, all := range helpExamples {
		for _, arguments := range all {
			if parsed, err := parseOnly(commandWords(t, path+" "+arguments)); err != nil || commandPath(parsed.Selected()) != path {
				t.Errorf("accrual %s %s: %v", path, arguments, err)
			}
		}
	}
	if help := string(output(t, "accrual", "key", "new", "--help")); !strings.HasSuffix(help, "\nExamples:\n  accrual key new north.key\n") {
		t.Errorf("the help is %s", help)
	}
}

func TestHelpAndVersionAreCommandsToo(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{"help": "\n  accrual demo --serve\n", "help key": "\n  accrual key new north.key\n", "version": version() + "\n"} {
		if got := string(output(t, "accrual", strings.Fields(line)...)); !strings.HasSuffix(got, want) || strings.Count(got, "\n") > 60 {
			t.Errorf("accrual %s gives %s", line, got)
		}
	}
}
