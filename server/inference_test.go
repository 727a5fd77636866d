package server_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/accrual/accrual/gen/inference"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

type (
	contents = inference.InferTensorContents
	request  = inference.ModelInferRequest
	tensor   = inference.ModelInferRequest_InferInputTensor
)

func raw(model, datatype string, values any, shape ...int64) *request {
	packed, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		panic(err)
	}
	return &request{ModelName: model, Inputs: []*tensor{{Name: "any", Datatype: datatype, Shape: shape}}, RawInputContents: [][]byte{packed}}
}

func typed(model string, inputs ...*tensor) *request {
	return &request{ModelName: model, Inputs: inputs}
}

func named(name string, values ...float64) *tensor {
	return &tensor{Name: name, Datatype: "FP64", Shape: []int64{int64(len(values))}, Contents: &contents{Fp64Contents: values}}
}

func asking(req *request, outputs ...string) *request {
	for _, name := range outputs {
		req.Outputs = append(req.Outputs, &inference.ModelInferRequest_InferRequestedOutputTensor{Name: name})
	}
	return req
}

func showOutputs(resp *inference.ModelInferResponse) string {
	var parts []string
	for i, o := range resp.GetOutputs() {
		values := fmt.Sprintf("%.6g", o.GetContents().GetFp64Contents())
		switch packed := resp.GetRawOutputContents(); {
		case packed != nil && o.GetDatatype() == "BOOL":
			values = fmt.Sprintf("raw%d", packed[i])
		case packed != nil:
			floats := make([]float64, len(packed[i])/8)
			_, _ = binary.Decode(packed[i], binary.LittleEndian, floats)
			values = fmt.Sprintf("raw%.6g", floats)
		case o.GetDatatype() == "BOOL":
			values = fmt.Sprint(o.GetContents().GetBoolContents())
		}
		parts = append(parts, fmt.Sprint(o.GetName(), o.GetShape(), values))
	}
	return strings.Join(parts, " ")
}

func TestModelInfer(t *testing.T) {
	s := serve(t, screen, files{
		"m.json":       fakeplugin.Named("a", "b"),
		"count.json":   with(fakeplugin.Named("a"), poisson),
		"classes.json": with(fakeplugin.Named("a"), func(f *fakeplugin.File) { f.Outputs = 2 }),
	})
	service := inference.NewGRPCInferenceServiceClient(s.Conn())
	for _, c := range []struct {
		req  *request
		want string
	}{
		{raw("m", "FP32", []float32{1, 2, 3, float32(math.NaN())}, 2, 2), "score[2]raw[21 3] margin[2]raw[21 3]"},
		{asking(raw("m", "FP64", []float64{1, 2}, 2), "score"), "score[1]raw[21]"},
		{asking(raw("m", "INT8", []int8{-1, 2}, 1, 2), "score"), "score[1]raw[19]"},
		{asking(raw("m", "INT16", []int16{-1, 2}, 1, 2), "score"), "score[1]raw[19]"},
		{asking(raw("m", "UINT64", []uint64{1, 2}, 1, 2), "score"), "score[1]raw[21]"},
		{asking(raw("m", "BOOL", []bool{false, true}, 1, 2), "score"), "score[1]raw[10]"},
		{asking(raw("m", "FP32", []float32{}, 0, 2), "score"), "score[0]raw[]"},
		{asking(raw("m", "FP32", []float32{1, 2}, 1, 2), "contributions", "score"), "contributions[1 3]raw[1 20 0] score[1]raw[21]"},
		{asking(raw("screen", "FP32", []float32{0, 1, 60, 0, 0, 60}, 2, 3), "decision"), "decision[2]raw[1 0]"},
		{asking(raw("classes", "FP32", []float32{1, 5}, 2), "score"), "score[2 2]raw[1 2 5 10]"},
		{typed("screen", &tensor{Datatype: "INT32", Shape: []int64{1, 3}, Contents: &contents{IntContents: []int32{1, 2, 3}}}), "score[1][123] margin[1][123] decision[1][true]"},
		{asking(typed("m", named("b", 1, 2), named("a", 3, 4)), "score"), "score[2][13 24]"},
		{asking(typed("count", named("exposure", 2, 3), named("a", 0, 0)), "score"), "score[2][2 3]"},
	} {
		c.req.Id = "echo"
		resp, err := service.ModelInfer(t.Context(), c.req)
		if got := showOutputs(resp); got != c.want || resp.GetId() != "echo" || resp.GetModelName() != c.req.GetModelName() || resp.GetParameters()["digest"] == nil {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}

	both := raw("m", "FP64", []float64{1, 2}, 1, 2)
	both.Inputs[0].Contents = &contents{Fp64Contents: []float64{1, 2}}
	for text, req := range map[string]*request{
		"a row has 3 values, and model m has 2 features":   raw("m", "FP32", []float32{1, 2, 3}, 1, 3),
		"a row has 1 values":                               raw("m", "FP32", []float32{1, 2}, 2, 1),
		"has 2 values of its datatype, and its shape":      raw("m", "FP32", []float32{1, 2}, 2, 2),
		"not a whole number of values":                     raw("m", "FP64", []float32{1, 2, 3}, 1, 2),
		"is not [rows, features]":                          raw("m", "FP32", []float32{}, 1<<32, 1<<32),
		"[-1 2] is not":                                    raw("m", "FP32", []float32{1, 2}, -1, 2),
		`"BYTES" is not supported`:                         raw("m", "BYTES", []byte{1}, 1, 2),
		`row 1 (counting from 0): feature "b" is infinite`: raw("m", "FP32", []float32{1, 2, 3, float32(math.Inf(-1))}, 2, 2),
		"both contents and raw_input_contents":             both,
		`no output "probability"`:                          asking(raw("m", "FP32", []float32{1, 2}, 1, 2), "probability"),
		"no features":                                      typed("m"),
		`feature "b" is missing`:                           typed("m", named("a", 1, 2)),
		`no feature "B"`:                                   typed("m", named("a", 1), named("B", 1)),
		`input "b" has 2 rows`:                             typed("m", named("a", 1), named("b", 1, 2)),
		"1 exposures for 2 rows":                           typed("count", named("exposure", 2), named("a", 0, 0)),
	} {
		_, err := service.ModelInfer(t.Context(), req)
		wantStatus(t, err, codes.InvalidArgument, text)
	}
	_, err := service.ModelInfer(t.Context(), &request{ModelName: "m", ModelVersion: "2"})
	wantStatus(t, err, codes.NotFound, "its versions are 1")
}

func TestModelMetadata(t *testing.T) {
	s := serve(t, screen, files{"screen@2.json": fakeplugin.Named("a")})
	metadata, err := inference.NewGRPCInferenceServiceClient(s.Conn()).ModelMetadata(t.Context(), &inference.ModelMetadataRequest{Name: "screen"})
	must(t, err)
	got := fmt.Sprint(metadata.GetVersions())
	for _, m := range append(metadata.GetInputs(), metadata.GetOutputs()...) {
		got += fmt.Sprint(" ", m.GetName(), ":", m.GetDatatype(), m.GetShape())
	}
	if want := "[3 2] mtx:FP64[-1] ra_1y:FP64[-1] age:FP64[-1] score:FP64[-1] margin:FP64[-1] decision:BOOL[-1]"; got != want {
		t.Errorf("got %s", got)
	}
}
