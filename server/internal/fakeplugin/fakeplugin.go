// Package fakeplugin is a linear model type for the server's tests. It
// misbehaves on request, and runs as the test binary started again.
package fakeplugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	goplugin "github.com/hashicorp/go-plugin"
	"go.uber.org/goleak"
	"google.golang.org/grpc"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/server/host/sandbox"
)

// Name is the model type.
const Name = "fake"

const (
	marker        = "fake-plugin"
	sandboxMarker = "fake-sandbox"
)

// Always is a variable of the environment. Its number is added to every row that is scored.
const Always = "FAKE_ALWAYS"

// A row that holds one of these values has the plugin misbehave.
const (
	Crash  = -1001
	Hang   = -1002
	Refuse = -1003
	NaN    = -1004
	// Print writes the row to standard output and standard error.
	Print = -1005
	// Gate holds the call until the file named by File.Gate exists, and first
	// creates that name with ".reached" added.
	Gate = -1006
	// Leak keeps 4 MiB for good, Hog takes 256 MiB and hangs, and Flood prints for ever.
	Leak  = -1007
	Hog   = -1008
	Flood = -1009
)

// File is a model. The margin of output k is k + 1 times the weighted sum.
type File struct {
	Columns []*pluginv1.Column
	Weights []float64
	// Outputs is 1 unless it is set.
	Outputs int
	// Link is the identity unless it is set. With LINK_LOG the model takes an
	// exposure.
	Link      pluginv1.Link
	Float32   bool
	NoMissing bool
	// Calls makes each margin the number of the call that scored the row.
	Calls bool
	Gate  string
	// OnLoad is "crash", "panic" or "hang".
	OnLoad string
	// Needs names a file without which the model does not load.
	Needs string
	// Keeps is how many MiB a load takes.
	Keeps int
	// Tries are such as "read PATH". Their outcomes are among the model's details.
	Tries []string
}

// Named returns a model with a weight for each name, of 1, 10, 100, ….
func Named(names ...string) File {
	var f File
	for i, name := range names {
		f.Columns, f.Weights = append(f.Columns, &pluginv1.Column{Name: name}), append(f.Weights, math.Pow10(i))
	}
	return f
}

// Bytes returns the model's file.
func (f File) Bytes() []byte {
	data, err := json.Marshal(f)
	if err != nil {
		panic(err)
	}
	return data
}

// Command starts the plugin. With serial it is as plain as a plugin can be: it
// takes one call at a time, and only over gRPC.
func Command(serial bool) []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return []string{self, marker, fmt.Sprint(serial)}
}

// Sandbox is a host's Config.Sandbox.
func Sandbox() []string { return []string{Command(false)[0], sandboxMarker} }

