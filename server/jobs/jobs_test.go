package jobs_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/jobs"
	"github.com/accrual/accrual/server/store"
	"github.com/accrual/accrual/server/store/storetest"
)

type (
	part  struct{ N int }
	refit struct{}
)

func (part) Kind() string  { return "study.part" }
func (refit) Kind() string { return "refit" }

var check = insist.NoError

func onBoth(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, storetest.Open(t, "")) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, storetest.Open(t, storetest.Postgres(t).URL())) })
}

func queue(t testing.TB, s *store.Store) *jobs.Queue {
	q := jobs.New(s, slog.New(slog.DiscardHandler))
	t.Cleanup(q.Close)
	return q
}

func add(t testing.TB, s *store.Store, q *jobs.Queue, delay time.Duration, args ...river.JobArgs) {
	check(t, s.Write(t.Context(), func(tx *sql.Tx) error { return q.Add(t.Context(), tx, delay, args...) }))
}

func ask(t *testing.T, s *store.Store, query string) (answer string) {
	t.Helper()
	check(t, s.Read(t.Context(), func(tx *sql.Tx) error { return tx.QueryRow(query).Scan(&answer) }))
	return answer
}

func awaitEmpty(t *testing.T, s *store.Store) {
	for ask(t, s, `SELECT count(*) FROM river_job`) != "0" {
		time.Sleep(50 * time.Millisecond)
	}
}

func TestCommittedJobsRunOnceAndGo(t *testing.T) {
	onBoth(t, func(t *testing.T, s *store.Store) {
		q, stuck := queue(t, s), make(chan struct{})
		var runs [300]atomic.Int32
		var left sync.WaitGroup
		jobs.Handle(q, 1, func(context.Context, refit) error { <-stuck; return nil })
		jobs.Handle(q, 4, func(_ context.Context, p part) error { runs[p.N].Add(1); left.Done(); return nil })
		args := []river.JobArgs{refit{}}
		for n := 1; n < len(runs); n++ {
			args = append(args, part{n})
		}
		left.Add(len(runs))
		undone := errors.New("undone")
		if err := s.Write(t.Context(), func(tx *sql.Tx) error { return errors.Join(q.Add(t.Context(), tx, 0, part{1}), undone) }); !errors.Is(err, undone) {
			t.Fatal(err)
		}
		add(t, s, q, 0, args...)
		ctx, cancel := context.WithCancel(t.Context())
		check(t, errors.Join(q.Start(ctx), q.Start(ctx)))
		cancel()
		added := time.Now()
		add(t, s, q, time.Second, part{0})
		if left.Wait(); time.Since(added) < 990*time.Millisecond {
			t.Error("a job did not wait for its time")
		}
		close(stuck)
		awaitEmpty(t, s)
		for n := range runs {
			if runs[n].Load() != 1 {
				t.Errorf("part %d ran %d times", n, runs[n].Load())
			}
		}
	})
}

func TestTheMostJobsAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, s *store.Store) {
		q, args := queue(t, s), make([]river.JobArgs, jobs.MaxAdded+1)
		for n := range args {
			args[n] = part{n}
		}
		if add(t, s, q, 0, args[1:]...); ask(t, s, `SELECT count(*) FROM river_job`) != "10000" || q.Add(t.Context(), nil, 0, args...) == nil {
			t.Error("the limit is not 10,000")
		}
	})
}

func TestFailuresAreRetriedAndNotQuoted(t *testing.T) {
	onBoth(t, func(t *testing.T, s *store.Store) {
		var log bytes.Buffer
		q, third := jobs.New(s, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))), make(chan struct{})
		var runs atomic.Int32
		jobs.Handle(q, 1, func(ctx context.Context, _ refit) error {
			switch runs.Add(1) {
			case 1:
				return fault.Refused.Errorf("Ada Smith")
			case 2:
				panic("Ada Smith")
			}
			close(third)
			<-ctx.Done()
			return errors.New("Ada Smith")
		})
		check(t, q.Start(t.Context()))
		add(t, s, q, 0, refit{})
		<-third
		q.Close()
		if row := ask(t, s, `SELECT concat(state, errors) FROM river_job`); row != "available" {
			t.Errorf("the job is %s", row)
		}
		if text := log.String(); strings.Contains(text, "Smith") || !strings.Contains(text, "fault=refused pause=250ms") || !strings.Contains(text, "fault=panic pause=500ms") {
			t.Error(text)
		}
		if fault.KindOf(q.Start(t.Context())) != fault.Unavailable {
			t.Error("it started after Close")
		}
	})
}

func TestAKilledProcessLosesItsJobs(t *testing.T) {
	onBoth(t, func(t *testing.T, s *store.Store) {
		q := queue(t, s)
		var runs [3]atomic.Int32
		freed := make(chan struct{})
		jobs.Handle(q, 3, func(_ context.Context, p part) error {
			if runs[p.N].Add(1); p.N == 0 {
				close(freed)
			}
			<-freed
			return nil
		})
		add(t, s, q, 0, part{0}, part{1}, part{2})
		// Part 0 is left running. Part 1 runs here until that lease has run out, and must keep its own.
		check(t, s.Write(t.Context(), func(tx *sql.Tx) error {
			_, err := tx.Exec(`UPDATE river_job SET state = 'running', attempted_at = CURRENT_TIMESTAMP WHERE id = 1;
				UPDATE river_job SET state = 'scheduled' WHERE id = 3`)
			return err
		}))
		check(t, q.Start(t.Context()))
		awaitEmpty(t, s)
		for n := range runs {
			if runs[n].Load() != 1 {
				t.Errorf("part %d ran %d times", n, runs[n].Load())
			}
		}
	})
}

func TestReplicasRideOutARestart(t *testing.T) {
	t.Parallel()
	server := storetest.Postgres(t)
	address, begun, restarted := server.URL(), make(chan int, 100), make(chan struct{})
	var s *store.Store
	var q *jobs.Queue
	for replica := range 2 {
		s = storetest.Open(t, address)
		q = queue(t, s)
		jobs.Handle(q, 1, func(context.Context, part) error { begun <- replica; <-restarted; return nil })
		check(t, q.Start(t.Context()))
	}
	add(t, s, q, 0, part{0}, part{1}, part{2}, part{3})
	if first, second := <-begun, <-begun; first == second {
		t.Error("one replica ran two jobs at once")
	}
	server.Stop()
	close(restarted)
	server.Start()
	if awaitEmpty(t, s); len(begun) < 2 {
		t.Errorf("%d jobs ran after the restart", len(begun))
	}
}

// BenchmarkAdd is the time from a write to its job's start.
func BenchmarkAdd(b *testing.B) {
	s, begun := storetest.Open(b, ""), make(chan struct{})
	q := queue(b, s)
	jobs.Handle(q, 1, func(context.Context, refit) error { begun <- struct{}{}; return nil })
	check(b, q.Start(b.Context()))
	for b.Loop() {
		add(b, s, q, 0, refit{})
		<-begun
	}
}
