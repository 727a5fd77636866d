package client

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"

	"github.com/accrual/accrual/internal/insist"
)

const exampleModels = "../examples/models"

var scratch string

func TestMain(m *testing.M) {
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

var built = sync.OnceValues(func() (_ string, err error) {
	if scratch, err = os.MkdirTemp("", "accrual"); err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "accrual")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", path, "../cmd/accrual").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

func accrual(t *testing.T, args ...string) *exec.Cmd {
	path, err := built()
	must(t, err)
	return exec.Command(path, append(args, "--data", t.TempDir())...)
}

// replica is a server in a process of its own.
type replica struct {
	*exec.Cmd
	address string
}

func start(t *testing.T, address, models string, flags ...string) replica {
	cmd := accrual(t, append([]string{"serve", "--listen", address, "--models", models}, flags...)...)
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	r := replica{Cmd: cmd}
	t.Cleanup(r.kill)
	last := ""
	for log := bufio.NewScanner(stderr); log.Scan(); last = log.Text() {
		if match := regexp.MustCompile(`listening address=(\S+)`).FindStringSubmatch(log.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return replica{cmd, match[1]}
		}
	}
	t.Fatal("the server did not start:", last)
	return r
}

func (r replica) kill() { _, _ = r.Process.Kill(), r.Wait() }

// vacant returns an address where nothing listens. Its host keeps the port from other tests.
func vacant(t *testing.T) string {
	l, err := net.Listen("tcp", fmt.Sprintf("127.0.1.%d:0", 1+vacancies.Add(1)%250))
	must(t, err)
	defer l.Close()
	return l.Addr().String()
}

var vacancies atomic.Uint32

func dial(t *testing.T, address string, options ...grpc.DialOption) *Client {
	c, err := New(address, options...)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

var must, eventually = insist.NoError, insist.Eventually

// modelFolder holds the example model, under another recipe.
func modelFolder(t *testing.T, recipe string) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(exampleModels)))
	must(t, os.WriteFile(filepath.Join(dir, "ra-screen", "model.yaml"), []byte(recipe), 0o600))
	return dir
}