// Main is a test binary's TestMain. It also fails tests that leak a goroutine.
func Main(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == sandboxMarker {
		panic(sandbox.Exec(os.Args[2:]))
	}
	if len(os.Args) == 3 && os.Args[1] == marker {
		if err := sandbox.Enter(); err != nil {
			panic(err)
		}
		if p := (plugin{serial: os.Args[2] == "true"}); p.serial {
			goplugin.Serve(&goplugin.ServeConfig{HandshakeConfig: sdk.Handshake(), Plugins: goplugin.PluginSet{Name: p}, GRPCServer: goplugin.DefaultGRPCServer})
		} else {
			sdk.Serve(p)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

type plugin struct {
	goplugin.NetRPCUnsupportedPlugin
	serial bool
}

func (p plugin) GRPCServer(_ *goplugin.GRPCBroker, s *grpc.Server) error {
	pluginv1.RegisterPluginServiceServer(s, sdk.NewService(p))
	return nil
}

func (plugin) GRPCClient(context.Context, *goplugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported
}

func (p plugin) Describe() *pluginv1.DescribeResponse {
	d := &pluginv1.DescribeResponse{Name: Name, Engines: []string{"plain", "fancy"}, Capabilities: []pluginv1.Capability{pluginv1.Capability_CAPABILITY_EXPLAIN}}
	if p.serial {
		d.Concurrency = 1
	} else {
		d.Capabilities = append(d.Capabilities, pluginv1.Capability_CAPABILITY_TRAIN)
	}
	return d
}

func (plugin) Load(_ context.Context, source sdk.Source) (sdk.Model, error) {
	m := &model{source: source}
	if err := json.Unmarshal(source.Data, &m.File); err != nil {
		return nil, err
	}
	switch m.OnLoad {
	case "crash":
		os.Exit(3)
	case "panic":
		panic("a parser's bug")
	case "hang":
		time.Sleep(time.Hour)
	}
	if _, err := os.Stat(m.Needs); m.Needs != "" && err != nil {
		return nil, errors.New("a file that the model needs is gone")
	}
	keep(m.Keeps)
	m.Outputs = max(m.Outputs, 1)
	return m, nil
}

type model struct {
	File
	source sdk.Source
	calls  atomic.Int64
}

func (m *model) Info() *pluginv1.ModelInfo {
	info := &pluginv1.ModelInfo{
		Columns: m.Columns, Outputs: []string{"score"}, Link: max(m.Link, pluginv1.Link_LINK_IDENTITY),
		Precision: pluginv1.Precision_PRECISION_FLOAT64, TakesMissing: !m.NoMissing, TakesExposure: m.Link == pluginv1.Link_LINK_LOG,
		Engine: m.source.Engine,
		Details: map[string]string{
			"environment": fmt.Sprint(os.Environ()), "inputs": fmt.Sprint(m.source.Inputs), "params": string(m.source.Params),
		},
	}
	maps.Copy(info.Details, try(m.Tries))
	if m.Float32 {
		info.Precision = pluginv1.Precision_PRECISION_FLOAT32
	}
	if m.Outputs > 1 {
		info.Outputs = nil
		for k := range m.Outputs {
			info.Outputs = append(info.Outputs, fmt.Sprint("score_", k))
		}
	}
	return info
}

func (m *model) row(in sdk.Batch, i int) []float64 {
	matrix := numeric.Matrix{Rows: in.Rows, Cols: len(m.Columns), Float32: in.Float32, Float64: in.Float64}
	row := make([]float64, matrix.Cols)
	for j := range row {
		row[j] = matrix.At(i, j)
	}
	return row
}

// terms returns each column's part of a margin, and then the exposure's.
func (m *model) terms(in sdk.Batch, i, output int) []float64 {
	terms := append(m.row(in, i), 0)
	for j, weight := range m.Weights {
		if terms[j] *= weight * float64(output+1); math.IsNaN(terms[j]) {
			terms[j] = 0
		}
	}
	if in.Exposure != nil {
		terms[len(m.Weights)] = math.Log(in.Exposure[i])
	}
	return terms
}

func (m *model) Score(_ context.Context, in sdk.Batch, outputs, margins []float64) error {
	call := m.calls.Add(1)
	for at := range outputs {
		row := m.row(in, at/m.Outputs)
		if always, err := strconv.ParseFloat(os.Getenv(Always), 64); err == nil {
			row, margins[at] = append(row, always), always
		}
		if err := m.misbehave(row); err != nil {
			return err
		}
		for _, term := range m.terms(in, at/m.Outputs, at%m.Outputs) {
			margins[at] += term
		}
		switch outputs[at] = margins[at]; {
		case slices.Contains(row, NaN):
			outputs[at] = math.NaN()
		case m.Link == pluginv1.Link_LINK_LOGIT:
			outputs[at] = numeric.Expit(margins[at])
		case m.Link == pluginv1.Link_LINK_LOG:
			outputs[at] = math.Exp(margins[at])
		case m.Calls:
			margins[at] = float64(call)
		}
	}
	return nil
}

func (m *model) Explain(_ context.Context, in sdk.Batch, contributions []float64) (pluginv1.Link, bool, error) {
	for line := range in.Rows * m.Outputs {
		copy(contributions[line*(len(m.Weights)+1):], m.terms(in, line/m.Outputs, line%m.Outputs))
	}
	return max(m.Link, pluginv1.Link_LINK_IDENTITY), true, nil
}
