package client

import (
	"context"
	"errors"
	"io"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

// Stream scores any number of subjects with one model, which stays the same
// whatever is swapped in meanwhile.
type Stream struct {
	// Model is what scores the stream.
	Model *accrualv1.Model

	stream accrualv1.ScoringService_ScoreStreamClient
	cancel context.CancelFunc
}

// OpenStream fixes the model. The caller must call Run or Close.
func (c *Client) OpenStream(ctx context.Context, model string) (*Stream, error) {
	ctx, cancel := context.WithCancel(ctx)
	stream, err := c.scoring.ScoreStream(ctx)
	var first *accrualv1.ScoreStreamResponse
	if err == nil {
		_ = stream.Send(&accrualv1.ScoreStreamRequest{Model: model}) // Recv tells why it failed.
		first, err = stream.Recv()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return &Stream{Model: first.GetModel(), stream: stream, cancel: cancel}, nil
}

// Close abandons the stream.
func (s *Stream) Close() { s.cancel() }

// Run calls produce, which sends requests, while another goroutine calls
// receive with the predictions of each in turn. It returns when both are done,
// and closes the stream. produce must return when send fails.
//
// An error after some predictions can mean that they are unsound: the server
// finds only at the end that a stream lacked a kind of data.
func (s *Stream) Run(produce func(send func(*accrualv1.ScoreStreamRequest) error) error, receive func([]*accrualv1.Prediction) error) error {
	defer s.cancel()
	received := make(chan error, 1)
	go func() {
		defer s.cancel()
		for {
			resp, err := s.stream.Recv()
			if errors.Is(err, io.EOF) {
				received <- nil
				return
			}
			if err == nil {
				err = receive(resp.GetPredictions())
			}
			if err != nil {
				received <- err
				return
			}
		}
	}()
	sendFailed := false
	err := produce(func(req *accrualv1.ScoreStreamRequest) error {
		err := s.stream.Send(req)
		sendFailed = sendFailed || err != nil
		return err
	})
	_ = s.stream.CloseSend() // It never fails.
	if ending := <-received; ending != nil && (err == nil || sendFailed) {
		return ending
	}
	return err
}
