package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/accrual/accrual/internal/fault"
)

// busyTime is how long a statement waits for a lock, in milliseconds.
const busyTime = "5000"

// connect opens a pool on the file at path. Temporary tables stay in memory,
// so that nothing is written outside the data folder.
func connect(path, options string, pragmas ...string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	for _, p := range append([]string{"busy_timeout(" + busyTime + ")", "trusted_schema(0)", "temp_store(memory)", "cache_size(-512)"}, pragmas...) {
		options += "&_pragma=" + p
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	return sql.Open("sqlite", address.String())
}

// touch creates a private file. SQLite gives its journals the same mode.
func touch(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

func openSQLite(ctx context.Context, path string) (*Store, error) {
	if err := touch(path); err != nil {
		return nil, err
	}
	writer, err := connect(path, "_txlock=immediate", "journal_mode(wal)", "synchronous(full)", "fullfsync(1)", "foreign_keys(1)", "journal_size_limit(8388608)",
		"secure_delete(1)")
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	s := &Store{writer: writer, jobs: writer, path: path}
	if err := s.migrate(ctx, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers, err := connect(path, "mode=rw", "query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers.SetMaxOpenConns(16)
	readers.SetMaxIdleConns(16) // A new connection parses the whole schema.
	readers.SetConnMaxIdleTime(time.Minute)
	s.readers = readers
	return s, nil
}

// Classify makes a full or failing disk [fault.Unavailable], as it does a PostgreSQL
// that is out of reach, and leaves other errors alone.
func Classify(err error) error {
	if err == nil {
		return nil
	}
	err = classifyPostgres(err)
	passing := errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EFBIG) || errors.Is(err, syscall.EDQUOT)
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff {
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_BUSY:
			passing = true
		}
	}
	if passing && fault.KindOf(err) == fault.Internal {
		return fault.Unavailable.Errorf("the data folder's disk is full or failing: %w", err)
	}
	return err
}

// sqliteTables lists the tables that a backup or a move carries. They are in the order
// that they were made, which puts each after those that it refers to.
func sqliteTables(ctx context.Context, tx *sql.Tx) (tables []table, err error) {
	rows, err := tx.QueryContext(ctx, `SELECT t.name, c.name, upper(c.type) FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT GLOB 'river_*' AND t.name NOT IN ($1, 'receipts', 'revision', 'audit_chains')
		ORDER BY t.rowid, c.cid`, goose.DefaultTablename)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name, column, kind string
		if err := rows.Scan(&name, &column, &kind); err != nil {
			return nil, err
		}
		if len(tables) == 0 || tables[len(tables)-1].name != name {
			tables = append(tables, table{name: name})
		}
		t := &tables[len(tables)-1]
		t.columns, t.kinds = append(t.columns, column), append(t.kinds, kind)
	}
	return tables, rows.Err()
}

// maxRowBytes bounds a row of a snapshot.
const maxRowBytes = 256 << 20

// Load turns a snapshot, which is not trusted, into a database of this release
// in a new file at path. Only rows are taken from it. They go into tables that
// our own migrations made, so nothing of its schema is ever run.
func Load(ctx context.Context, snapshot, path string) (_ *Store, err error) {
	s, err := scratchStore(path)
	if err != nil {
		return nil, err
	}
	if err = s.load(ctx, snapshot); err == nil {
		return s, nil
	}
	if err = Classify(err); fault.KindOf(err) == fault.Internal && ctx.Err() == nil {
		err = fault.Invalid.Errorf("its database is damaged: %.300s", err)
	}
	return nil, errors.Join(err, s.Close())
}

func (s *Store) load(ctx context.Context, snapshot string) error {
	info, err := os.Stat(snapshot)
	if err != nil {
		return err
	}
	db, err := connect(snapshot, "mode=ro&immutable=1", "cell_size_check(1)", "ignore_check_constraints(1)")
	if err != nil {
		return err
	}
	defer db.Close()
	from, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	for limit, value := range map[int]int{sqlite3.SQLITE_LIMIT_LENGTH: maxRowBytes, sqlite3.SQLITE_LIMIT_SQL_LENGTH: 100_000} {
		if _, err := sqlite.Limit(from, limit, value); err != nil {
			return err
		}
	}
	var version int64
	if err = checkTable(ctx, from, goose.DefaultTablename); err == nil {
		err = from.QueryRowContext(ctx, selectVersion+` NOT INDEXED`).Scan(&version)
	}
	if err != nil {
		return err
	}
	p, latest, err := migrator(s.writer, goose.DialectSQLite3)
	if err != nil {
		return err
	}
	if version > latest {
		return errNewer(version, latest)
	}
	if _, err := p.UpTo(ctx, version); err != nil {
		return err
	}
	err = s.Write(ctx, func(tx *sql.Tx) error {
		tables, err := sqliteTables(ctx, tx)
		for i := 0; i < len(tables) && err == nil; i++ {
			err = checkTable(ctx, from, tables[i].name)
		}
		if err == nil {
			// A column's default is repeated for each row, so rows can be larger than their file.
			_, err = copier{to: tx, from: from, hint: "NOT INDEXED", batch: 1, budget: 4 * info.Size()}.replace(ctx, tables)
		}
		return err
	})
	if err == nil {
		_, err = p.Up(ctx)
	}
	return err
}

// checkTable makes sure that reading a table computes nothing, and ends.
func checkTable(ctx context.Context, db *sql.Conn, name string) error {
	var plain bool
	err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = $1 AND type = 'table' AND rootpage > 0
		AND sql LIKE 'CREATE TABLE %')`, name).Scan(&plain)
	if err != nil {
		return err
	}
	if !plain {
		return fmt.Errorf("%s is missing, or is not a plain table", name)
	}
	// As a statement: the snapshot could have its own pragma_table_xinfo.
	columns, err := db.QueryContext(ctx, `PRAGMA table_xinfo(`+quote(name)+`)`)
	if err != nil {
		return err
	}
	defer columns.Close()
	for columns.Next() {
		var skip any
		var computed int
		if err := columns.Scan(&skip, &skip, &skip, &skip, &skip, &skip, &computed); err != nil {
			return err
		}
		if computed != 0 {
			return fmt.Errorf("%s has a computed column", name)
		}
	}
	if err := columns.Err(); err != nil {
		return err
	}
	var verdict string
	if err := db.QueryRowContext(ctx, `PRAGMA quick_check(`+quote(name)+`)`).Scan(&verdict); err != nil || verdict == "ok" {
		return err
	}
	return fmt.Errorf("the pages of %s are inconsistent", name)
}
