//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// trial is a workload with its servers, and one size of it with its files.
type trial struct {
	*bench
	*workload
	server *server
	// peers shrinks to the best before the largest size.
	peers    []*server
	subjects int
}

// way is one interface. Its costs are those of all of a trial's subjects.
type way struct {
	name    string
	measure func(*trial) (cost, error)
	// peer is nil if none does the same work, and its name is empty if none takes the workload.
	peer func(*trial) (name string, _ cost, _ error)
	// single is for a call that takes one subject.
	single, tablesOnly bool
}

var ways = []way{
	{name: "`score`", measure: func(t *trial) (cost, error) { return t.score(nil, t.file()) }, peer: (*trial).pandas},
	{name: "`score --server`", measure: func(t *trial) (cost, error) { return t.score(t.server, t.served(), "--server", t.server.address) }},
	{name: "gRPC `Score`", measure: overGRPC(score), single: true},
	{name: "gRPC `ScoreBatch`", measure: overGRPC(scoreBatch)},
	{name: "gRPC `ScoreStream`", measure: overGRPC(scoreStream)},
	{name: "gRPC `ModelInfer`", measure: overGRPC(modelInfer), peer: (*trial).grpcio, tablesOnly: true},
	{name: "HTTP `Score`", measure: overHTTP(score), single: true},
	{name: "HTTP `ScoreBatch`", measure: overHTTP(scoreBatch)},
	{name: "HTTP `ModelInfer`", measure: overHTTP(modelInfer), tablesOnly: true},
	{name: "Go client", measure: (*trial).goClient},
	{name: "Python client", measure: (*trial).pythonClient},
}

