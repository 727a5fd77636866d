package sdk_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/plugins/sdk"
)

// scale multiplies one column by the length of its file. It trains a file
// with a byte for each row.
type scale struct{ factor float64 }

func (scale) Describe() *pluginv1.DescribeResponse { return &pluginv1.DescribeResponse{Name: "scale"} }

func (scale) Load(_ context.Context, source sdk.Source) (sdk.Model, error) {
	if len(source.Data) == 0 {
		return nil, &sdk.FieldError{Field: "file", Err: errors.New("it is empty\xff")}
	}
	return scale{float64(len(source.Data))}, nil
}

func (scale) Info() *pluginv1.ModelInfo {
	return &pluginv1.ModelInfo{Columns: []*pluginv1.Column{{}}, Outputs: []string{"score"}, Precision: pluginv1.Precision_PRECISION_FLOAT64}
}

func (s scale) Score(_ context.Context, in sdk.Batch, outputs, _ []float64) error {
	for i, v := range in.Float64 {
		outputs[i] = v * s.factor
	}
	return nil
}

func (s scale) Inspect(context.Context) (*pluginv1.Inspection, error) {
	return &pluginv1.Inspection{Coefficients: []float64{s.factor, 0}}, nil
}

func (scale) Fit(_ context.Context, p *sdk.Problem) (*sdk.Fitted, error) {
	var params struct {
		Extra int `json:"extra"`
	}
	if err := sdk.DecodeParams(p.Params, &params); err != nil {
		return nil, err
	}
	p.Progress(0.5)
	return &sdk.Fitted{
		File:   func() ([]byte, error) { return make([]byte, len(p.Labels)+params.Extra), nil },
		Chosen: map[string]any{"saw": fmt.Sprint(p.X, p.Labels, p.Groups, p.Prior)},
	}, nil
}

var must = insist.NoError

