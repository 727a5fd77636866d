package study

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"hash"
	"regexp"
	"sync"

	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/server/jobs"
)

// study is a study within a transaction. After it, only its fields may be used.
type study struct {
	txn
	state
	queue  *jobs.Queue
	name   string
	secret []byte
	mac    hash.Hash
	// distrusted names the key that signed its model, if an admin has distrusted it.
	distrusted string
}

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`) })

// errGone is for a job, whose study may be erased at any time.
var errGone = fault.NotFound.Errorf("the study has been erased")

func unlessGone(err error) error {
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

// errSuperseded ends a job whose work is done, or no longer wanted.
var errSuperseded = errors.Join(errGone, errors.New("the job was superseded"))

// during runs do only while the refit or the screening that has this token is under way.
func during(token int64, do func(*study) error) func(*study) error {
	return func(st *study) error {
		if st.Refit != token && (st.Screening == nil || st.Screening.Token != token) {
			return errSuperseded
		}
		return do(st)
	}
}

// open finds a study by its id or its name. With lock, other changes to it wait for tx.
func (s *Service) open(ctx context.Context, tx *sql.Tx, by, key string, lock bool) (*study, error) {
	query := `SELECT id, name, secret, state FROM studies WHERE ` + by + ` = $1`
	if lock {
		query = `UPDATE studies SET secret = secret WHERE ` + by + ` = $1 RETURNING id, name, secret, state`
	}
	st := &study{txn: txn{ctx: ctx, tx: tx}, queue: s.queue}
	var text []byte
	if err := tx.QueryRowContext(ctx, query, key).Scan(&st.id, &st.name, &st.secret, &text); errors.Is(err, sql.ErrNoRows) {
		return nil, errGone
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &st.state); err != nil {
		return nil, err
	}
	return st, st.checkSigner()
}

// save also begins whatever work the changes have made due.
func (st *study) save() error {
	if err := errors.Join(st.refitIfDue(), st.screenIfDue()); err != nil {
		return err
	}
	st.Withdrawn = st.Withdrawn && st.Ranked.Version.Cutoff == nil && (st.Urgent > 0 || st.Chosen.Cutoff != nil)
	text, err := json.Marshal(&st.state)
	if err != nil {
		return err
	}
	return st.do(`UPDATE studies SET state = $2 WHERE id = $1`, string(text))
}

func (s *Service) with(ctx context.Context, by, key string, write bool, do func(*study) error) error {
	transact := s.config.Store.Read
	if write {
		transact = s.config.Store.Write
	}
	return transact(ctx, func(tx *sql.Tx) error {
		st, err := s.open(ctx, tx, by, key, write)
		if err == nil {
			err = do(st)
		}
		if err == nil && write {
			err = st.save()
		}
		return err
	})
}

func (s *Service) readByID(ctx context.Context, id string, do func(*study) error) error {
	return s.with(ctx, "id", id, false, do)
}

func (s *Service) changeByID(ctx context.Context, id string, do func(*study) error) error {
	return s.with(ctx, "id", id, true, do)
}

// requeue adds the jobs that the state says are under way.
func (st *study) requeue() (err error) {
	if st.Refit != 0 {
		err = st.queue.Add(st.ctx, st.tx, 0, refitJob{st.id, st.Refit})
	}
	if err == nil && st.Screening != nil {
		err = st.queueScreening()
	}
	if err == nil && !st.LoadEnds.IsZero() {
		err = st.queueLoadEnd()
	}
	return err
}

// target stands for the study in the audit trail, which outlives its name.
func (st *study) target() string { return "study " + st.id }
