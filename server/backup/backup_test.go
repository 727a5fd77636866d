package backup

import (
	"bytes"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/audit"
	"github.com/accrual/accrual/server/store"
)

type server struct {
	*Folder
	t   *testing.T
	dir string
}

var must = insist.NoError

func newServer(t *testing.T) *server {
	s := &server{t: t, dir: filepath.Join(t.TempDir(), "data")}
	s.start()
	t.Cleanup(s.halt)
	return s
}

func (s *server) start() {
	db, err := store.Open(s.t.Context(), s.dir)
	must(s.t, err)
	trail, err := audit.Open(s.t.Context(), db, s.dir, slog.New(slog.DiscardHandler))
	must(s.t, err)
	s.Folder = &Folder{Store: db, Trail: trail}
}

func (s *server) halt() {
	must(s.t, s.Trail.Close())
	must(s.t, s.Store.Close())
}

// change adds a token, and an entry that names it and a patient.
func (s *server) change(names ...string) {
	for _, name := range names {
		must(s.t, s.Store.AddToken(s.t.Context(), store.Token{Name: name, Hash: []byte(name), Created: time.Now()}))
		must(s.t, s.Trail.RecordNow(s.t.Context(), &audit.Entry{Target: name, Patients: []string{"MRN-7731"}}))
	}
}

func (s *server) exec(statement string) {
	must(s.t, s.Store.Write(s.t.Context(), func(tx *sql.Tx) error { _, err := tx.Exec(statement); return err }))
}

func (s *server) backup() []byte {
	var file bytes.Buffer
	must(s.t, s.Backup(s.t.Context(), &file))
	return file.Bytes()
}

func (s *server) restore(file []byte) *accrualv1.RestoreResponse {
	s.t.Helper()
	result, err := s.Restore(s.t.Context(), bytes.NewReader(file), true)
	must(s.t, err)
	return result
}

// state gives the live tokens, the patient's entries and the faults.
func (s *server) state() (tokens, entries []string, faults string) {
	live, _, err := s.Store.LiveTokens(s.t.Context(), time.Now())
	must(s.t, err)
	page, err := s.Trail.Query(s.t.Context(), &accrualv1.QueryAuditRequest{PatientId: "MRN-7731", PageSize: 10_000})
	must(s.t, err)
	chains, err := s.Trail.Verify(s.t.Context(), nil)
	must(s.t, err)
	for _, token := range live {
		tokens = append(tokens, token.Name)
	}
	for _, e := range page.GetEntries() {
		entries = append(entries, e.GetTarget())
	}
	for _, c := range chains {
		faults += c.GetFault()
	}
	slices.Sort(tokens)
	slices.Sort(entries)
	return tokens, entries, faults
}

func (s *server) want(state string) {
	s.t.Helper()
	tokens, entries, faults := s.state()
	if got := fmt.Sprintf("%v %v%s", tokens, entries, faults); got != state {
		s.t.Errorf("got %s, want %s", got, state)
	}
}

func TestRestoreNeverRollsTheTrailBack(t *testing.T) {
	s := newServer(t)
	s.change("a")
	file := s.backup()
	s.change("b")
	if result := s.restore(file); result.GetRows() != 1 || result.GetAuditGroups() != 0 || bytes.Contains(file, []byte("MRN-7731")) {
		t.Error(result)
	}
	s.want("[a] [a b]")
	s.halt()
	s.start()
	s.want("[a] [a b]")
}

func TestRestoreIntoANewFolder(t *testing.T) {
	old, s := newServer(t), newServer(t)
	old.change("a")
	early := old.backup()
	old.change("b")
	late := old.backup()

	_, err := s.Restore(t.Context(), bytes.NewReader(early), false)
	must(t, err)
	s.want("[a] []")
	s.restore(early)
	s.want("[a] [a]")
	s.restore(late)
	s.want("[a b] [a b]")
	s.restore(early)
	s.want("[a] [a b]")

	// The head did not go back with the earlier backup.
	s.exec(`DELETE FROM audit_groups WHERE seq = 3 AND chain = (SELECT chain FROM audit_groups ORDER BY earliest LIMIT 1)`)
	const truncated = "it ends before its head, group 3: the database was truncated, rolled back or replaced"
	s.want("[a] [a]" + truncated)
	third := newServer(t)
	if warnings := third.restore(s.backup()).GetWarnings(); len(warnings) != 1 {
		t.Error(warnings)
	}
	third.want("[a] [a]" + truncated)
	third.restore(late)
	third.want("[a] [a b]")
}

func TestRestoreBringsBackALostDatabase(t *testing.T) {
	s := newServer(t)
	s.change("a")
	must(t, s.Trail.Close())
	file := s.backup()
	s.halt()
	must(t, os.Remove(filepath.Join(s.dir, store.File)))
	s.start()
	s.restore(file)
	s.want("[a] [a]")
}

func TestRestoreDoesNotReplaceALostHead(t *testing.T) {
	s := newServer(t)
	file := s.backup()
	s.change("a")
	s.halt()
	heads, _ := filepath.Glob(filepath.Join(s.dir, "audit", "*.head"))
	must(t, os.Remove(heads[0]))
	s.start()
	s.exec(`DELETE FROM audit_groups WHERE seq > 1`)
	s.restore(file)
	s.want("[] []its head file is missing or altered")
}

