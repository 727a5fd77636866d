package study

import (
	"context"
	"log/slog"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/auth"
	"github.com/accrual/accrual/server/store"
)

// still is a service that works no jobs, and so stays in each state for a test to see.
type still struct {
	*Service
	t   *testing.T
	ctx context.Context
}

var must = insist.NoError

func failure[T any](_ T, err error) error { return err }

// newStill has studies of the patients 0, 1 and 2, of whom 0 is eligible.
func newStill(t *testing.T, names ...string) still {
	ctx := context.WithValue(t.Context(), auth.PrincipalKey{}, &auth.Principal{Name: "token:t", Roles: auth.Admin})
	db, err := store.Open(ctx, filepath.Join(t.TempDir(), "data"))
	must(t, err)
	s, err := Open(ctx, Config{Store: db}, slog.New(slog.DiscardHandler))
	must(t, err)
	t.Cleanup(func() { s.Close(); must(t, db.Close()) })
	for _, name := range names {
		must(t, failure(s.CreateStudy(ctx, &accrualv1.CreateStudyRequest{Name: name})))
		load := &accrualv1.LoadPatientsRequest{Study: name}
		for i := range 3 {
			load.Patients = append(load.Patients, &accrualv1.Patient{Id: strconv.Itoa(i), Age: new(50.0), Sex: "male"})
		}
		must(t, failure(s.LoadPatients(ctx, load)))
		must(t, failure(s.RecordLabels(ctx, &accrualv1.RecordLabelsRequest{Study: name, Labels: []*accrualv1.NewLabel{{PatientId: "0", Verdict: eligible}}})))
	}
	return still{s, t, ctx}
}

// set changes a study, and returns it.
func (s still) set(name string, do func(*study)) (changed *study) {
	must(s.t, s.change(s.ctx, name, coordinator, func(st *study) error { changed = st; do(st); return nil }))
	return changed
}

func (s still) screen(name string) {
	st := s.set(name, func(*study) {})
	must(s.t, s.scorePart(s.ctx, partJob{st.id, st.Screening.Token, 0}))
	must(s.t, s.rank(s.ctx, rankJob{st.id, st.Screening.Token}))
}

// This is all that another replica sees of a restore, or any replica after a crash.
func TestARestoreCommitsNothingStale(t *testing.T) {
	s, dir := newStill(t, "kept", "erased", "untouched"), t.TempDir()
	db := s.config.Store
	before := s.set("untouched", func(st *study) { st.Urgent++ })
	must(t, db.Snapshot(s.ctx, filepath.Join(dir, "snapshot")))
	must(t, failure(s.ErasePatients(s.ctx, &accrualv1.ErasePatientsRequest{Study: "kept", PatientIds: []string{"0"}})))
	must(t, failure(s.EraseStudy(s.ctx, &accrualv1.EraseStudyRequest{Study: "erased"})))
	backup, err := store.Load(s.ctx, filepath.Join(dir, "snapshot"), filepath.Join(dir, "loaded"))
	must(t, err)
	defer backup.Close()
	must(t, failure(db.Replace(s.ctx, backup, time.Now(), s.Restoring)))

	for _, name := range []string{"kept", "erased"} {
		if _, err := s.GetChart(s.ctx, &accrualv1.GetChartRequest{Study: name, PatientId: "0"}); status.Code(err) != codes.NotFound {
			t.Errorf("%s: %v", name, err)
		}
	}
	if after := s.set("untouched", func(*study) {}); after.Refit == 0 || after.Refit == before.Refit || after.Screening.Token == before.Screening.Token {
		t.Error("a job from before the restore could finish, or none will")
	}
	if unpurged, err := s.ids(s.ctx, `SELECT study FROM erasures WHERE study <> $1 AND NOT purged`); len(unpurged) != 2 {
		t.Error("a restart would not purge what came back:", unpurged, err)
	}
}

func TestCandidatesWaitForTheCutoffThatAnErasureTook(t *testing.T) {
	s := newStill(t, "ra")
	s.screen("ra")
	s.set("ra", func(st *study) { st.Ranked.Version.Cutoff = &accrualv1.Cutoff{Score: 0.5} })
	must(t, failure(s.ErasePatients(s.ctx, &accrualv1.ErasePatientsRequest{Study: "ra", PatientIds: []string{"0"}})))
	export := func() error { return failure(s.ExportCharts(s.ctx, &accrualv1.ExportChartsRequest{Study: "ra"})) }
	if err := export(); !strings.Contains(status.Convert(err).Message(), "withdrawn") {
		t.Errorf("before the refit: %v", err)
	}
	st := s.set("ra", func(*study) {})
	must(t, s.refit(s.ctx, refitJob{st.id, st.Refit}))
	must(t, export())
}

func TestResultsGoWithTheirPatientsAndScreenings(t *testing.T) {
	s := newStill(t, "ra")
	size := func() (n int) {
		s.set("ra", func(st *study) {
			for table := range resultTables {
				results, err := st.results(`SELECT results FROM ` + table + ` WHERE study = $1`)
				must(t, err)
				n += len(results)
			}
		})
		return n
	}
	s.set("ra", func(st *study) {
		for page := range 2*pagesAtOnce + 1 {
			must(t, failure(st.insert(`study_ranks (study, screening, page, results)`, ``, [][]any{{-1, page, encode([]result{{}})}})))
		}
	})
	if s.screen("ra"); size() != 2*3 {
		t.Errorf("%d results are kept of three patients", size())
	}
	for i := range 3 {
		must(t, failure(s.ErasePatients(s.ctx, &accrualv1.ErasePatientsRequest{Study: "ra", PatientIds: []string{strconv.Itoa(i)}})))
		all, err := s.ListCharts(s.ctx, &accrualv1.ListChartsRequest{Study: "ra", Set: accrualv1.ChartSet_CHART_SET_ALL})
		if must(t, err); size() != 2*(2-i) || len(all.GetCharts()) != 2-i {
			t.Errorf("after %d erasures: %d results, and %v", i+1, size(), all)
		}
	}
}
