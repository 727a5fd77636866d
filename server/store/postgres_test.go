package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river/rivermigrate"

	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/server/store"
	"github.com/accrual/accrual/server/store/storetest"
)

func TestSQLiteConforms(t *testing.T) {
	storetest.Run(t, func(t *testing.T) (_, _ *store.Store) { s := fresh(t); return s, s })
}

func TestPostgresConforms(t *testing.T) {
	server := storetest.Postgres(t)
	storetest.Run(t, func(t *testing.T) (_, _ *store.Store) {
		address := server.URL()
		return storetest.Open(t, address), storetest.Open(t, address)
	})
}

func TestRiversSchemaIsItsLatest(t *testing.T) {
	m, err := rivermigrate.New(fresh(t).River(), nil)
	if check(t, err); len(m.AllVersions()) != store.RiverSchema {
		t.Error("River has new migrations: raise riverSchema, and add a migration of ours")
	}
}

// Nothing here connects.
func TestURLsNeedVerifiedTLSAndKeepTheirPassword(t *testing.T) {
	t.Setenv("PGSSLMODE", "disable")
	for address, want := range map[string]string{
		"postgres://u:hunter2@db.invalid/a":                    "verified",
		"postgresql://u:hunter2%40%23@db.invalid/a?":           "verified",
		"postgres://localhost/a?host=db.invalid&":              "verified",
		"postgres://localhost:1,db.invalid:2/a":                "verified",
		"postgres://db.invalid/a?sslmode=require":              "less",
		"postgres://db.invalid/a?sslmode=disable":              "less",
		"postgres://localhost/a":                               "less",
		"postgres://[::1]/a":                                   "less",
		"postgres:///a?host=/nowhere":                          "less",
		"postgres://db.invalid/a?sslmode=":                     "one sslmode",
		"postgres://db.invalid/a#":                             "must be a URL",
		"postgres://u:12/hunter2@db.invalid/a":                 "must be a URL",
		"postgres://u:12?hunter2@db.invalid/a":                 "must be a URL",
		"postgres://u:hunter2%zz@db.invalid/a":                 "must be a URL",
		"host=db.invalid password=hunter2":                     "must be a URL",
		"postgres://db.invalid/a?password=hunter2&port=x":      "not valid",
		"postgres://u:hunter2@db.invalid/a?sslrootcert=absent": "absent",
	} {
		config, err := store.ParseURL(address)
		got := fmt.Sprint(err)
		if err == nil {
			verified := config.TLSConfig != nil && !config.TLSConfig.InsecureSkipVerify
			for _, f := range config.Fallbacks {
				verified = verified && f.TLSConfig != nil && !f.TLSConfig.InsecureSkipVerify
			}
			got = map[bool]string{true: "verified", false: "less"}[verified]
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestReplicasStartTogetherAndOutlastARestart(t *testing.T) {
	server := storetest.Postgres(t)
	address, ctx := server.URL(), t.Context()
	var replicas [4]*store.Store
	var errs [4]error
	var starts sync.WaitGroup
	for i := range replicas {
		starts.Go(func() { replicas[i], errs[i] = store.OpenShared(ctx, filepath.Join(t.TempDir(), "data"), address) })
	}
	starts.Wait()
	check(t, errors.Join(errs[:]...))
	for _, s := range replicas {
		defer s.Close()
	}
	s := replicas[0]
	// Whoever holds the lock for migrations does not hold up a start that needs none.
	check(t, s.Read(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(`SELECT pg_advisory_xact_lock($1)`, int64(store.MigrationLock))
		storetest.Open(t, address)
		return err
	}))
	execute(t, s, `INSERT INTO erasures (study, lot) VALUES ('s', 1)`)
	during := s.Write(ctx, func(tx *sql.Tx) error {
		server.Stop()
		_, err := tx.Exec(`INSERT INTO erasures (study, lot) VALUES ('s', 2)`)
		return err
	})
	_, after := s.Tokens(ctx)
	if fault.KindOf(during) != fault.Unavailable || fault.KindOf(after) != fault.Unavailable {
		t.Errorf("while it was down: %v; %v", during, after)
	}
	server.Start()
	for _, s := range replicas {
		if sum := ask(t, s, `SELECT sum(lot) FROM erasures`); sum != "1" {
			t.Errorf("the sum is %s", sum)
		}
	}
	if err := s.AddToken(ctx, store.Token{Name: "a\x00", Hash: []byte{1}}); fault.KindOf(err) != fault.Invalid {
		t.Errorf("a NUL: %v", err)
	}

	// A newer replica migrates it.
	undo := store.Upgrade(t, "09001_later.sql", `CREATE TABLE later (id TEXT);`)
	storetest.Open(t, address)
	undo()
	_, opening := store.OpenShared(ctx, filepath.Join(t.TempDir(), "data"), address)
	_, replacing := s.Replace(ctx, fresh(t), time.Now())
	for _, err := range []error{opening, replacing, s.Snapshot(ctx, filepath.Join(t.TempDir(), "snapshot"))} {
		if !strings.Contains(fmt.Sprint(err), "upgrade accrual") {
			t.Error(err)
		}
	}
}

func TestAFrozenReplicaLosesItsLocks(t *testing.T) {
	address := storetest.Postgres(t).URL()
	other := storetest.Open(t, address)
	store.FreezeSoon(t, 500*time.Millisecond)
	frozen := storetest.Open(t, address)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	err := frozen.WriteInTurn(t.Context(), func(tx *sql.Tx) error {
		check(t, other.AddToken(ctx, store.Token{Name: "meanwhile", Hash: []byte{1}}))
		_, err := tx.Exec(`INSERT INTO erasures (study, lot) VALUES ('s', 1)`)
		return err
	})
	if kept := ask(t, frozen, `SELECT count(*) FROM erasures`); fault.KindOf(err) != fault.Unavailable || kept != "0" {
		t.Errorf("after the thaw: %v, and %s rows", err, kept)
	}
	// A restore and a read may pause.
	dawdle := func(_ context.Context, tx *sql.Tx) error {
		time.Sleep(time.Second)
		_, err := tx.Exec(`SELECT 1`)
		return err
	}
	_, err = frozen.Replace(t.Context(), fresh(t), time.Now(), dawdle)
	check(t, errors.Join(err, frozen.Read(t.Context(), func(tx *sql.Tx) error { return dawdle(ctx, tx) })))
}

// relay stands between a store and the test's server. It hands the next commit to cut.
func relay(t *testing.T, server *storetest.Server, cut *atomic.Pointer[func(commit func())]) (address string) {
	dir := filepath.Join(filepath.Dir(server.Socket()), "relay")
	check(t, os.Mkdir(dir, 0o700))
	l, err := net.Listen("unix", filepath.Join(dir, filepath.Base(server.Socket())))
	check(t, err)
	t.Cleanup(func() { _ = l.Close() })
	pass := func(near net.Conn) {
		defer near.Close()
		far, err := net.Dial("unix", server.Socket())
		if err != nil {
			return
		}
		defer far.Close()
		go func() { _, _ = io.Copy(near, far) }()
		for message := make([]byte, 1<<16); err == nil; {
			var n int
			n, err = near.Read(message)
			send := func() { _, _ = far.Write(message[:n]) }
			if do := cut.Load(); do != nil && bytes.Contains(message[:n], []byte("commit\x00")) && n < 20 {
				cut.Store(nil)
				_ = near.Close()
				(*do)(send)
				return
			}
			send()
		}
	}
	go func() {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			go pass(near)
		}
	}()
	return strings.Replace(server.URL(), url.QueryEscape(filepath.Dir(dir)), url.QueryEscape(dir), 1)
}

func TestACommitWhoseAnswerIsLost(t *testing.T) {
	var cut atomic.Pointer[func(func())]
	s := storetest.Open(t, relay(t, storetest.Postgres(t), &cut))
	for name, c := range map[string]struct {
		cut  func(commit func())
		made bool
	}{
		"made":      {func(commit func()) { commit() }, true},
		"made late": {func(commit func()) { time.Sleep(300 * time.Millisecond); commit() }, true},
		"not made":  {func(func()) {}, false},
	} {
		cut.Store(&c.cut)
		err := s.Write(t.Context(), func(tx *sql.Tx) error {
			_, err := tx.Exec(`INSERT INTO erasures (study, lot) VALUES ($1, 1)`, name)
			return err
		})
		kept := ask(t, s, `SELECT count(*) FROM erasures WHERE study = '`+name+`'`) == "1"
		if cut.Load() != nil || kept != c.made || (err == nil) != c.made || err != nil && (fault.KindOf(err) != fault.Unavailable || errors.Is(err, store.ErrInDoubt)) {
			t.Errorf("%s: kept is %v, and Write gave %v", name, kept, err)
		}
	}
}

func TestMoveIsWholeOrNothing(t *testing.T) {
	server, dir, ctx := storetest.Postgres(t), filepath.Join(t.TempDir(), "data"), t.Context()
	s, err := store.Open(ctx, dir)
	check(t, err)
	execute(t, s, `INSERT INTO erasures (study, lot) VALUES ('s', 1), ('s', 2); INSERT INTO audit_groups VALUES ('c', 1, 1, 1, x'', x'00')`)
	move := func(address string, also error, want string) []store.Count {
		t.Helper()
		counts, err := store.Move(ctx, dir, address, func(*store.Store, *sql.Tx) error { return also })
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
		return counts
	}
	address, used, foreign := server.URL(), server.URL(), server.URL()
	move(address, nil, "another accrual process")
	check(t, s.Close())
	before, err := os.ReadFile(filepath.Join(dir, store.File))
	check(t, err)

	execute(t, storetest.Open(t, used), `INSERT INTO erasures (study, lot) VALUES ('t', 1)`)
	move(used, nil, "not empty: erasures has rows")
	db, err := sql.Open("pgx", foreign)
	check(t, err)
	_, err = db.Exec(`CREATE TABLE payroll (id TEXT)`)
	check(t, errors.Join(err, db.Close()))
	move(foreign, nil, "not empty: it has the table payroll")
	move(address, errors.New("cut short"), "cut short")
	check(t, store.CheckLocal(dir))

	// The source is of an earlier release.
	store.Upgrade(t, "09001_later.sql", `CREATE TABLE later (id TEXT);`)
	if counts := fmt.Sprint(move(address, nil, "<nil>")); !strings.Contains(counts, "{audit_groups 1}") || !strings.Contains(counts, "{erasures 2}") || !strings.Contains(counts, "{later 0}") {
		t.Error(counts)
	}
	if after, err := os.ReadFile(filepath.Join(dir, store.File)); err != nil || !bytes.Equal(before, after) {
		t.Errorf("the source changed: %v", err)
	}
	move(server.URL(), nil, "is in PostgreSQL")
	_, lone := store.Open(ctx, dir)
	_, shared := store.OpenShared(ctx, dir, address)
	if fault.KindOf(lone) != fault.Refused || fault.KindOf(shared) != fault.Refused {
		t.Errorf("the old folder was opened: %v; %v", lone, shared)
	}
}
