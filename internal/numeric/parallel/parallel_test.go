package parallel_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/accrual/accrual/internal/numeric/parallel"
)

func TestEachTaskRunsOnce(t *testing.T) {
	for _, workers := range []int{0, 1, 3, 100} {
		for _, n := range []int{0, 1, 50} {
			runs := make([]int, n)
			if parallel.Among(workers, n, func(i int) { runs[i]++ }); !slices.Equal(runs, slices.Repeat([]int{1}, n)) {
				t.Errorf("%d workers: %v", workers, runs)
			}
		}
	}
}

func TestEveryGoroutinesPanicIsTheCallers(t *testing.T) {
	// Each task waits for the other, so that one of them is not on the caller's goroutine.
	for failing := range 2 {
		var begun sync.WaitGroup
		begun.Add(2)
		func() {
			defer func() {
				if cause := fmt.Sprint(recover()); !strings.HasPrefix(cause, "out of order") {
					t.Errorf("task %d: recovered %s", failing, cause)
				}
			}()
			parallel.Among(2, 2, func(i int) {
				begun.Done()
				if begun.Wait(); i == failing {
					panic("out of order")
				}
			})
		}()
	}
}

func TestTheFirstErrorStopsTheRest(t *testing.T) {
	failure := errors.New("task 2 failed")
	var started atomic.Int64
	err := parallel.Try(t.Context(), 3, 100, func(ctx context.Context, i int) error {
		if started.Add(1); i == 2 {
			return failure
		}
		<-ctx.Done()
		return ctx.Err()
	})
	if !errors.Is(err, failure) || started.Load() > 3 {
		t.Errorf("%d tasks started: %v", started.Load(), err)
	}
}

func TestAnEndedContextStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{
		parallel.Until(ctx, 5, func(int) { t.Error("Until ran a task") }),
		parallel.Try(ctx, 2, 5, func(context.Context, int) error { return errors.New("Try ran a task") }),
	} {
		if !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}
