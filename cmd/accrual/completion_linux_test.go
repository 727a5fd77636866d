package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Each line is typed with a tab at its end, and must then read as its partner.
var completions = [][2]string{
	{"sco", "score"},
	{"model pro", "model promote"},
	{"compl", "completion"},
	{"completion z", "completion zsh"},
	{"score --expl", "score --explain"},
	{"study show ra --js", "study show ra --json"},
	{"serve --log-format j", "serve --log-format json"},
	{"serve --listen a:1 --log-format=j", "serve --listen a:1 --log-format=json"},
	{"plugin new --lang py", "plugin new --lang python"},
	{"recipe new --from epi", "recipe new --from epilepsy"},
	{"study label ra 7 ine", "study label ra 7 ineligible"},
	{"train epi", "train epilepsy"},
	{"train --labels la", "train --labels labels.csv"},
	{"train --labels=la", "train --labels=labels.csv"},
	{"score --server a:1,b:2 --explain my", "score --server a:1,b:2 --explain my model.accrual"},
	{"serve --models m", "serve --models models/"},
	{"score --as-of la", "score --as-of la"},
	{"token revoke la", "token revoke la"},
}

func TestCompletionInRealShells(t *testing.T) {
	// After its setup, a shell shows what a line has become by passing it to record.
	for shell, c := range map[string]struct {
		flags []string
		setup string
	}{
		"bash": {[]string{"--norc", "-i"}, `eval "$(accrual completion bash)"; record() { echo "$*" >> "$LINES_FILE"; }`},
		"zsh":  {[]string{"-f", "-i"}, `autoload compinit; compinit -u -D; bindkey -e; setopt no_auto_remove_slash; source <(accrual completion zsh); record() { echo "$*" >> "$LINES_FILE" }`},
		"fish": {[]string{"--no-config", "-i"}, `accrual completion fish | source; function record; echo "$argv" >> $LINES_FILE; end`},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip("needs it on PATH")
			}
			dir, home := t.TempDir(), t.TempDir()
			must(t, os.Mkdir(filepath.Join(dir, "models"), 0o700))
			for _, name := range []string{"labels.csv", "my model.accrual"} {
				must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			lines := filepath.Join(home, "lines")
			cmd := exec.CommandContext(ctx, shell, c.flags...)
			cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TERM=dumb", "LINES_FILE=" + lines}
			keyboard := inTerminal(t, cmd)
			recorded := func(count int) (all []string) {
				eventually(t, "the shell has taken a line", func() bool {
					text, _ := os.ReadFile(lines)
					all = strings.Split(string(text), "\n")
					return len(all) > count
				})
				return all
			}
			fmt.Fprintf(keyboard, "%s; record ready\n", c.setup)
			recorded(1)
			for i, pair := range completions {
				fmt.Fprintf(keyboard, "accrual %s\t\x01record \n", pair[0]) // Control-A goes to the line's start.
				if got := recorded(i + 2)[i+1]; got != "accrual "+pair[1] {
					t.Errorf("%q became %q", pair[0], got)
				}
			}
		})
	}
}

// inTerminal starts cmd on a pseudo-terminal, and returns that.
func inTerminal(t *testing.T, cmd *exec.Cmd) *os.File {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	must(t, err)
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	defer terminal.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = terminal, terminal, terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, cmd.Start())
	go func() {
		for screen := make([]byte, 4096); ; {
			n, err := keyboard.Read(screen)
			if err != nil {
				return
			}
			if bytes.Contains(screen[:n], []byte("\x1b[0c")) { // Fish asks what the terminal is, and waits.
				_, _ = keyboard.WriteString("\x1b[?1;0c")
			}
		}
	}()
	t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), keyboard.Close() })
	return keyboard
}
