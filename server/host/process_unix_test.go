//go:build unix

package host

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

// script returns a host whose plugins folder holds the fake type as a script.
func script(t *testing.T, body string, timeout time.Duration) (h *Host, path string) {
	path = filepath.Join(t.TempDir(), fakeplugin.Name)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	h = New(Config{Dir: filepath.Dir(path), CallTimeout: timeout})
	t.Cleanup(h.Close)
	return h, path
}

func execFake() string { return "exec '" + strings.Join(fakeplugin.Command(false), "' '") + "'" }

func TestFrozenPluginIsReplaced(t *testing.T) {
	m := mustLoad(t, newHost(t, Config{CallTimeout: time.Hour}, false), fakeplugin.Named("x"))
	p := m.process()
	if err := p.child.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	underLoad(t, []*model{m}, func(func() int64) { <-p.child.exited })
}

func TestBadStarts(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	rewrite := strings.TrimPrefix(execFake(), "exec ") + " | { read -r line; echo \"${line}%s\"; cat; }"
	for name, c := range map[string]struct{ body, want string }{
		"exits":       {"echo 'no module named numpy' >&2; exit 1", "it printed: no module named numpy"},
		"prints":      {"echo hello; sleep 100", "hello"},
		"tcp":         {fmt.Sprintf("echo '1|1|tcp|%s|grpc|'; sleep 100", listener.Addr()), "must listen on a socket in"},
		"version":     {"echo '1|2|unix|/x|grpc|'; sleep 100", "version"},
		"certificate": {fmt.Sprintf(rewrite, certificate(t)), "its handshake is malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := script(t, c.body, 0)
			_, err := h.Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{}, nil)
			wantError(t, err, fault.Unavailable, "plugin fake does not start: ")
			wantError(t, err, fault.Unavailable, c.want)
		})
	}
	t.Run("silent", func(t *testing.T) {
		h, _ := script(t, "sleep 100", 20*time.Millisecond)
		_, err := h.Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{}, nil)
		wantError(t, err, fault.Unavailable, "time")
	})
	t.Run("absent", func(t *testing.T) {
		h, path := script(t, execFake(), 0)
		for _, name := range []string{"faek", "../" + filepath.Base(filepath.Dir(path)) + "/fake", path} {
			_, err := h.Load(t.Context(), name, &pluginv1.LoadHeader{}, nil)
			wantError(t, err, fault.Unavailable, "there is no plugin")
		}
	})
}

func certificate(t *testing.T) string {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return base64.RawStdEncoding.EncodeToString(der)
}

func TestPluginThatStopsStartingFailsRequestsUntilItIsBack(t *testing.T) {
	h, path := script(t, execFake(), 0)
	m := mustLoad(t, h, fakeplugin.Named("x"))
	if err := os.Rename(path, path+".away"); err != nil {
		t.Fatal(err)
	}
	p := m.process()
	_ = p.child.cmd.Process.Kill()
	<-p.child.exited
	wantError(t, (<-later(t.Context(), m, 1)).err, fault.Unavailable, "plugin fake does not start")
	if m.Ready() {
		t.Error("the model is ready with no process")
	}
	if err := os.Rename(path+".away", path); err != nil {
		t.Fatal(err)
	}
	insist.Eventually(t, "the model is ready again", m.Ready)
	wantScore(t, <-later(t.Context(), m, 1), 1)
}

func TestCloseEndsGrandchildren(t *testing.T) {
	// Reading the pipe ends only when its last writer, the grandchild, is gone.
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	read := make(chan []byte)
	go func() {
		data, _ := os.ReadFile(pipe)
		read <- data
	}()
	h, _ := script(t, fmt.Sprintf("exec 9>'%s'; echo held >&9; sleep 100000 &\n%s", pipe, execFake()), 0)
	mustLoad(t, h, fakeplugin.Named("x"))
	h.Close()
	if got := string(<-read); got != "held\n" {
		t.Errorf("the pipe held %q", got)
	}
}