// interfaces scores each workload through each interface, at three sizes.
func (b *bench) interfaces() error {
	fmt.Println("\n| Work | Interface | One subject: time | CPU | 1,000: time | CPU a subject | Most subjects | Time | CPU a subject |\n|---|---|--:|--:|--:|--:|--:|--:|--:|")
	defer os.RemoveAll(b.input())
	for _, w := range workloads {
		if err := b.workload(&w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (b *bench) workload(w *workload) (err error) {
	chosen := slices.DeleteFunc(slices.Clone(ways), func(y way) bool {
		return y.tablesOnly && w.each != chart{} || !strings.Contains(w.name+" | "+y.name, b.Only)
	})
	if len(chosen) == 0 {
		return nil
	}
	t := &trial{bench: b, workload: w}
	if w.model, err = b.model(w.fitted); err != nil {
		return err
	}
	served, err := b.modelsFolder(w.model)
	if err == nil && w.each != (chart{}) {
		w.cohort, err = b.newCohort(w.model, served, w.each)
	}
	if err == nil {
		t.server, err = b.start(accrual, served)
	}
	if err != nil {
		return err
	}
	defer t.server.stop()
	if err := awaitModel(t.server); err != nil {
		return err // Until then there is no plugin whose time could be counted.
	}
	for _, name := range []string{"onnxruntime", "daal4py"} {
		if w.cohort == nil && !w.explain && !b.Alone {
			peer, err := b.start(name, w.dir)
			if err != nil {
				return err
			}
			defer peer.stop()
			t.peers = append(t.peers, peer)
		}
	}
	most := min(cmp.Or(w.most, million), b.Most)
	for _, y := range chosen {
		cells := make([]string, 3)
		for i, n := range []int{1, batchSubjects, most} {
			if i == 2 && (n == batchSubjects || y.single) {
				cells[i] = " | |"
			} else if cells[i], err = t.cells(y, n); err != nil {
				return fmt.Errorf("%s, %d subjects: %w", y.name, n, err)
			} else if i == 2 {
				cells[i] = fmt.Sprint(n, " | ", cells[i])
			}
		}
		fmt.Printf("| %s | %s | %s |\n", w.name, y.name, strings.Join(cells, " | "))
	}
	return os.RemoveAll(b.input())
}

// cells gives the time, and the CPU time of a subject beside any peer's.
func (t *trial) cells(y way, n int) (string, error) {
	t.subjects = n
	ours, err := y.measure(t)
	cells := fmt.Sprintf("%s | %s", span(ours.latency), span(ours.cpu/float64(n)))
	if err == nil && y.peer != nil && !t.Alone && t.cohort == nil {
		name, theirs, peerErr := y.peer(t)
		if err = peerErr; name != "" {
			cells += fmt.Sprintf(", **%.1f×** %s's %s", theirs.cpu/ours.cpu, name, span(theirs.cpu/float64(n)))
		}
	}
	if n > batchSubjects && ours.memory > 0 {
		cells += fmt.Sprintf("; peak %s MB", round(ours.memory))
	}
	return cells, err
}

// window is how long a size is repeated for. The largest runs once.
func (t *trial) window() time.Duration {
	if t.subjects > batchSubjects {
		return 0
	}
	return t.Duration / 4
}

// repeat gives the mean CPU time, the median latency and the last peak.
func (t *trial) repeat(once func() (cost, error)) (total cost, err error) {
	var latencies []float64
	for end := time.Now().Add(t.window()); err == nil && (latencies == nil || time.Now().Before(end)); {
		var c cost
		c, err = once()
		total.cpu, total.memory, latencies = total.cpu+c.cpu, c.memory, append(latencies, c.latency)
	}
	total.cpu, total.latency = total.cpu/float64(len(latencies)), median(latencies)
	return total, err
}

// calls counts the CPU time of the processes, after one call that opens the connection.
func (t *trial) calls(pids []int, call func(ctx context.Context, n int) error) (cost, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	if err := call(ctx, 1); err != nil {
		return cost{}, err
	}
	before, _ := cpuTime(pids...)
	count := 0
	c, err := t.repeat(func() (cost, error) {
		began := time.Now()
		count++
		err := call(ctx, t.subjects)
		return cost{latency: microseconds(time.Since(began))}, err
	})
	after, cpuErr := cpuTime(pids...)
	c.cpu = microseconds(after-before) / float64(count)
	return c, errors.Join(err, cpuErr)
}

func (t *trial) stubs(s *server, do scoring) (cost, error) {
	conn, err := grpc.NewClient(s.address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(1<<30)))
	if err != nil {
		return cost{}, err
	}
	defer conn.Close()
	return t.calls(family(s.cmd.Process.Pid), func(ctx context.Context, n int) error { return do(ctx, t.workload, conn, n) })
}

func overGRPC(do scoring) func(*trial) (cost, error) {
	return func(t *trial) (cost, error) { return t.stubs(t.server, do) }
}

func overHTTP(do scoring) func(*trial) (cost, error) {
	return func(t *trial) (cost, error) {
		conn := t.server.web("", 64)
		defer conn.CloseIdleConnections()
		return t.calls(family(t.server.cmd.Process.Pid), func(ctx context.Context, n int) error { return do(ctx, t.workload, conn, n) })
	}
}

func (t *trial) goClient() (cost, error) {
	c, err := t.server.dial("")
	if err != nil {
		return cost{}, err
	}
	defer c.Close()
	return t.calls(append(family(t.server.cmd.Process.Pid), os.Getpid()), func(ctx context.Context, n int) error { return goClient(ctx, t.workload, c, n) })
}

// grpcio gives the better of the peers' servers.
func (t *trial) grpcio() (name string, best cost, err error) {
	var winner *server
	for _, s := range t.peers {
		c, err := t.stubs(s, modelInfer)
		if err != nil {
			return "", c, fmt.Errorf("%s: %w", s.name, err)
		}
		if winner == nil || c.cpu < best.cpu {
			winner, name, best = s, s.name, c
		}
	}
	if winner != nil && t.subjects == batchSubjects {
		t.peers = []*server{winner}
	}
	return name, best, nil
}

// files writes the present size's input, unless it is there.
func (t *trial) files() (path string, err error) {
	dir := t.input(fmt.Sprint(t.subjects))
	if _, err := os.Stat(dir); err != nil {
		if err := t.write(dir, t.subjects); err != nil {
			return "", err
		}
	}
	if t.cohort != nil {
		return dir, nil
	}
	return t.input(fmt.Sprint(t.subjects), rowsFile), nil
}

func (t *trial) score(s *server, model string, flags ...string) (cost, error) {
	path, err := t.files()
	if err != nil {
		return cost{}, err
	}
	return t.repeat(func() (cost, error) {
		took, out, err := t.command(s, append([]string{"score", model, path, "--as-of", cohortAsOf, fmt.Sprint("--explain=", t.explain)}, flags...)...)
		return took, cmp.Or(err, t.checkCSV(out, t.subjects))
	})
}

func (t *trial) pandas() (string, cost, error) {
	if t.slowScript && t.subjects > batchSubjects {
		return "", cost{}, nil
	}
	path, err := t.files()
	if err != nil {
		return "", cost{}, err
	}
	run := func() (cost, []byte, string, error) {
		return t.execute(nil, t.script("pandas", "python", "score_file.py", t.file(), path, fmt.Sprint(t.explain)))
	}
	if t.subjects == 1 {
		_, _, _, _ = run() // Its libraries are then in memory, as Accrual's binary is.
	}
	took, out, _, err := run()
	return "XGBoost", took, cmp.Or(err, t.checkCSV(out, t.subjects))
}

// pythonClient counts the script's calls alone, and not its start or its reading of the files.
func (t *trial) pythonClient() (c cost, err error) {
	path, err := t.files()
	if err != nil {
		return c, err
	}
	cmd := t.script("sklearn", "python", "score_frames.py", t.server.address, t.served(), path, cohortAsOf, fmt.Sprint(t.explain), fmt.Sprint(t.window().Seconds()))
	cmd.Env = append(cmd.Env, "PYTHONPATH=python/src")
	pids := family(t.server.cmd.Process.Pid)
	before, _ := cpuTime(pids...)
	_, out, report, err := t.execute(nil, cmd)
	after, _ := cpuTime(pids...)
	var calls float64
	if err == nil {
		_, err = fmt.Sscan(report, &calls, &c.cpu, &c.latency)
	}
	c.cpu, c.latency = 1e6*c.cpu+microseconds(after-before)/calls, 1e6*c.latency
	return c, cmp.Or(err, t.checkCSV(out, t.subjects))
}
