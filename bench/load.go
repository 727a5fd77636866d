//go:build linux

package main

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/accrual/accrual/client"
	"github.com/accrual/accrual/gen/inference"
	"github.com/accrual/accrual/internal/numeric"
)

// tolerance is how near XGBoost's a score must be.
const tolerance = 1e-5

// call makes and checks the i-th request.
type call func(ctx context.Context, c *client.Client, i int) error

// load is callers that each send a request as soon as their last is answered.
type load struct {
	callers, connections int
	call                 call
}

// cost is what one request or command took, in microseconds and peak megabytes.
type cost struct{ cpu, latency, memory float64 }

// run gives the server's mean CPU time and the callers' median latency.
func (l load) run(s *server, duration time.Duration) (cost, error) {
	ctx, cancel := context.WithTimeout(context.Background(), duration+time.Minute)
	defer cancel()
	clients := make([]*client.Client, l.connections)
	for i := range clients {
		c, err := client.New(s.address)
		if err != nil {
			return cost{}, err
		}
		defer c.Close()
		if err := l.call(ctx, c, i); err != nil {
			return cost{}, err
		}
		clients[i] = c
	}

	pids := family(s.cmd.Process.Pid)
	before, err := cpuTime(pids...)
	if err != nil {
		return cost{}, err
	}
	var group errgroup.Group
	latencies := make([][]float64, l.callers)
	end := time.Now().Add(duration)
	for caller := range l.callers {
		group.Go(func() error {
			for i, sent := caller, time.Now(); sent.Before(end); i += l.callers {
				if err := l.call(ctx, clients[caller%len(clients)], i); err != nil {
					return err
				}
				now := time.Now()
				latencies[caller], sent = append(latencies[caller], microseconds(now.Sub(sent))), now
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return cost{}, err
	}
	after, err := cpuTime(pids...)
	all := slices.Concat(latencies...)
	return cost{cpu: microseconds(after-before) / float64(len(all)), latency: median(all)}, err
}

// infer sends n rows over the inference protocol, which the peers speak too.
func infer(m *model, n int) call {
	return func(ctx context.Context, c *client.Client, i int) error {
		rows, want := m.slice(i, n)
		resp, err := inference.NewGRPCInferenceServiceClient(c.Conn()).ModelInfer(ctx, &inference.ModelInferRequest{
			ModelName:        "model",
			Inputs:           []*inference.ModelInferRequest_InferInputTensor{{Name: "input", Datatype: "FP32", Shape: []int64{int64(n), int64(m.columns)}}},
			Outputs:          []*inference.ModelInferRequest_InferRequestedOutputTensor{{Name: "score"}},
			RawInputContents: [][]byte{numeric.Bytes(rows)},
		})
		if err != nil {
			return err
		}
		if raw := resp.GetRawOutputContents()[0]; resp.GetOutputs()[0].GetDatatype() == "FP32" {
			return agree(numeric.View[float32](raw), want, tolerance)
		}
		return agree(numeric.View[float64](resp.GetRawOutputContents()[0]), want, tolerance)
	}
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
