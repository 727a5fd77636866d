package store

import (
	"context"
	"database/sql"
	"embed"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/accrual/accrual/internal/fault"
)

//go:embed migrations/*.sql
var embedded embed.FS

// migrations is a variable so that tests can stand in for a later release.
var migrations, _ = fs.Sub(embedded, "migrations")

func migrator(db *sql.DB, dialect goose.Dialect) (p *goose.Provider, latest int64, err error) {
	p, err = goose.NewProvider(dialect, db, migrations, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return nil, 0, err
	}
	sources := p.ListSources()
	return p, sources[len(sources)-1].Version, nil
}

// migrate brings a database up to this release's schema.
func (s *Store) migrate(ctx context.Context, dialect goose.Dialect) error {
	p, latest, err := migrator(s.writer, dialect)
	if err != nil {
		return err
	}
	version, err := p.GetDBVersion(ctx)
	switch {
	case err != nil || version == latest:
		return err
	case version > latest:
		return errNewer(version, latest)
	}
	if s.shared {
		err = s.migrateRiver(ctx, nil)
	}
	if err == nil {
		_, err = p.Up(ctx)
	}
	return err
}

const selectVersion = `SELECT max(version_id) FROM ` + goose.DefaultTablename

// versions gives a PostgreSQL database's schema, and this release's.
func (s *Store) versions(ctx context.Context, tx *sql.Tx) (version, latest int64, err error) {
	if _, latest, err = migrator(s.writer, goose.DialectPostgres); err == nil {
		err = tx.QueryRowContext(ctx, selectVersion).Scan(&version)
	}
	return version, latest, err
}

// checkVersion refuses a database that a newer replica has migrated since this one
// started. This one would not know all of its tables.
func (s *Store) checkVersion(ctx context.Context, tx *sql.Tx) error {
	version, latest, err := s.versions(ctx, tx)
	if err == nil && version > latest {
		return errNewer(version, latest)
	}
	return err
}

func errNewer(version, latest int64) error {
	return fault.Refused.Errorf("a newer release wrote this database (schema %d, and this one knows %d): upgrade accrual", version, latest)
}
