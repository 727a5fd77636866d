package server_test

import (
	"errors"
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

type send = func(*accrualv1.ScoreStreamRequest) error

func (s running) stream(t *testing.T, model string, requests ...*accrualv1.ScoreStreamRequest) (all []*accrualv1.Prediction, err error) {
	stream, err := s.OpenStream(t.Context(), model)
	if err != nil {
		return nil, err
	}
	err = stream.Run(func(send send) error {
		for _, req := range requests {
			if err := send(req); err != nil {
				return err
			}
		}
		return nil
	}, func(predictions []*accrualv1.Prediction) error {
		all = append(all, predictions...)
		return nil
	})
	return all, err
}

func TestStreamKeepsOrderAndIsolatesBadSubjects(t *testing.T) {
	s := serve(t, files{"m.json": fakeplugin.Named("x")})
	var requests []*accrualv1.ScoreStreamRequest
	var want []string
	for i := range 60 {
		req := &accrualv1.ScoreStreamRequest{}
		for range []int{900, 1, 0, 40}[i%4] {
			req.Rows, want = append(req.Rows, row("x", float64(len(want)))), append(want, fmt.Sprint(len(want)))
		}
		req.Rows, want = append(req.Rows, row()), append(want, "InvalidArgument…")
		requests = append(requests, req)
	}
	predictions, err := s.stream(t, "m", requests...)
	wantLines(t, predictions, err, want...)
}

func TestStreamKeepsItsModelThroughASwap(t *testing.T) {
	s := serve(t, files{"m.json": fakeplugin.Named("x", "y")})
	stream, err := s.OpenStream(t.Context(), "m")
	must(t, err)
	files{"m.json": fakeplugin.Named("y", "x")}.write(t, s.dir)
	probe := row("x", 1.0, "y", 2.0)
	insist.Eventually(t, "the new model serves", func() bool {
		p, err := s.ScoreRow(t.Context(), "m", probe, nil)
		must(t, err)
		return p.GetScore() == 12
	})
	var got []*accrualv1.Prediction
	err = stream.Run(
		func(send send) error { return send(&accrualv1.ScoreStreamRequest{Rows: []*accrualv1.Row{probe}}) },
		func(predictions []*accrualv1.Prediction) error { got = predictions; return nil })
	wantLines(t, got, err, "21")
}

func TestStreamThatLacksAKindOfData(t *testing.T) {
	s := serve(t, screen)
	diagnosed := []*accrualv1.Patient{patient("a", 30, "icd10 I10 2025-01-01"), patient("b", 30, "icd10 I10 2025-01-01")}
	first := &accrualv1.ScoreStreamRequest{Options: asOf, Patients: diagnosed}
	undetermined := []string{"a 30 UNDETERMINED no_medications", "b 30 UNDETERMINED no_medications"}

	predictions, err := s.stream(t, "screen", first)
	wantStatus(t, err, codes.FailedPrecondition, "medications")
	wantLines(t, predictions, nil, undetermined...)

	predictions, err = s.stream(t, "screen", first, &accrualv1.ScoreStreamRequest{Patients: []*accrualv1.Patient{patient("c", 30, "rxnorm 1191 2025-01-01")}})
	wantLines(t, predictions, err, append(undetermined, "c 30 NEGATIVE")...)

	predictions, err = s.stream(t, "screen", &accrualv1.ScoreStreamRequest{Options: &accrualv1.ScoreOptions{NoOtherSystems: true}, Patients: diagnosed})
	wantStatus(t, err, codes.FailedPrecondition, "medications")
	wantLines(t, predictions, nil)
}

func TestStreamErrors(t *testing.T) {
	s := serve(t, screen)
	_, err := s.stream(t, "absent")
	wantStatus(t, err, codes.NotFound, "absent")
	for _, second := range []*accrualv1.ScoreStreamRequest{{Model: "other"}, {Options: &accrualv1.ScoreOptions{Explain: true}}} {
		_, err = s.stream(t, "screen", &accrualv1.ScoreStreamRequest{Options: asOf}, second)
		wantStatus(t, err, codes.InvalidArgument, "a stream keeps")
	}

	// Whichever side of Run fails, its own error comes back.
	own := errors.New("the disk is full")
	endless := func(send send) (err error) {
		for err == nil {
			err = send(&accrualv1.ScoreStreamRequest{})
		}
		return err
	}
	for _, produce := range []func(send) error{endless, func(send) error { return own }} {
		stream, err := s.OpenStream(t.Context(), "screen")
		must(t, err)
		if err := stream.Run(produce, func([]*accrualv1.Prediction) error { return own }); !errors.Is(err, own) {
			t.Errorf("got %v", err)
		}
	}
}
