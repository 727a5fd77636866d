//go:build linux

package main

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accrual/accrual/client"
	"github.com/accrual/accrual/server/auth"
)

// The ways to start Accrual. earlier is the build that --earlier names.
const (
	accrual = "accrual"
	secured = "accrual with TLS"
	earlier = "earlier"
)

// server is a running Accrual or peer, with all its processes.
type server struct {
	name, address string
	cmd           *exec.Cmd
	log           bytes.Buffer
	// dir holds Accrual's data folder and certificate, and goes when it stops.
	dir string
	// tls and token, the first one, are set for a secured server.
	tls   *tls.Config
	token string
}

// start returns once the server accepts connections. dir is a peer's model, or
// Accrual's models folder.
func (b *bench) start(name, dir string, flags ...string) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{name: name, address: free.Addr().String()}
	_ = free.Close()
	s.cmd = b.python(name, "serve.py", name, dir, s.address, b.descriptor())
	if binary, ours := map[string]string{accrual: b.binary(), secured: b.binary(), earlier: b.Earlier}[name]; ours {
		if s.dir, err = os.MkdirTemp(b.Work, "server"); err != nil {
			return nil, err
		}
		s.cmd = exec.Command(binary, append([]string{"serve", "--listen", s.address, "--models", dir, "--data", s.data()}, flags...)...)
	}
	if name == secured {
		if err := s.secure(); err != nil {
			return nil, err
		}
	}
	s.cmd.Stderr, s.cmd.SysProcAttr = &s.log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if conn, err := net.Dial("tcp", s.address); err == nil {
			if name == secured {
				s.token, err = s.firstToken()
			}
			return s, errors.Join(err, conn.Close())
		}
	}
	s.stop()
	return nil, fmt.Errorf("%s did not start: %s", name, &s.log)
}

func (s *server) data() string { return filepath.Join(s.dir, "data") }

func (s *server) firstToken() (string, error) {
	token, err := os.ReadFile(filepath.Join(s.data(), auth.FirstTokenFile))
	return strings.TrimSpace(string(token)), err
}

// secure has the server need a token, and TLS with a new certificate.
func (s *server) secure() error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, certificateErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	s.tls = &tls.Config{RootCAs: x509.NewCertPool()}
	s.tls.RootCAs.AppendCertsFromPEM(both)
	path := filepath.Join(s.dir, "tls.pem")
	s.cmd.Args = append(s.cmd.Args, "--require-auth", "--tls-cert", path, "--tls-key", path)
	return errors.Join(certificateErr, keyErr, os.WriteFile(path, both, 0o600))
}

// dial sends the token only to a secured server. The client does not retry, which would hide a failed call.
func (s *server) dial(token string) (*client.Client, error) {
	if s.tls == nil {
		return client.New(s.address, client.WithRetryTime(0))
	}
	return client.New(s.address, client.WithRetryTime(0), client.WithTLS(s.tls), client.WithToken(token))
}

func (s *server) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	_ = s.cmd.Wait()
	_ = os.RemoveAll(s.dir)
}

// statFields returns those of proc_pid_stat(5) from the third, the state, or none
// if the process has ended. They follow the name, which may hold anything.
func statFields(path string) []string {
	stat, _ := os.ReadFile(path)
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// family lists a process and its descendants.
func family(pid int) []int {
	pids := []int{pid}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		if fields := statFields(path); len(fields) > 1 && fields[1] == strconv.Itoa(pid) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, family(child)...)
		}
	}
	return pids
}

// cpuTime adds up the processes' CPU clocks, which clock_getcpuclockid(3)
// numbers in this way.
func cpuTime(pids ...int) (total time.Duration, err error) {
	for _, pid := range pids {
		var t unix.Timespec
		if err := unix.ClockGettime(int32(^pid<<3|2), &t); err != nil {
			return 0, err
		}
		total += time.Duration(t.Nano())
	}
	return total, nil
}

// cpuTimeEver is that of a process and its descendants. It includes those that have
// ended, in ticks of 10 ms.
func cpuTimeEver(pid int) (total time.Duration) {
	const cutime, cstime = 16 - 3, 17 - 3
	for _, pid := range family(pid) {
		own, _ := cpuTime(pid) // One that has just ended is in its parent's count.
		total += own
	}
	if fields := statFields(fmt.Sprintf("/proc/%d/stat", pid)); len(fields) > cstime {
		total += time.Duration(number(fields[cutime])+number(fields[cstime])) * 10 * time.Millisecond
	}
	return total
}

func (s *server) cpuTimeEver() (time.Duration, error) {
	if _, err := cpuTime(s.cmd.Process.Pid); err != nil {
		return 0, fmt.Errorf("%s has ended: %s", s.name, &s.log)
	}
	return cpuTimeEver(s.cmd.Process.Pid), nil
}

// megabytes adds up a proportional set size of the server's processes: Pss, or
// Pss_Anon to leave out the pages of files.
func (s *server) megabytes(size string) (total float64, err error) {
	for _, pid := range family(s.cmd.Process.Pid) {
		rollup, readErr := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		_, pss, _ := strings.Cut(string(rollup), "\n"+size+":")
		var kibibytes float64
		_, scanErr := fmt.Sscan(pss, &kibibytes)
		total, err = total+kibibytes*1024/1e6, errors.Join(err, readErr, scanErr)
	}
	return total, err
}

// peakMegabytes is the most that a process has had resident, or 0 once it has ended.
func peakMegabytes(pid int) float64 {
	var kibibytes float64
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, mark, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(mark, &kibibytes)
	return kibibytes * 1024 / 1e6
}

// resetPeak starts a process's peak again from what it has now: see proc_pid_clear_refs(5).
func resetPeak(pid int) error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0)
}

// watchPeak follows a process's peak resident megabytes until the result is
// called. The figure that wait(2) gives would include this process's own.
func watchPeak(pid int) func() float64 {
	stop, peak := make(chan struct{}), make(chan float64)
	go func() {
		var most float64
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-tick:
				most = max(most, peakMegabytes(pid))
			case <-stop:
				peak <- most
				return
			}
		}
	}()
	return func() float64 {
		close(stop)
		return <-peak
	}
}
