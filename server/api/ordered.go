package api

import (
	"context"
	"runtime"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

// predictInOrder scores the chunks that produce submits, a few at a time, and
// emits their predictions in the order of submission. An error of produce comes
// after everything that it had submitted. When scoring or emit fails, produce
// is cancelled but not waited for: it may be blocked in a read that only the
// caller's return will end.
func predictInOrder(ctx context.Context, produce func(ctx context.Context, submit func(*chunk) error) error, emit func([]*accrualv1.Prediction) error) error {
	type outcome struct {
		predictions []*accrualv1.Prediction
		err         error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pending := make(chan chan outcome, min(runtime.GOMAXPROCS(0), 16))
	produced := make(chan error, 1)
	go func() {
		defer close(pending)
		produced <- produce(ctx, func(c *chunk) error {
			done := make(chan outcome, 1)
			select {
			case pending <- done:
			case <-ctx.Done():
				return ctx.Err()
			}
			go func() {
				predictions, err := c.predict(ctx)
				done <- outcome{predictions, err}
			}()
			return nil
		})
	}()
	for {
		select {
		case done, ok := <-pending:
			if !ok {
				return <-produced
			}
			result := <-done
			if result.err == nil {
				result.err = emit(result.predictions)
			}
			if result.err != nil {
				return result.err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
