package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/server/auth/authtest"
)

func scoreSomeone(t *testing.T, c *client.Client) error {
	_, err := c.ScorePatient(t.Context(), "ra-screen", &accrualv1.Patient{Id: "p", Age: new(50.0), Sex: "female"}, nil)
	return err
}

func scoresOnRecord(t *testing.T, s runningServer) int {
	return bytes.Count(output(t, "accrual", "audit", "query", "--data", s.data, "--patient", "p"), []byte(",OK,"))
}

func TestACleanStopLosesNoAuditEntry(t *testing.T) {
	t.Parallel()
	s := startServer(t, examples+"/models")
	c := s.connect(t)
	var answered atomic.Int64
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for scoreSomeone(t, c) == nil {
				answered.Add(1)
			}
		})
	}
	eventually(t, "many calls are answered", func() bool { return answered.Load() > 500 })
	must(t, s.Process.Signal(syscall.SIGTERM))
	must(t, s.Wait())
	callers.Wait()
	if n := scoresOnRecord(t, s); n != int(answered.Load()) {
		t.Errorf("%d calls were answered, and %d are on record", answered.Load(), n)
	}
	if verified := output(t, "accrual", "audit", "verify", "--data", s.data, "--json"); bytes.Contains(verified, []byte("gap")) {
		t.Errorf("got %s", verified)
	}
}

func TestAKillLosesNoAcknowledgedChange(t *testing.T) {
	t.Parallel()
	data, made := t.TempDir(), make(chan string, 10_000)
	for life := range 5 {
		s := startServer(t, examples+"/models", "--data", data)
		c, err := (&connectFlags{Data: data}).dial(s.address)
		must(t, err)
		before := len(made)
		var callers sync.WaitGroup
		for caller := range 3 {
			callers.Go(func() {
				for i := 0; i < 50; i++ {
					name := fmt.Sprintf("t-%d-%d-%d-x", life, caller, i)
					if _, err := accrualv1.NewTokenServiceClient(c.Conn()).CreateToken(t.Context(), &accrualv1.CreateTokenRequest{Name: name, Roles: []string{"score"}}); err != nil {
						return
					}
					made <- name
				}
			})
		}
		eventually(t, "some tokens are made", func() bool { return len(made) > before+3*life })
		must(t, s.Process.Kill())
		_ = s.Wait()
		callers.Wait()
		must(t, c.Close())
	}
	close(made)
	tokens, trail := output(t, "accrual", "token", "list", "--data", data), output(t, "accrual", "audit", "query", "--data", data)
	for name := range made {
		if !bytes.Contains(tokens, []byte(name)) || !bytes.Contains(trail, []byte(name)) {
			t.Errorf("token %s, or its audit entry, is lost", name)
		}
	}
	if verified := output(t, "accrual", "audit", "verify", "--data", data, "--json"); !bytes.Contains(verified, []byte(`"gap_count":"5"`)) {
		t.Errorf("got %s", verified)
	}
}

func TestAFullDiskStopsScoringUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	s := startServer(t, examples+"/models")
	c, answered := s.connect(t), 1
	must(t, scoreSomeone(t, c))
	// No file of the server's may now grow, or be written past its start.
	must(t, unix.Prlimit(s.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: unix.RLIM_INFINITY}, nil))
	eventually(t, "scoring stops", func() bool {
		err := scoreSomeone(t, c)
		if err == nil {
			answered++
		}
		return status.Code(err) == codes.Unavailable && strings.Contains(err.Error(), "audit trail")
	})
	if health, _ := healthv1.NewHealthClient(c.Conn()).Check(t.Context(), &healthv1.HealthCheckRequest{}); health.GetStatus() != healthv1.HealthCheckResponse_NOT_SERVING {
		t.Errorf("its health is %v", health)
	}
	if exec.Command("accrual", "token", "new", "lost", "--role", "score", "--data", s.data).Run() == nil {
		t.Error("a change was acknowledged")
	}
	must(t, unix.Prlimit(s.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}, nil))
	eventually(t, "scoring goes on", func() bool { return scoreSomeone(t, c) == nil })
	if n := scoresOnRecord(t, s); n != answered+1 {
		t.Errorf("%d calls were answered, and %d are on record", answered+1, n)
	}
	output(t, "accrual", "audit", "verify", "--data", s.data)
}

func TestTheCommandLineSpeaksTLS(t *testing.T) {
	t.Parallel()
	ca := authtest.NewCA(t)
	own, ehr := ca.Issue("server", "localhost"), ca.Issue("ehr")
	s := startServer(t, examples+"/models", "--tls-cert", own.CertFile, "--tls-key", own.KeyFile, "--tls-client-ca", ca.CertFile, "--certificate-roles", "ehr=score")
	byName := strings.Replace(s.address, "127.0.0.1", "localhost", 1)
	output(t, "accrual", "token", "list", "--data", s.data)
	wantScores(t, output(t, "accrual", "score", "ra-screen", examples+"/records", exampleDate, "--server", byName, "--ca", ca.CertFile, "--client-cert", ehr.CertFile, "--client-key", ehr.KeyFile), exampleScores)
	if out, err := exec.Command("accrual", "models", "--server", "https://"+byName).CombinedOutput(); err == nil || !bytes.Contains(out, []byte("give its CA with --ca")) {
		t.Errorf("a private CA was trusted: %s", out)
	}
	if out, _ := exec.Command("accrual", "models", "--server", s.address).CombinedOutput(); !bytes.Contains(out, []byte("write https://"+s.address)) {
		t.Errorf("without TLS: %s", out)
	}
	for address, distrusted := range map[string]bool{s.address: true, byName: false} {
		if out, err := exec.Command("accrual", "open", "--data", s.data, "--server", address).CombinedOutput(); err != nil || bytes.Contains(out, []byte("--public-url")) != distrusted {
			t.Errorf("a link to %s: %s", address, out)
		}
	}
}
