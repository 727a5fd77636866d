package store

import (
	"context"
	"io/fs"
	"testing"
	"testing/fstest"
	"time"
)

// Upgrade stands in for a later release, with one more migration, until undo or the test's end.
func Upgrade(t *testing.T, name, statements string) (undo func()) {
	before := migrations
	later := fstest.MapFS{name: {Data: []byte("-- +goose Up\n" + statements)}}
	names, _ := fs.Glob(before, "*")
	for _, name := range names {
		text, _ := fs.ReadFile(before, name)
		later[name] = &fstest.MapFile{Data: text}
	}
	migrations, undo = later, func() { migrations = before }
	t.Cleanup(undo)
	return undo
}

// ParseURL gives the settings with which a URL would connect.
var ParseURL = parseURL

// ConnectOnLoopback opens and closes a database whose host's name, whatever it is, leads to this machine.
func ConnectOnLoopback(ctx context.Context, address string) error {
	config, err := parseURL(address)
	if err != nil {
		return err
	}
	config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
	s, err := openPostgres(ctx, config)
	if err != nil {
		return err
	}
	return s.disconnect()
}

// FreezeSoon shortens frozenTime for the connections that are opened before the test's end.
func FreezeSoon(t *testing.T, d time.Duration) {
	before := frozenTime
	frozenTime = d
	t.Cleanup(func() { frozenTime = before })
}

// MigrationLock is the advisory lock that a migration holds.
const MigrationLock = migrationLock

// RiverSchema is the version to which River's tables are migrated.
const RiverSchema = riverSchema

// EmptyLog is a checkpoint and no more.
func (s *Store) EmptyLog(ctx context.Context) error { return s.emptyLog(ctx) }

// WipeInSmallSteps gives write as many turns during a purge as a large database would.
func WipeInSmallSteps(t *testing.T, write func()) {
	pages, after := readPages, afterStep
	readPages, afterStep = 32, write
	t.Cleanup(func() { readPages, afterStep = pages, after })
}
