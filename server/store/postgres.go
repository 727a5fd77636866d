package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/accrual/accrual/internal/fault"
)

const (
	// poolSize bounds the connections that read, and those that write.
	poolSize, jobsPoolSize = 8, 2
	connectTime            = 5 * time.Second
	// migrationLock is an advisory lock's number: "accrual" in ASCII.
	migrationLock = 0x6163637275616c
)

// frozenTime is how long a write may leave PostgreSQL waiting for its next statement. The kernel
// of a frozen replica still answers probes, so its locks would hold up the others for ever.
var frozenTime = 30 * time.Second

// OpenShared takes the data folder, as [Open] does, but keeps the state in the
// PostgreSQL database at a URL. No error repeats the URL's password.
func OpenShared(ctx context.Context, dir, address string) (*Store, error) {
	config, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	return open(dir, func(path string) (*Store, error) {
		// Its rows would seem lost, and no erasure would reach them.
		if _, err := os.Stat(path); err == nil {
			return nil, fault.Refused.Errorf("%s holds an SQLite database: give a replica a new folder with --data, after accrual database move if it is to have that state", dir)
		}
		s, err := openPostgres(ctx, config)
		if err != nil {
			return nil, err
		}
		if err := markElsewhere(dir, config); err != nil {
			return nil, errors.Join(err, s.disconnect())
		}
		return s, nil
	})
}

// parseURL insists on verified TLS to another machine, unless the URL has an sslmode of its own.
func parseURL(address string) (*pgx.ConnConfig, error) {
	// The parsers' own errors quote the URL. A password's stray sign puts the rest of it in another part.
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Opaque != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") || strings.Contains(address, "#") {
		return nil, fault.Invalid.Errorf("the database must be a URL such as postgres://USER:PASSWORD@HOST/NAME, with signs in the password percent-encoded")
	}
	if modes, given := u.Query()["sslmode"]; given && (len(modes) > 1 || modes[0] == "") {
		return nil, fault.Invalid.Errorf("the database's URL must give one sslmode, or none")
	}
	config, err := pgx.ParseConfig(address)
	if err == nil && !u.Query().Has("sslmode") && !allLocal(config) {
		sign := "?"
		if strings.Trim(u.RawQuery, "&") != "" {
			sign = "&"
		}
		config, err = pgx.ParseConfig(strings.TrimRight(address, "?&") + sign + "sslmode=verify-full")
	}
	if file, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fault.Invalid.Errorf("the database's URL: %w", file)
	} else if err != nil {
		return nil, fault.Invalid.Errorf("the database's URL has a port or a setting that is not valid; check sslmode, the certificates and connect_timeout")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTime
	}
	// Without probes, a host that vanished would hold its callers for a quarter of an hour.
	dialer := net.Dialer{Timeout: config.ConnectTimeout, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3}}
	dialer.Control = limitSilence
	config.DialFunc = dialer.DialContext
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "accrual"
	}
	return config, nil
}

func allLocal(config *pgx.ConnConfig) bool {
	for _, to := range append([]*pgconn.FallbackConfig{{Host: config.Host}}, config.Fallbacks...) {
		ip, _ := netip.ParseAddr(to.Host)
		if network, _ := pgconn.NetworkAddress(to.Host, 0); network != "unix" && to.Host != "localhost" && !ip.IsLoopback() {
			return false
		}
	}
	return true
}

// prepareSession makes commits durable, and has the locks of a replica that vanished end soon.
func prepareSession(ctx context.Context, conn *pgx.Conn) error {
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return fault.Refused.Errorf("its encoding is %s: create it with ENCODING 'UTF8'", encoding)
	}
	_, err := conn.Exec(ctx, `SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 11000;
		SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

// prepareWriter is not for reads, which hold up no one and may go at a client's pace.
func prepareWriter(ctx context.Context, conn *pgx.Conn) error {
	err := prepareSession(ctx, conn)
	if err == nil {
		_, err = conn.Exec(ctx, fmt.Sprint(`SET idle_in_transaction_session_timeout = `, frozenTime.Milliseconds()))
	}
	return err
}

func pool(config *pgx.ConnConfig, size int, prepare func(context.Context, *pgx.Conn) error) *sql.DB {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(prepare))
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

func openPostgres(ctx context.Context, config *pgx.ConnConfig) (*Store, error) {
	s := &Store{writer: pool(config, poolSize, prepareWriter), readers: pool(config, poolSize, prepareSession), jobs: pool(config, jobsPoolSize, prepareWriter), shared: true}
	// With nothing to migrate it takes no lock, which it would keep from the others if it froze.
	var version, latest int64
	err := transact(ctx, s.readers, nil, func(tx *sql.Tx) (err error) {
		version, latest, err = s.versions(ctx, tx)
		return err
	})
	if _, refused := errors.AsType[*pgconn.ConnectError](err); !refused && (err != nil || version != latest) {
		// Replicas that start together take turns.
		err = transact(ctx, s.readers, s.writing(), func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock)); err != nil {
				return err
			}
			return s.migrate(ctx, goose.DialectPostgres)
		})
	}
	if err != nil {
		return nil, errors.Join(explain(config, err), s.disconnect())
	}
	return s, nil
}

func describe(config *pgx.ConnConfig) string {
	return fmt.Sprintf("database %s on %s", cmp.Or(config.Database, config.User), config.Host)
}

// explain is for the first connection's error.
func explain(config *pgx.ConnConfig, err error) error {
	switch {
	case err == nil:
		return nil
	case config.TLSConfig != nil && len(config.Fallbacks) == 0 && strings.Contains(err.Error(), "tls"):
		return fmt.Errorf("%s: %w; give the URL an sslrootcert=FILE that verifies the server, or an sslmode that accepts less", describe(config), err)
	}
	return fmt.Errorf("%s: %w", describe(config), err)
}

// broken reports whether a connection that was open has been lost.
func broken(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return false
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(e.Code, "08") || strings.HasPrefix(e.Code, "57P") || e.Code == "25P03" // That is frozenTime.
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF)
}

// classifyPostgres sorts the errors that PostgreSQL's driver alone can give.
func classifyPostgres(err error) error {
	if fault.KindOf(err) != fault.Internal {
		return err
	}
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return fault.Unavailable.Errorf("cannot connect to PostgreSQL: %w", err)
	}
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case e.Code == "22021":
		return fault.Invalid.Errorf("PostgreSQL cannot keep text that has a NUL or is not UTF-8: %w", err)
	// A lost connection, a deadlock, too few resources, a shutdown, a failing disk; a standby; a lock's timeout.
	case slices.Contains([]string{"08", "40", "53", "57", "58"}, e.Code[:min(2, len(e.Code))]), e.Code == "25006", e.Code == "55P03":
		return fault.Unavailable.Errorf("PostgreSQL cannot do it now: %w", err)
	}
	return err
}
