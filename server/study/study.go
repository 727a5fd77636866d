// Package study runs chart review. It keeps each study's cohort in the database, hands
// out its charts, and refits and screens in durable jobs as labels arrive. All state is
// in the database, so any replica can take any call or job. The statistics are in
// internal/review.
package study

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/training"
	"github.com/accrual/accrual/server/jobs"
	"github.com/accrual/accrual/server/registry"
	"github.com/accrual/accrual/server/store"
)

// Config is what the service works with.
type Config struct {
	Store    *store.Store
	Registry *registry.Registry
	// Plugins is nil for a server that loads no models, and so works no jobs.
	Plugins    training.Plugins
	BarePlugin string
}

// Service implements accrual.v1.StudyService.
type Service struct {
	accrualv1.UnimplementedStudyServiceServer
	config Config
	queue  *jobs.Queue
	shelf  shelf
	log    *slog.Logger
	// purging is a lock, which keeps erasures from purging the same files at once.
	purging chan struct{}
	// reading counts the charts that reviewers are waiting for.
	reading atomic.Int32
}

// Open returns a service, which the caller must close. It finishes what a stop or a crash cut short.
func Open(ctx context.Context, config Config, log *slog.Logger) (*Service, error) {
	s := &Service{config: config, queue: jobs.New(config.Store, log), log: log, purging: make(chan struct{}, 1)}
	// A refit uses every core, so one runs at a time.
	jobs.Handle(s.queue, 1, s.refit)
	jobs.Handle(s.queue, partWorkers, s.scorePart)
	jobs.Handle(s.queue, 1, s.rank)
	jobs.Handle(s.queue, 1, s.endLoad)
	jobs.Handle(s.queue, 1, func(ctx context.Context, _ purgeJob) error { return s.purge(ctx, false) })
	if err := s.resume(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Restored finishes what [Service.Restoring] began. It purges every erasure again, since a
// purge that was under way may have passed for having covered the restore.
func (s *Service) Restored(ctx context.Context) error {
	return errors.Join(s.work(ctx), s.awaitPurge(ctx, true))
}

// resume queues each study's work again, since jobs are not part of a move. A job that is
// queued twice does its work once.
func (s *Service) resume(ctx context.Context) error {
	ids, err := s.ids(ctx, allIDs)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = unlessGone(s.changeByID(ctx, ids[i], (*study).requeue))
	}
	// A server that a command runs would stop before a job had purged.
	unpurged := err == nil && s.purge(ctx, false) != nil
	if unpurged {
		err = s.write(ctx, "", func(t txn) error { return s.queue.Add(ctx, t.tx, 0, purgeJob{}) })
	}
	if err == nil && (len(ids) > 0 || unpurged || s.config.Store.Shared()) {
		err = s.work(ctx)
	}
	return err
}

// work starts on the jobs. A server with no study spares itself that.
func (s *Service) work(ctx context.Context) error {
	if s.config.Plugins == nil {
		return nil
	}
	return s.queue.Start(ctx)
}

// Close stops the jobs, which the next start or another replica takes up.
func (s *Service) Close() {
	s.queue.Close()
	s.shelf.drop(func(string) bool { return true })
}
