package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/store"
)

var check = insist.NoError

func fresh(t testing.TB) *store.Store {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "data"))
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func execute(t *testing.T, s *store.Store, statements string) {
	t.Helper()
	check(t, s.Write(t.Context(), func(tx *sql.Tx) error { _, err := tx.Exec(statements); return err }))
}

func ask(t *testing.T, s *store.Store, query string) (answer string) {
	t.Helper()
	check(t, s.Read(t.Context(), func(tx *sql.Tx) error { return tx.QueryRow(query).Scan(&answer) }))
	return answer
}

func snapshot(t testing.TB, s *store.Store) string {
	path := filepath.Join(t.TempDir(), "snapshot")
	check(t, s.Snapshot(t.Context(), path))
	return path
}

func load(t *testing.T, snapshot string) (*store.Store, error) {
	s, err := store.Load(t.Context(), snapshot, filepath.Join(t.TempDir(), "loaded"))
	if err == nil {
		t.Cleanup(func() { check(t, s.Close()) })
	}
	return s, err
}

func replace(t *testing.T, s *store.Store, snapshot string) {
	t.Helper()
	from, err := load(t, snapshot)
	check(t, err)
	_, err = s.Replace(t.Context(), from, time.Now())
	check(t, err)
}

func TestOneProcessHoldsAPrivateFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b#%41", "data")
	if store.Held(dir) {
		t.Error("held before it exists")
	}
	s, err := store.Open(t.Context(), dir)
	check(t, err)
	if _, err := store.Open(t.Context(), dir); !errors.Is(err, store.ErrLocked) || !store.Held(dir) {
		t.Errorf("a second Open: %v", err)
	}
	if check(t, s.Close()); store.Held(dir) {
		t.Error("held after Close")
	}
	if info, err := os.Stat(filepath.Join(dir, store.File)); err != nil || info.Size() == 0 {
		t.Errorf("the database is elsewhere: %v", err)
	}
	check(t, os.Chmod(dir, 0o750))
	if _, err := store.Open(t.Context(), dir); runtime.GOOS != "windows" && !strings.Contains(fmt.Sprint(err), "chmod 700") {
		t.Errorf("a folder that others can read: %v", err)
	}
}

func TestAFullDatabaseIsUnavailable(t *testing.T) {
	s := fresh(t)
	execute(t, s, `CREATE TABLE notes (text BYTEA)`)
	insert := func(tx *sql.Tx) error { _, err := tx.Exec(`INSERT INTO notes VALUES (zeroblob(100000))`); return err }
	execute(t, s, `PRAGMA max_page_count = 1`)
	if err := s.Write(t.Context(), insert); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("a full database: %v", err)
	}
	if n := ask(t, s, `SELECT count(*) FROM notes`); n != "0" {
		t.Errorf("%s failed writes were kept", n)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	undo, dir := store.Upgrade(t, "09001_later.sql", `CREATE TABLE later (id TEXT);`), filepath.Join(t.TempDir(), "data")
	s, err := store.Open(t.Context(), dir)
	check(t, err)
	path := snapshot(t, s)
	check(t, s.Close())
	undo()
	_, opening := store.Open(t.Context(), dir)
	_, loading := load(t, path)
	for _, err := range []error{opening, loading} {
		if !strings.Contains(fmt.Sprint(err), "upgrade accrual") || store.Held(dir) {
			t.Error(err)
		}
	}
}