func TestCopiesThatGrewApartAreBothKept(t *testing.T) {
	s, twin := newServer(t), &server{t: t, dir: filepath.Join(t.TempDir(), "data")}
	s.change("a")
	s.halt()
	must(t, os.Mkdir(twin.dir, 0o700))
	must(t, os.CopyFS(twin.dir, os.DirFS(s.dir)))
	s.start()
	twin.start()
	defer twin.halt()
	s.change("b")
	twin.change("c", "d")
	for range 2 {
		s.restore(twin.backup())
		s.want("[a c d] [a a b c d]")
	}
}

func TestBackupAndRestoreWhileWriting(t *testing.T) {
	s := newServer(t)
	var written atomic.Int64
	var done atomic.Bool
	var writers sync.WaitGroup
	for range 2 {
		writers.Go(func() {
			for ; !done.Load() && written.Load() < 9000; written.Add(1) {
				if err := s.Trail.RecordNow(t.Context(), &audit.Entry{Patients: []string{"MRN-7731"}}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 3 {
		before := written.Load()
		file, other := s.backup(), newServer(t)
		s.restore(file)
		other.restore(file)
		if _, entries, faults := other.state(); int64(len(entries)) < before || faults != "" {
			t.Errorf("%d entries of %d: %s", len(entries), before, faults)
		}
	}
	done.Store(true)
	writers.Wait()
	if _, entries, faults := s.state(); int64(len(entries)) != written.Load() || len(entries) == 0 || faults != "" {
		t.Errorf("%d entries of %d: %s", len(entries), written.Load(), faults)
	}
}

func TestABadFileChangesNothing(t *testing.T) {
	s, other := newServer(t), newServer(t)
	s.change("a")
	other.change("b")
	good := other.backup()
	flip := func(at int, bits byte) []byte { file := bytes.Clone(good); file[at] ^= bits; return file }
	var database bytes.Buffer
	m, err := readFile(bytes.NewReader(good), &database)
	must(t, err)
	repack := func(chains []audit.Chain, database []byte) []byte {
		var file bytes.Buffer
		must(t, writeFile(&file, &manifest{Chains: chains}, bytes.NewReader(database), int64(len(database))))
		return file.Bytes()
	}
	for i, c := range []struct {
		file []byte
		want string
	}{
		{nil, "not a file that accrual backup wrote"},
		{database.Bytes(), "not a file that accrual backup wrote"},
		{good[:20], "cut short"},
		{good[:len(good)/2], "cut short"},
		{good[:len(good)-1], "cut short"},
		{append(bytes.Clone(good), 0), "checksum"},
		{flip(50, 1), "checksum"},
		{flip(len(good)/2, 1), "checksum"},
		{flip(19, 2), "format 3, and this one knows 1"},
		{flip(20, 4), "header is damaged"},
		{flip(24, 1), "over the limit"},
		{repack(m.Chains, nil), "database is damaged"},
		{repack(m.Chains, good), "database is damaged"},
		{repack(m.Chains, database.Bytes()[:database.Len()/2]), "database is damaged"},
		{repack(nil, database.Bytes()), "does not list"},
		{repack(slices.Repeat(m.Chains, 2), database.Bytes()), "twice"},
	} {
		_, err := s.Restore(t.Context(), bytes.NewReader(c.file), true)
		if kind := fault.KindOf(err); kind != fault.Invalid && kind != fault.Refused || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
	s.want("[a] [a]")
	scratch, err := s.Store.Scratch()
	must(t, err)
	if left, err := os.ReadDir(filepath.Dir(scratch)); len(left) != 1 {
		t.Error(left, err)
	}

	// A chain's name is never taken for a path.
	result := s.restore(repack(append(m.Chains, audit.Chain{Name: "../out", Key: m.Chains[0].Key}), database.Bytes()))
	if stray, _ := filepath.Glob(filepath.Join(s.dir, "out*")); len(stray) > 0 || len(result.GetWarnings()) != 1 {
		t.Error(stray, result)
	}
}

func TestABackupCannotAddToTheLiveChain(t *testing.T) {
	s := newServer(t)
	s.exec(`INSERT INTO audit_groups SELECT chain, 2, earliest, latest, mac, entries FROM audit_groups`)
	file := s.backup()
	s.exec(`DELETE FROM audit_groups WHERE seq = 2`)
	if result := s.restore(file); result.GetAuditGroups() != 0 || len(result.GetWarnings()) != 1 {
		t.Error(result)
	}
	s.change("a")
	s.want("[a] [a]")
}

func FuzzReadFile(f *testing.F) {
	var file bytes.Buffer
	must(f, writeFile(&file, &manifest{Chains: []audit.Chain{{Name: "a"}}}, strings.NewReader("rows"), 4))
	f.Add(file.Bytes())
	f.Fuzz(func(t *testing.T, file []byte) {
		var database bytes.Buffer
		_, err := readFile(bytes.NewReader(file), &database)
		if err != nil && fault.KindOf(err) == fault.Internal || !bytes.Contains(file, database.Bytes()) {
			t.Error(err)
		}
	})
}
