package host

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func TestWaitingRequestsShareOneCall(t *testing.T) {
	m, open := blocked(t, Config{})
	var waiting []<-chan outcome
	for i := range 20 {
		waiting = append(waiting, enqueue(t.Context(), t, m, float64(i)))
	}
	open()
	for i, done := range waiting {
		got := <-done
		wantScore(t, got, float64(i))
		if !slices.Equal(got.margins, []float64{2}) {
			t.Errorf("request %d went in call %v, not the second", i, got.margins)
		}
	}
}

func TestSmallRequestsGoAheadOfBulk(t *testing.T) {
	m, open := blocked(t, Config{})
	bulk := enqueue(t.Context(), t, m, make([]float64, smallRows+1)...)
	small := enqueue(t.Context(), t, m, 7)
	open()
	if first, second := (<-small).margins[0], (<-bulk).margins[0]; first != 2 || second != 3 {
		t.Errorf("the small request went in call %v and the bulk one in call %v", first, second)
	}
}

func TestFullQueueRefusesAtOnce(t *testing.T) {
	for name, config := range map[string]Config{"requests": {QueueRequests: 2}, "bytes": {QueueBytes: 16}} {
		t.Run(name, func(t *testing.T) {
			m, open := blocked(t, config)
			bulk := enqueue(t.Context(), t, m, make([]float64, 1000)...)
			if config.QueueRequests > 0 {
				// A request counts once, however many batches it makes.
				defer func(second <-chan outcome) { <-second }(enqueue(t.Context(), t, m, make([]float64, 1000)...))
			}
			wantError(t, (<-later(t.Context(), m, make([]float64, 1000)...)).err, fault.Overloaded, "queue is full")
			// Bulk work has not used up the room of small requests.
			first, second := enqueue(t.Context(), t, m, 1), enqueue(t.Context(), t, m, 2)
			wantError(t, (<-later(t.Context(), m, 3)).err, fault.Overloaded, "queue is full")
			open()
			wantScore(t, <-first, 1)
			wantScore(t, <-second, 2)
			if got := <-bulk; got.err != nil || len(got.outputs) != 1000 {
				t.Errorf("the bulk request got %d scores and %v", len(got.outputs), got.err)
			}
		})
	}
}

func TestCallerWhoLeavesIsNotScored(t *testing.T) {
	m, open := blocked(t, Config{})
	first := m.process()
	cancelled, cancel := context.WithCancel(t.Context())
	left := enqueue(cancelled, t, m, fakeplugin.Crash)
	cancel()
	if err := (<-left).err; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	brief, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	if err := (<-later(brief, m, fakeplugin.Crash)).err; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if n := m.queued(); n != 0 {
		t.Errorf("%d requests still hold a place", n)
	}
	open()
	wantScore(t, <-later(t.Context(), m, 5), 5)
	if m.process() != first {
		t.Error("an abandoned row reached the plugin")
	}
}

func TestRefusalInSharedBatchFailsOneRequest(t *testing.T) {
	m, open := blocked(t, Config{})
	before, bad, after := enqueue(t.Context(), t, m, 1), enqueue(t.Context(), t, m, fakeplugin.Refuse), enqueue(t.Context(), t, m, 2)
	open()
	wantScore(t, <-before, 1)
	wantError(t, (<-bad).err, fault.Refused, "refused a row")
	wantScore(t, <-after, 2)
}

// Callers mix models, sizes, exposures, explanations and early cancellation.
func TestEachCallerGetsItsOwnRows(t *testing.T) {
	h := newHost(t, Config{}, false)
	var models []*model
	for _, weight := range []float64{1, -1} {
		models = append(models, mustLoad(t, h, fakeplugin.File{Columns: []*pluginv1.Column{{}}, Weights: []float64{weight}, Link: pluginv1.Link_LINK_LOG}))
	}
	var callers sync.WaitGroup
	for caller := range 24 {
		callers.Go(func() {
			rng := rand.New(rand.NewPCG(1, uint64(caller)))
			for range 60 {
				which, rows := rng.IntN(2), []int{1, 1, 1, 3, 40, 700, 9000}[rng.IntN(7)]
				values, want := make([]float64, rows), make([]float64, rows)
				var exposure []float64
				for i := range values {
					values[i] = rng.Float64()
					want[i] = values[i] * float64(1-2*which)
				}
				if rng.IntN(4) == 0 {
					brief, cancel := context.WithTimeout(t.Context(), time.Duration(rng.IntN(500))*time.Microsecond)
					_, _ = models[which].Score(brief, column(slices.Clone(values)...), nil)
					cancel()
				}
				if rng.IntN(4) == 0 {
					got, err := models[which].Explain(t.Context(), column(values...), nil)
					for i := range want {
						if err != nil || got.Contributions[2*i] != want[i] {
							t.Errorf("explanation %d of %d is another's: %v", i, rows, err)
							return
						}
					}
				}
				if rng.IntN(2) == 0 {
					for i := range values {
						exposure = append(exposure, 1+rng.Float64())
						want[i] += math.Log(exposure[i])
					}
				}
				if got, err := models[which].Score(t.Context(), column(values...), exposure); err != nil || !slices.Equal(got.Margins, want) {
					t.Errorf("%d rows got another's margins: %v", rows, err)
					return
				}
			}
		})
	}
	callers.Wait()
}
