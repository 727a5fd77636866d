package study

import (
	"cmp"
	"context"
	"fmt"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/server/api"
)

// A refit is due when the labels have grown by a tenth, within these bounds.
const fewestNewLabels, mostNewLabels = 10, 1000

func brief(err error) string   { return fmt.Sprintf("%.500s", err) }
func waiting(err error) string { return "waiting to try again: " + brief(err) }

// retry returns the failure of a job, once note has put it where a coordinator will see it.
func (s *Service) retry(ctx context.Context, id string, failure error, note func(*study) error) error {
	if failure = unlessGone(failure); failure != nil && ctx.Err() == nil {
		_ = s.changeByID(ctx, id, note) // The job is tried again in any case.
	}
	return failure
}

// Refit starts a refit now.
func (s *Service) Refit(ctx context.Context, req *accrualv1.RefitRequest) (_ *accrualv1.RefitResponse, err error) {
	defer api.SetStatus(&err)
	resp := &accrualv1.RefitResponse{}
	return resp, s.change(ctx, req.GetStudy(), coordinator, func(st *study) error {
		st.Urgent++
		resp.Study = st.summary()
		return nil
	})
}

func (st *state) refitDue() bool {
	allRead := st.Unlearned > 0 && st.Reviewed == st.Patients
	return st.Urgent > 0 || allRead || st.Unlearned >= min(max(fewestNewLabels, (st.Reviewed-st.Unlearned)/10), mostNewLabels)
}

func (st *study) refitIfDue() error {
	if st.Refit != 0 || !st.refitDue() {
		return nil
	}
	st.Refit = newToken()
	return st.queue.Add(st.ctx, st.tx, 0, refitJob{st.id, st.Refit})
}

// refitJob learns from a study's labels, certifies its cutoff and plans its stopping.
type refitJob struct {
	Study string `json:"study"`
	Token int64  `json:"token"`
}

func (refitJob) Kind() string { return "refit" }

func (s *Service) refit(ctx context.Context, job refitJob) error {
	var l *lesson
	err := s.readByID(ctx, job.Study, during(job.Token, func(st *study) (err error) {
		l, err = s.readLesson(st)
		return err
	}))
	if err != nil {
		return s.retry(ctx, job.Study, err, during(job.Token, func(st *study) error {
			st.RefitWait = waiting(err)
			return nil
		}))
	}
	learned, err := s.learn(ctx, l)
	if kind := fault.KindOf(err); kind == fault.Unavailable || kind == fault.Overloaded {
		// A learner that stays down must not keep the cutoff and the stopping from following the labels.
		return s.retry(ctx, job.Study, err, during(job.Token, func(st *study) error {
			st.RefitWait = waiting(err)
			return st.adopt(l, learned)
		}))
	} else if err != nil {
		learned.problem = brief(err)
	}
	return unlessGone(s.changeByID(ctx, job.Study, during(job.Token, func(st *study) error {
		st.Refit, st.Unlearned, st.Urgent, st.RefitProblem, st.RefitWait = 0, st.Unlearned-l.Unlearned, st.Urgent-l.Urgent, learned.problem, ""
		return st.adopt(l, learned)
	})))
}

// adopt plans the stopping, records a new version, and gives the best one its cutoff.
func (st *study) adopt(l *lesson, o outcome) (err error) {
	// A check begins at the present turn, so that every chart of its pool is still unseen.
	h := l.history
	if st.Turns != h.Turns || st.Loads != l.Loads {
		if h, _, err = st.history(); err != nil {
			return err
		}
	}
	st.Plan = st.Plan.Next(h, st.Settings.GetRecall(), st.Settings.GetRandomShare())
	if v := o.version; v != nil {
		st.Versions++
		v.Number = uint32(st.Versions)
		if err := st.putVersion(v); err != nil {
			return err
		}
	}
	if v := o.version; v.GetPromoted() {
		st.Chosen = version{Number: st.Versions, Digest: v.GetDigest()}
		if err := cmp.Or(st.putFile(v.GetDigest(), o.model), st.putFile(v.GetDigest()+heldOutFile, o.heldOut), st.dropUnusedFiles()); err != nil {
			return err
		}
	}
	if o.certified {
		if st.Chosen.Cutoff, st.Chosen.Joins = o.cutoff, 0; l.history.CaughtUp {
			st.Chosen.Joins = l.Joins
		}
	}
	for _, sc := range []*screening{st.Screening, &st.Ranked} {
		if sc != nil && sc.Version.Digest == st.Chosen.Digest {
			sc.Version = st.Chosen
		}
	}
	return nil
}