func TestReplaceMigratesAndCoversLaterTables(t *testing.T) {
	store.Upgrade(t, "09001_a.sql", `CREATE TABLE z_studies (id TEXT PRIMARY KEY, model BYTEA NOT NULL);
		CREATE TABLE a_labels (study TEXT REFERENCES z_studies (id), value DOUBLE PRECISION);
		INSERT INTO z_studies VALUES ('seeded', x'');`)
	old := fresh(t)
	execute(t, old, `INSERT INTO z_studies VALUES ('old', x'00'); INSERT INTO a_labels VALUES ('old', 1), ('old', NULL)`)
	path := snapshot(t, old)

	store.Upgrade(t, "09002_b.sql", `ALTER TABLE a_labels ADD COLUMN twice DOUBLE PRECISION; UPDATE a_labels SET twice = 2 * value; CREATE TABLE jobs (id TEXT);`)
	s := fresh(t)
	execute(t, s, `INSERT INTO z_studies VALUES ('new', x''); INSERT INTO a_labels VALUES ('new', 5, 10); INSERT INTO jobs VALUES ('j');
		INSERT INTO audit_groups VALUES ('c', 1, 1, 1, x'', x'')`)
	replace(t, s, path)
	got := ask(t, s, `SELECT concat_ws(' ', (SELECT group_concat(id ORDER BY id) FROM z_studies), (SELECT sum(twice) || '/' || count(*) FROM a_labels),
		(SELECT count(*) FROM jobs), (SELECT count(*) FROM audit_groups))`)
	if want := "old,seeded 2.0/2 0 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLoadRunsNothingOfASnapshot(t *testing.T) {
	const (
		endless = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n`
		row     = `INSERT INTO tokens (name, hash, roles, initial, created) VALUES ('a', x'01', 'score', 0, 1);`
	)
	for name, c := range map[string]struct{ statements, want string }{
		"extras are passed over": {row + `CREATE VIEW pragma_table_xinfo AS ` + endless + `; CREATE TABLE extra (a);
			CREATE TRIGGER a AFTER INSERT ON tokens BEGIN ` + endless + `; END; CREATE TRIGGER b AFTER DELETE ON tokens BEGIN ` + endless + `; END`, ""},
		"view":            {`DROP TABLE tokens; CREATE VIEW tokens AS ` + endless, "not a plain table"},
		"version as view": {`DROP TABLE goose_db_version; CREATE VIEW goose_db_version (version_id) AS ` + endless, "not a plain table"},
		"virtual table":   {`DROP TABLE tokens; CREATE VIRTUAL TABLE tokens USING fts5(name)`, "not a plain table"},
		"computed column": {`ALTER TABLE tokens ADD COLUMN big AS (zeroblob(1e9))`, "computed column"},
		"missing column":  {row + `ALTER TABLE tokens DROP COLUMN roles`, "no such column"},
		"wrong type":      {row + `UPDATE tokens SET created = 'soon'`, "row 1: created is not BIGINT"},
		"no version":      {`DELETE FROM goose_db_version WHERE version_id > 0`, "damaged"},
		"inflated rows": {`ALTER TABLE tokens DROP COLUMN roles; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100)
			INSERT INTO tokens (name, hash, initial, created) SELECT i, CAST(i AS BLOB), 0, 1 FROM n;
			ALTER TABLE tokens ADD COLUMN roles TEXT DEFAULT '` + strings.Repeat("x", 50_000) + `'`, "far larger than their file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := fresh(t)
			execute(t, s, c.statements)
			path := snapshot(t, s)
			if c.want != "" {
				if _, err := load(t, path); fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
				return
			}
			s = fresh(t)
			if replace(t, s, path); ask(t, s, `SELECT (SELECT count(*) FROM tokens) || count(*) FROM sqlite_schema WHERE name IN ('a', 'extra')`) != "10" {
				t.Error("it took more than the rows, or less")
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	s := fresh(f)
	check(f, s.AddToken(f.Context(), store.Token{Name: "a", Hash: []byte{1}, Created: time.Now()}))
	whole, err := os.ReadFile(snapshot(f, s))
	check(f, err)
	f.Add(uint(0), []byte("not SQLite"))
	f.Add(uint(4096), []byte{5, 0, 0, 0, 9})
	f.Fuzz(func(t *testing.T, at uint, damage []byte) {
		path, content := filepath.Join(t.TempDir(), "snapshot"), append([]byte(nil), whole...)
		copy(content[at%uint(len(content)):], damage)
		check(t, os.WriteFile(path, content, 0o600))
		loaded, err := load(t, path)
		if err == nil {
			_, err = loaded.Tokens(t.Context())
		}
		if kind := fault.KindOf(err); err != nil && kind != fault.Invalid && kind != fault.Refused {
			t.Error(err)
		}
	})
}
