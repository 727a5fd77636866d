// Release builds the archives and the Python wheel of the checkout's last commit, and
// their checksums. One commit and one version of Go and of setuptools give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

type flags struct {
	Out     string   `type:"path" default:"dist" placeholder:"DIR" help:"An empty or new folder to write to (default: ${default})."`
	Targets []string `default:"linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64" placeholder:"OS/ARCH" help:"The platforms (default: ${default})."`
	Python  string   `default:"python3" placeholder:"FILE" help:"A Python with pip and setuptools 77 or later (default: ${default})."`
}

// source is a fresh clone, so that nothing uncommitted is shipped.
type source struct {
	dir string
	// version is what Go stamps in the binary: the commit's tag, or else a pseudo-version.
	version string
	time    time.Time
}

func main() {
	var f flags
	command := kong.Parse(&f, kong.Name("release"), kong.Description("Build a release of the last commit."))
	command.FatalIfErrorf(f.release())
}

func (f *flags) release() error {
	if old, _ := os.ReadDir(f.Out); len(old) > 0 {
		return fmt.Errorf("%s is not empty: remove it, or give another folder to --out", f.Out)
	}
	if err := checkPython(f.Python); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "accrual-release-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	s, err := clone(filepath.Join(scratch, "source"))
	if err == nil {
		err = os.MkdirAll(f.Out, 0o750)
	}
	if err != nil {
		return err
	}
	var sums bytes.Buffer
	write := func(name string, content []byte, err error) error {
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), name)
		fmt.Println(filepath.Join(f.Out, name))
		return os.WriteFile(filepath.Join(f.Out, name), content, readable)
	}
	for _, target := range f.Targets {
		if err := write(s.archive(target, scratch)); err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	if err := write(s.wheel(f.Python, scratch)); err != nil {
		return fmt.Errorf("the wheel: %w", err)
	}
	return write("SHA256SUMS", bytes.Clone(sums.Bytes()), nil)
}

func clone(dir string) (*source, error) {
	top, err := run("", nil, "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	if changes, _ := run(top, nil, "git", "status", "--porcelain"); changes != "" {
		fmt.Fprintln(os.Stderr, "warning: the checkout's uncommitted changes are left out")
	}
	if _, err := run("", nil, "git", "clone", "--quiet", "--config", "core.autocrlf=false", top, dir); err != nil {
		return nil, err
	}
	committed, err := run(dir, nil, "git", "log", "-1", "--no-show-signature", "--format=%ct")
	seconds, parseErr := strconv.ParseInt(committed, 10, 64)
	return &source{dir: dir, time: time.Unix(seconds, 0).UTC()}, errors.Join(err, parseErr)
}

// run returns what a program prints.
func run(dir string, env []string, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
