package audit

import (
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/store"
)

// server is a data folder that a test stops and starts.
type server struct {
	*Trail
	t   testing.TB
	dir string
}

var must = insist.NoError

func newServer(t testing.TB) *server {
	s := &server{t: t, dir: filepath.Join(t.TempDir(), "data")}
	t.Cleanup(s.halt)
	return s.start()
}

func (s *server) start() *server {
	s.t.Helper()
	db, err := store.Open(s.t.Context(), s.dir)
	must(s.t, err)
	s.Trail, err = Open(s.t.Context(), db, s.dir, slog.New(slog.DiscardHandler))
	must(s.t, err)
	return s
}

func (s *server) halt() {
	if s.Trail != nil {
		must(s.t, s.Close())
		must(s.t, s.store.Close())
		s.Trail = nil
	}
}

// write adds a group for each target.
func (s *server) write(targets ...string) {
	for _, target := range targets {
		must(s.t, s.RecordNow(s.t.Context(), &Entry{Principal: "ann", Method: "/accrual.v1.TokenService/CreateToken", Target: target}))
	}
}

// exec changes the database, as someone with the file but not the key could.
func (s *server) exec(statements string) {
	db, err := sql.Open("sqlite", filepath.Join(s.dir, store.File)+"?_pragma=busy_timeout(5000)")
	must(s.t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	must(s.t, err)
}

// keep returns a function that puts a file of the folder back as it is now.
func (s *server) keep(name string) (putBack func()) {
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	must(s.t, err)
	return func() { must(s.t, os.WriteFile(filepath.Join(s.dir, name), content, 0o600)) }
}

func (s *server) query(request *accrualv1.QueryAuditRequest) (entries []*accrualv1.AuditEntry) {
	s.t.Helper()
	for {
		page, err := s.Query(s.t.Context(), request)
		must(s.t, err)
		entries = append(entries, page.GetEntries()...)
		if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
			return entries
		}
	}
}

func (s *server) verify(heads ...string) (chains []*accrualv1.AuditChain, faults string) {
	s.t.Helper()
	chains, err := s.Verify(s.t.Context(), heads)
	must(s.t, err)
	for _, c := range chains {
		faults += c.GetFault()
	}
	return chains, faults
}

func targets(entries []*accrualv1.AuditEntry) string {
	var list []string
	for _, e := range entries {
		if e.GetOutcome() != "EVENT" {
			list = append(list, e.GetTarget())
		}
	}
	return strings.Join(list, " ")
}