func connect(t *testing.T) pluginv1.PluginServiceClient {
	listener, server := bufconn.Listen(1<<20), grpc.NewServer()
	pluginv1.RegisterPluginServiceServer(server, sdk.NewService(scale{}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient("passthrough:plugin", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return pluginv1.NewPluginServiceClient(conn)
}

func load(t *testing.T, c pluginv1.PluginServiceClient, size uint64, chunks ...string) *pluginv1.LoadResponse {
	stream, err := c.Load(t.Context())
	must(t, err)
	must(t, stream.Send(&pluginv1.LoadRequest{Part: &pluginv1.LoadRequest_Header{Header: &pluginv1.LoadHeader{ModelId: 7, Size: size}}}))
	for _, chunk := range chunks {
		must(t, stream.Send(&pluginv1.LoadRequest{Part: &pluginv1.LoadRequest_Chunk{Chunk: []byte(chunk)}}))
	}
	resp, err := stream.CloseAndRecv()
	must(t, err)
	return resp
}

func column(values ...float64) *pluginv1.Matrix {
	packed, _ := binary.Append(nil, binary.LittleEndian, values)
	return &pluginv1.Matrix{Rows: uint32(len(values)), Columns: 1, Precision: pluginv1.Precision_PRECISION_FLOAT64, Values: packed}
}

func TestAModelsLife(t *testing.T) {
	c := connect(t)
	if d := load(t, c, 0).GetError(); d.GetField() != "file" || !strings.HasPrefix(d.GetSummary(), "it is empty") {
		t.Errorf("got %v", d)
	}
	if d := load(t, c, 9, "ab").GetError(); !strings.Contains(d.GetSummary(), "2 of the file's 9 bytes") {
		t.Errorf("got %v", d)
	}
	load(t, c, 3, "ab", "c")
	stream, err := c.Score(t.Context())
	must(t, err)
	score := func(m *pluginv1.Matrix) *pluginv1.ScoreResponse {
		must(t, stream.Send(&pluginv1.ScoreRequest{ModelId: 7, Matrix: m}))
		resp, err := stream.Recv()
		must(t, err)
		return resp
	}
	short := column(1, 2)
	short.Rows++
	if d := score(short).GetError(); !strings.Contains(d.GetSummary(), "3 rows of 1 columns were expected") {
		t.Errorf("got %v", d)
	}
	if resp := score(column(1, 2)); !bytes.Equal(resp.GetOutputs(), column(3, 6).GetValues()) {
		t.Errorf("got %v", resp)
	}
	if resp, err := c.Inspect(t.Context(), &pluginv1.InspectRequest{ModelId: 7}); fmt.Sprint(resp.GetInspection().GetCoefficients()) != "[3 0]" {
		t.Errorf("got %v, %v", resp, err)
	}
	if resp, err := c.Explain(t.Context(), &pluginv1.ExplainRequest{ModelId: 7, Matrix: column(1)}); !strings.Contains(resp.GetError().GetSummary(), "cannot be explained") {
		t.Errorf("got %v, %v", resp, err)
	}
	_, err = c.Unload(t.Context(), &pluginv1.UnloadRequest{ModelId: 7})
	must(t, err)
	if d := score(column(1)).GetError(); !strings.Contains(d.GetSummary(), "not loaded") {
		t.Errorf("got %v", d)
	}
}

func TestTrainTakesTheDataOnce(t *testing.T) {
	c := connect(t)
	load(t, c, 3, "abc")
	stream, err := c.Train(t.Context())
	must(t, err)
	must(t, stream.Send(&pluginv1.TrainRequest{Part: &pluginv1.TrainRequest_Header{Header: &pluginv1.TrainHeader{Columns: []*pluginv1.Input{{}}, Rows: 3}}}))
	for _, rows := range []*pluginv1.TrainRows{
		{Matrix: column(1, math.NaN()), Labels: []float64{10, 20}, Groups: []uint32{5, 8}},
		{Matrix: column(30), Labels: []float64{40}, Groups: []uint32{8}},
	} {
		must(t, stream.Send(&pluginv1.TrainRequest{Part: &pluginv1.TrainRequest_Rows{Rows: rows}}))
	}
	plain := []*pluginv1.FitColumn{{}}
	scaled := []*pluginv1.FitColumn{{Transform: &pluginv1.Transform{Fill: new(7.0), Max: new(9.0), Center: 1, Scale: new(2.0)}}}
	extra := []*pluginv1.FitColumn{{Source: &pluginv1.FitColumn_Extra{Extra: &pluginv1.ExtraColumn{Values: []float64{4, 5, 6}}}}}
	cases := []struct {
		fit  *pluginv1.Fit
		want string
	}{
		{&pluginv1.Fit{Rows: []uint32{0, 1}, HeldOut: []uint32{2}, Columns: scaled}, `0.5 [8]{"saw":"[[0 3]] [10 20] [] \u003cnil\u003e"}`},
		{&pluginv1.Fit{Rows: []uint32{3}, Columns: plain}, ": the fit names row 3 of 3"},
		{&pluginv1.Fit{Rows: []uint32{0}, Columns: plain, ParamsJson: `{"xtra":1}`}, "xtra: there is no such parameter: use extra"},
		{&pluginv1.Fit{Rows: []uint32{0}, Columns: plain, ParamsJson: `{"extra":1.5}`}, "extra: it must be a whole number, not 1.5"},
		{&pluginv1.Fit{Rows: []uint32{1, 2}, HeldOut: []uint32{1}, Columns: extra, ParamsJson: `{"extra":1048575}`, ReturnModel: true, PriorModelId: new(uint64(7))},
			`0.5 1048576 1 [6.291462e+06]{"saw":"[[4 5]] [20 40] [0 0] {3}"}`},
	}
	for i, c := range cases {
		c.fit.Id = uint64(i)
		must(t, stream.Send(&pluginv1.TrainRequest{Part: &pluginv1.TrainRequest_Fit{Fit: c.fit}}))
	}
	must(t, stream.CloseSend())
	got := make([]string, len(cases))
	for resp, err := stream.Recv(); !errors.Is(err, io.EOF); resp, err = stream.Recv() {
		must(t, err)
		switch part := resp.GetPart().(type) {
		case *pluginv1.TrainResponse_Progress:
			got[resp.GetFitId()] += fmt.Sprint(part.Progress, " ")
		case *pluginv1.TrainResponse_ModelChunk:
			got[resp.GetFitId()] += fmt.Sprint(len(part.ModelChunk), " ")
		case *pluginv1.TrainResponse_Result:
			got[resp.GetFitId()] += fmt.Sprint(part.Result.GetOutputs()) + part.Result.GetChosenJson()
		case *pluginv1.TrainResponse_Error:
			got[resp.GetFitId()] += part.Error.GetField() + ": " + part.Error.GetSummary()
		}
	}
	for i, c := range cases {
		if got[i] != c.want {
			t.Errorf("fit %d gave %s, want %s", i, got[i], c.want)
		}
	}
}
