package study

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/riverqueue/river"
	"google.golang.org/grpc/codes"

	"github.com/accrual/accrual/internal/fault"
)

const (
	partPatients = 5000
	maxParts     = 10_000
	// readPatients is how many records are unpacked at once.
	readPatients = 1000
	// longestPause keeps a screening going while charts are read without a break.
	longestPause = 30 * time.Millisecond
)

var partWorkers = runtime.GOMAXPROCS(0)

// screening is one scoring of the whole cohort, in parts of equal ranges of lots.
type screening struct {
	// Token is random, so that no job of an earlier state can take it for its own.
	Token   int64   `json:"token"`
	Version version `json:"version"`
	// Loads is the study's when it began.
	Loads int `json:"loads"`
	Parts int `json:"parts"`
	Done  int `json:"done"`
	// Turns is the study's when the last part was done.
	Turns int64 `json:"turns"`
}

func newToken() int64 { return 1 + rand.Int64N(1<<52) }

func (sc *screening) width() int64         { return math.MaxInt64 / int64(sc.Parts) }
func (sc *screening) partOf(lot int64) int { return min(int(lot/sc.width()), sc.Parts-1) }

// lots returns the first and the last lot of a part.
func (sc *screening) lots(part int) (first, last int64) {
	if first = int64(part) * sc.width(); part == sc.Parts-1 {
		return first, math.MaxInt64
	}
	return first, first + sc.width() - 1
}

// screeningDue holds without a model too, since the charts are listed from the ranking.
func (st *state) screeningDue() bool {
	return st.Loads != st.Ranked.Loads || st.Loads > 0 && st.Chosen.Digest != st.Ranked.Version.Digest
}

// screenIfDue lets a screening under way finish first, or steady labelling could keep any from finishing.
func (st *study) screenIfDue() error {
	if st.Screening != nil || !st.LoadEnds.IsZero() || !st.screeningDue() {
		return nil
	}
	st.ScreeningProblem = ""
	st.Screening = &screening{Token: newToken(), Version: st.Chosen, Loads: st.Loads, Parts: min(1+st.Patients/partPatients, maxParts)}
	return st.queueScreening()
}

// queueScreening adds the jobs that are left of it.
func (st *study) queueScreening() error {
	sc := st.Screening
	if sc.Done == sc.Parts {
		return st.queue.Add(st.ctx, st.tx, 0, rankJob{st.id, sc.Token})
	}
	done, err := column[int](st.txn, `SELECT part FROM study_scores WHERE study = $1 AND screening = $2 ORDER BY part`, sc.Token)
	var parts []river.JobArgs
	for part := range sc.Parts {
		if len(done) > 0 && done[0] == part {
			done = done[1:]
		} else {
			parts = append(parts, partJob{st.id, sc.Token, part})
		}
	}
	return cmp.Or(err, st.queue.Add(st.ctx, st.tx, 0, parts...))
}

// partJob scores one part of a screening.
type partJob struct {
	Study string `json:"study"`
	Token int64  `json:"token"`
	Part  int    `json:"part"`
}

func (partJob) Kind() string { return "screening_part" }

// scorePart records a part's results and counts it as done in one transaction, and only
// if no other attempt has.
func (s *Service) scorePart(ctx context.Context, job partJob) error {
	results, problem, err := s.partResults(ctx, job)
	if err != nil {
		return s.retry(ctx, job.Study, err, during(job.Token, func(st *study) error {
			st.ScreeningWait = waiting(err)
			return nil
		}))
	}
	return unlessGone(s.changeByID(ctx, job.Study, during(job.Token, func(st *study) error {
		n, err := st.insert(`study_scores (study, screening, part, results)`, `ON CONFLICT DO NOTHING`, [][]any{{job.Token, job.Part, encode(results)}})
		if err != nil || n == 0 {
			return err
		}
		st.ScreeningProblem, st.ScreeningWait = cmp.Or(st.ScreeningProblem, problem), ""
		if st.Screening.Done++; st.Screening.Done < st.Screening.Parts {
			return nil
		}
		st.Screening.Turns = st.Turns
		return st.queueScreening()
	})))
}

// partResults also says why some patients have no score, if trying again would not help.
func (s *Service) partResults(ctx context.Context, job partJob) (results []result, problem string, err error) {
	var d *definition
	var model *shelved
	err = s.readByID(ctx, job.Study, during(job.Token, func(st *study) error {
		done, err := column[int](st.txn, `SELECT part FROM study_scores WHERE study = $1 AND screening = $2 AND part = $3`, job.Token, job.Part)
		if err != nil || done != nil {
			return cmp.Or(err, errSuperseded)
		}
		if d, err = s.define(st); err == nil {
			model, err = s.shelf.take(st, st.Screening.Version.Digest)
		}
		return err
	}))
	if err != nil {
		return nil, "", err
	}
	s.shelf.keepOnly(d.id, d.Start.Digest, d.Chosen.Digest, d.Screening.Version.Digest)
	for from, last := d.Screening.lots(job.Part); ; {
		s.giveWay()
		var stored []record
		err := s.readByID(ctx, job.Study, during(job.Token, func(st *study) (err error) {
			stored, err = st.records(model != nil, `NOT c.excluded AND c.lot BETWEEN $2 AND $3 ORDER BY c.lot LIMIT $4`, from, last, readPatients)
			return err
		}))
		if err != nil {
			return nil, "", err
		}
		s.giveWay()
		more, why, err := s.score(ctx, d, model, stored)
		if results, problem = append(results, more...), cmp.Or(problem, why); err != nil || len(stored) < readPatients || stored[len(stored)-1].lot == last {
			return results, problem, err
		}
		from = stored[len(stored)-1].lot + 1
	}
}

// giveWay pauses a screening while a chart is being read. Its reasons take two calls of a
// plugin for each stage, and with every core busy each answer would wait out a time slice.
func (s *Service) giveWay() {
	for end := time.Now().Add(longestPause); s.reading.Load() > 0 && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
}

// score gives each record a result, with no score if model is nil or cannot give one.
// Its error is one that may pass.
func (s *Service) score(ctx context.Context, d *definition, model *shelved, stored []record) (results []result, problem string, err error) {
	results = make([]result, len(stored))
	for i, r := range stored {
		results[i] = result{r.lot, math.NaN(), true}
	}
	if model == nil || len(stored) == 0 {
		return results, "", nil
	}
	const unscored = "some patients have no score, and so are never ruled out: "
	scored, err := s.predict(ctx, d, model, stored, false)
	if kind := fault.KindOf(err); kind == fault.Invalid || kind == fault.Refused {
		return results, unscored + brief(err), nil
	}
	for i, p := range scored {
		switch failure := p.Prediction.GetError(); codes.Code(failure.GetCode()) {
		case codes.OK:
		case codes.InvalidArgument, codes.FailedPrecondition, codes.Internal:
			problem = cmp.Or(problem, unscored+brief(errors.New(failure.GetMessage())))
		default:
			return nil, "", fault.Unavailable.Errorf("%s", failure.GetMessage())
		}
		results[i] = resultOf(stored[i].lot, p)
	}
	return results, problem, err
}
