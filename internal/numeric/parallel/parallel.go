// Package parallel runs numbered tasks on several cores. A task's result must not
// depend on which core takes it, or the same seed would give another model.
package parallel

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls do for 0 to n-1 on every core.
func For(n int, do func(i int)) { Among(runtime.GOMAXPROCS(0), n, do) }

// Among is [For] on at most so many goroutines, of which the caller's is one. A panic in any
// is raised in the caller's, where a server recovers from it and keeps its text out of the log.
func Among(workers, n int, do func(i int)) {
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)); i <= n; i = int(taken.Add(1)) {
			do(i - 1)
		}
	}
	var others sync.WaitGroup
	var failure atomic.Pointer[string]
	for range min(workers, n) - 1 {
		others.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failure.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			work()
		})
	}
	work()
	if others.Wait(); failure.Load() != nil {
		panic(*failure.Load())
	}
}

// Try is [Among] for tasks that may fail. It starts none after the first error,
// which it returns, or after ctx has ended.
func Try(ctx context.Context, workers, n int, task func(ctx context.Context, i int) error) error {
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	var failing sync.Once
	var first error
	Among(workers, n, func(i int) {
		if inner.Err() != nil {
			return
		}
		if err := task(inner, i); err != nil {
			failing.Do(func() { first = err })
			cancel()
		}
	})
	return cmp.Or(first, ctx.Err())
}

// Until is [For] until ctx ends.
func Until(ctx context.Context, n int, do func(i int)) error {
	For(n, func(i int) {
		if ctx.Err() == nil {
			do(i)
		}
	})
	return ctx.Err()
}
