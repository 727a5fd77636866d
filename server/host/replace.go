package host

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/numeric"
)

// retryRejected is how often a rejected file is tried again, since what it lacked
// may have been installed.
const retryRejected = 30 * time.Second

var errReplaced = errors.New("its file was replaced")

// successor is a process of a plugin's new file, ready to take over.
type successor struct {
	process *process
	program program
	models  []*model
}

// start returns the supervisor's next process. While the folder holds a file that
// has not proved itself, that is a process of the last one that did.
func (s *supervisor) start() (*process, error) {
	s.mu.Lock()
	next, good := s.successor, s.good
	s.mu.Unlock()
	if next != nil {
		return next.process, nil
	}
	found, err := s.host.find(s.ctx, s.name)
	switch {
	case good.saved != nil && !errors.Is(err, errAbsent) && (err != nil || !found.same(good)):
		return s.host.startProcess(s.ctx, good)
	case err != nil:
		return nil, err
	case good.saved != nil || found.builtin != nil:
		return s.host.startProcess(s.ctx, found)
	}
	p, kept, err := s.startAndSave(found)
	if err == nil {
		s.mu.Lock()
		s.good = kept
		s.mu.Unlock()
	}
	return p, err
}

// startAndSave also returns the program with a copy of its file.
func (s *supervisor) startAndSave(found program) (*process, program, error) {
	p, err := s.host.startProcess(s.ctx, found)
	if err != nil {
		return nil, found, err
	}
	file, err := os.Open(found.path)
	if err == nil {
		found.saved, err = s.host.newSpool(file)
		_ = file.Close()
	}
	if now, _ := s.host.locate(s.name); err == nil && !now.same(found) {
		_, err = found.saved.Close(), errors.New("its file changed while it started")
	}
	if err != nil {
		p.stop(0)
		return nil, found, err
	}
	return p, found, nil
}

// follow tries each new file of a dropped-in plugin beside the running process,
// until the supervisor retires.
func (s *supervisor) follow() {
	var rejected program
	var rejectedAt time.Time
	for {
		select {
		case <-time.After(settleTime):
		case <-s.ctx.Done():
			return
		}
		s.mu.Lock()
		good, pending := s.good, s.successor != nil
		s.mu.Unlock()
		found, err := s.host.locate(s.name)
		if errors.Is(err, errAbsent) || found.same(good) {
			s.reject("")
		}
		if good.saved == nil || pending || errors.Is(err, errAbsent) || found.same(good) || found.same(rejected) && time.Since(rejectedAt) < retryRejected {
			continue
		}
		if found, err = s.host.find(s.ctx, s.name); err == nil {
			if err = s.audition(found); err != nil {
				rejected, rejectedAt = found, time.Now()
			}
		}
		if err == nil {
			s.reject("")
		} else if s.ctx.Err() == nil && s.reject(err.Error()) {
			s.host.config.Log.Warn("a plugin's new file is not taken up", "plugin", s.name, "cause", err)
		}
	}
}

// reject notes why the folder's file is not taken up, and reports whether that is news.
func (s *supervisor) reject(cause string) (news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	news, s.rejection = s.rejection != cause, cause
	return news
}

// audition makes a program the successor if it can do all that the running one does.
func (s *supervisor) audition(found program) error {
	p, kept, err := s.startAndSave(found)
	if err != nil {
		return fmt.Errorf("it does not start: %w", err)
	}
	next := &successor{process: p, program: kept}
	s.mu.Lock()
	for m := range s.models {
		if m.loaded || m.proven && m.failure == nil {
			next.models = append(next.models, m)
		}
	}
	s.mu.Unlock()
	l := &lane{supervisor: s, process: p, stream: p.streams[0]}
	for _, m := range next.models {
		limit := SlowFactor * s.host.config.CallTimeout
		timer := time.AfterFunc(limit, func() { p.fail(hungError{limit: limit}) })
		err := l.rehearse(m)
		timer.Stop()
		s.mu.Lock()
		_, wanted := s.models[m]
		s.mu.Unlock()
		if err != nil && (wanted || errors.As(err, &brokenError{})) {
			if errors.As(err, &brokenError{}) {
				p.fail(err)
				err = s.bury(p)
			}
			p.stop(0)
			_ = kept.saved.Close()
			return fmt.Errorf("it fails on a model that is being served: %w", err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.successor = next
	return nil
}

// rehearse loads a model, replays its pins, and scores a row of zeros. The lane may
// refuse that row, or give it no number, only if the running process does too.
func (l *lane) rehearse(m *model) error {
	if err := l.load(m); err != nil {
		return err
	}
	if err := l.replay(m); err != nil {
		return err
	}
	row := numeric.Matrix{Rows: 1, Cols: len(m.info.GetColumns())}
	if m.info.GetPrecision() == pluginv1.Precision_PRECISION_FLOAT32 {
		row.Float32 = make([]float32, row.Cols)
	} else {
		row.Float64 = make([]float64, row.Cols)
	}
	got, err := l.score(m, &pluginv1.Matrix{Rows: 1, Columns: uint32(row.Cols), Precision: m.info.GetPrecision(), Values: row.Bytes()}, nil)
	if err == nil && slices.ContainsFunc(got.values, math.IsNaN) {
		err = fault.Refused.Errorf("it gave NaN")
	}
	if err == nil || fault.KindOf(err) != fault.Refused {
		return err
	}
	ctx, cancel := context.WithTimeout(l.process.ctx, l.supervisor.host.config.CallTimeout)
	defer cancel()
	if old, oldErr := m.Score(ctx, row, nil); oldErr != nil || slices.ContainsFunc(old.Outputs, math.IsNaN) {
		return nil
	}
	return err
}

// handOver ends the current process for its successor, once no call is in it.
func (s *supervisor) handOver() {
	if s.draining && s.busy == 0 {
		s.process.fail(errReplaced)
	}
}

// succeed takes over what the successor has loaded, if p is its process.
func (s *supervisor) succeed(p *process) {
	next := s.successor
	if s.draining = false; next == nil || next.process != p {
		return
	}
	_ = s.good.saved.Close()
	s.successor, s.good = nil, next.program
	for m := range s.models {
		m.failure = nil // The new file may load what the old one did not.
	}
	for _, m := range next.models {
		if _, wanted := s.models[m]; wanted {
			m.loaded = true
		} else {
			s.unload(p, m)
		}
	}
	s.host.config.Log.Info("a plugin's new file is taken up", "plugin", s.name)
}

// discard lets go of what a retired supervisor holds.
func (s *supervisor) discard() {
	s.mu.Lock()
	next, good := s.successor, s.good
	s.successor = nil
	s.mu.Unlock()
	if next != nil {
		next.process.stop(0)
		_ = next.program.saved.Close()
	}
	if good.saved != nil {
		_ = good.saved.Close()
	}
}
