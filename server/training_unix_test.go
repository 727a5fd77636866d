//go:build unix

package server_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/api"
)

// fortyRows has one feature, which is 7777 in a row that no message may quote.
func fortyRows(add func(*accrualv1.Charts) error) error {
	charts, values := &accrualv1.Charts{}, []float64{7777}
	var ids []string
	for i := range 40 {
		ids, values = append(ids, fmt.Sprint("r", i)), append(values, float64(i%7))
		charts.Labels = append(charts.Labels, &accrualv1.Label{Id: ids[i], Value: float64(i % 2)})
	}
	charts.Table, _ = client.NewTable([]string{"a"}, values[:40])
	charts.Table.Ids = ids
	return add(charts)
}

func TestABadLearnerFailsItsJobAlone(t *testing.T) {
	s := serve(t, screen)
	for _, c := range []struct {
		stage string
		code  codes.Code
		want  string
	}{
		{"params: {do: crash}", codes.Internal, "plugin fake ended while it was training (exit status 2)"},
		{"params: {do: overflow}", codes.Internal, "gave a score of +Inf in stage s"},
		{"params: {do: drift}", codes.Internal, "does not score as it trains"},
		{"params: {\n      done: 1}", codes.InvalidArgument, "recipe:4: stage s: done: there is no such parameter"},
		{"file: /etc/passwd", codes.InvalidArgument, "must lie in the recipe's folder"},
		{"file: screen/w.json", codes.InvalidArgument, "screen/w.json: file does not exist"},
	} {
		_, _, err := s.Train(t.Context(), fakeRecipe(c.stage), fortyRows, nil)
		if wantStatus(t, err, c.code, c.want); err != nil && strings.Contains(err.Error(), "7777") {
			t.Errorf("the error quotes a row: %v", err)
		}
	}
	shareable := fakeRecipe("inputs: [a]")
	shareable.Shareable = true
	_, _, err := s.Train(t.Context(), shareable, fortyRows, nil)
	wantStatus(t, err, codes.FailedPrecondition, "stage s cannot be made shareable")

	var steps []string
	result, model, err := s.Train(t.Context(), fakeRecipe("inputs: [a]"), fortyRows, func(p *accrualv1.Progress) { steps = append(steps, fmt.Sprint(p.GetStep(), " ", p.GetDone())) })
	must(t, err)
	if steps[0] != "reading 0" || steps[len(steps)-1] != "checking the model 1" {
		t.Errorf("the progress was %q", steps)
	}
	must(t, os.WriteFile(filepath.Join(s.dir, "any-name.accrual"), model, 0o600))
	insist.Eventually(t, "the model is served", func() bool {
		m, _ := s.DescribeModel(t.Context(), "m")
		return m.GetDigest() == result.GetAssessment().GetModel().GetDigest()
	})
}

func TestCancellingEndsAJobsProcess(t *testing.T) {
	s := serve(t, screen)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	var pids []int
	for range api.MaxJobs {
		file := filepath.Join(t.TempDir(), "pid")
		go func() {
			_, _, err := s.Train(ctx, fakeRecipe(fmt.Sprintf("params: {do: hang, pid: %q}", file)), fortyRows, nil)
			ended <- err
		}()
		insist.Eventually(t, "the fit has begun", func() bool {
			text, _ := os.ReadFile(file)
			pid, err := strconv.Atoi(string(text))
			if err == nil {
				pids = append(pids, pid)
			}
			return err == nil
		})
	}
	_, _, err := s.Train(t.Context(), fakeRecipe("inputs: [a]"), fortyRows, nil)
	wantStatus(t, err, codes.ResourceExhausted, "training jobs are running")
	_, err = s.ScoreRow(t.Context(), "screen", row("age", 1.0, "ra_1y", 0.0, "mtx", 0.0), nil)
	must(t, err)

	cancel()
	for _, pid := range pids {
		wantStatus(t, <-ended, codes.Canceled, "")
		insist.Eventually(t, "the process is gone", func() bool { return syscall.Kill(pid, 0) != nil })
	}
	insist.Eventually(t, "another job runs", func() bool {
		_, _, err := s.Train(t.Context(), fakeRecipe("inputs: [a]"), fortyRows, nil)
		return err == nil
	})
}

func TestAJobOnRowsIsAuditedByTheirPatients(t *testing.T) {
	s := serve(t, screen)
	_, _, err := s.Train(t.Context(), fakeRecipe("inputs: [a]"), func(add func(*accrualv1.Charts) error) error {
		return fortyRows(func(charts *accrualv1.Charts) error {
			for _, l := range charts.GetLabels() {
				l.PatientId = "owner-of-" + l.GetId()
			}
			return add(charts)
		})
	}, nil)
	must(t, err)
	if e := s.trail(t, &accrualv1.QueryAuditRequest{PatientId: "owner-of-r7"}, 1)[0]; e.GetSubjects() != 40 {
		t.Errorf("got %v", e)
	}
}
