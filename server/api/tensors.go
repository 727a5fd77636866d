package api

import (
	"fmt"
	"slices"

	"github.com/accrual/accrual/gen/inference"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
)

// readTensors takes one [rows, features] tensor of any name, or one tensor for
// each feature by name. A tensor named as the model's exposure may come with
// either.
func readTensors(m *pipeline.Model, req *inference.ModelInferRequest, explain bool) (in pipeline.Input, err error) {
	tensors, raw := req.GetInputs(), req.GetRawInputContents()
	if len(raw) != 0 && len(raw) != len(tensors) {
		return in, fault.Invalid.Errorf("raw_input_contents has %d entries for %d inputs", len(raw), len(tensors))
	}
	names, parts := make([]string, 0, 1), make([]numeric.Matrix, 0, 1)
	var last *inference.ModelInferRequest_InferInputTensor
	for i, tensor := range tensors {
		var packed *[]byte
		if len(raw) > 0 {
			packed = &raw[i]
		}
		part, err := readTensor(tensor, packed)
		if err != nil {
			return in, fault.Invalid.Errorf("input %.100q: %w", tensor.GetName(), err)
		}
		if m.Exposure != "" && tensor.GetName() == m.Exposure && in.Exposure == nil && part.Cols == 1 {
			in.Exposure = append(convert(part.Float32), part.Float64...)
			continue
		}
		names, parts, last = append(names, tensor.GetName()), append(parts, part), tensor
	}
	if len(parts) == 0 {
		return in, fault.Invalid.Errorf("the request has no features")
	}
	in.Matrix = parts[0]
	if len(parts) == 1 && len(last.GetShape()) == 1 && len(m.Columns) > 1 && !slices.Contains(m.Columns, last.GetName()) {
		in.Matrix.Rows, in.Matrix.Cols = 1, in.Matrix.Rows // One flat row.
	}
	if err := checkSize(m, in.Matrix.Rows, explain); err != nil {
		return in, err
	}
	if len(parts) == 1 && (in.Matrix.Cols != 1 || !slices.Contains(m.Columns, last.GetName())) {
		return in, nil
	}
	if in.Order, err = m.Order(names); err != nil {
		return in, err
	}
	in.Matrix, err = joinColumns(names, parts)
	return in, err
}

func joinColumns(names []string, parts []numeric.Matrix) (numeric.Matrix, error) {
	rows := parts[0].Rows
	out := numeric.Matrix{Rows: rows, Cols: len(parts), Float64: make([]float64, rows*len(parts))}
	for j, part := range parts {
		if part.Rows != rows || part.Cols != 1 {
			return out, fault.Invalid.Errorf("input %q has %d rows of %d values, and each feature needs %d rows of 1", names[j], part.Rows, part.Cols, rows)
		}
		for row := range rows {
			out.Float64[row*out.Cols+j] = part.At(row, 0)
		}
	}
	return out, nil
}

// readTensor reads [n] as n rows of one column. raw is nil for typed contents.
func readTensor(tensor *inference.ModelInferRequest_InferInputTensor, raw *[]byte) (m numeric.Matrix, err error) {
	shape, c := tensor.GetShape(), tensor.GetContents()
	if len(shape) < 1 || len(shape) > 2 || slices.Min(shape) < 0 || slices.Max(shape) > MaxValues {
		return m, fmt.Errorf("its shape %v is not [rows, features] or [rows]", shape[:min(len(shape), 8)])
	}
	if m.Rows, m.Cols = int(shape[0]), 1; len(shape) == 2 {
		m.Cols = int(shape[1])
	}
	if raw != nil && len(c.GetBoolContents())+len(c.GetIntContents())+len(c.GetInt64Contents())+len(c.GetUintContents())+
		len(c.GetUint64Contents())+len(c.GetFp32Contents())+len(c.GetFp64Contents()) > 0 {
		return m, fmt.Errorf("it has both contents and raw_input_contents")
	}
	want := m.Rows * m.Cols
	switch tensor.GetDatatype() {
	case "FP32":
		m.Float32, err = elements(raw, c.GetFp32Contents(), want)
	case "FP64":
		m.Float64, err = elements(raw, c.GetFp64Contents(), want)
	case "INT8":
		m.Float64, err = integers[int8](raw, c.GetIntContents(), want)
	case "INT16":
		m.Float64, err = integers[int16](raw, c.GetIntContents(), want)
	case "INT32":
		m.Float64, err = integers[int32](raw, c.GetIntContents(), want)
	case "INT64":
		m.Float64, err = integers[int64](raw, c.GetInt64Contents(), want)
	case "UINT8":
		m.Float64, err = integers[uint8](raw, c.GetUintContents(), want)
	case "UINT16":
		m.Float64, err = integers[uint16](raw, c.GetUintContents(), want)
	case "UINT32":
		m.Float64, err = integers[uint32](raw, c.GetUintContents(), want)
	case "UINT64":
		m.Float64, err = integers[uint64](raw, c.GetUint64Contents(), want)
	case "BOOL":
		flags := make([]uint8, len(c.GetBoolContents()))
		for i, flag := range c.GetBoolContents() {
			if flag {
				flags[i] = 1
			}
		}
		m.Float64, err = integers[uint8](raw, flags, want)
	default:
		err = fmt.Errorf("its datatype %.20q is not supported; send FP32, FP64, an integer type or BOOL", tensor.GetDatatype())
	}
	return m, err
}

// elements returns raw's values if there is a raw, and otherwise typed.
func elements[T numeric.Number](raw *[]byte, typed []T, want int) ([]T, error) {
	if raw != nil {
		if typed = numeric.View[T](*raw); len(numeric.Bytes(typed)) != len(*raw) {
			return nil, fmt.Errorf("its %d bytes are not a whole number of values", len(*raw))
		}
	}
	if len(typed) != want {
		return nil, fmt.Errorf("it has %d values of its datatype, and its shape needs %d", len(typed), want)
	}
	return typed, nil
}

// integers reads a type whose typed contents may be wider than its raw ones.
func integers[Raw, Typed numeric.Number](raw *[]byte, typed []Typed, want int) ([]float64, error) {
	if raw != nil {
		values, err := elements[Raw](raw, nil, want)
		return convert(values), err
	}
	values, err := elements(nil, typed, want)
	return convert(values), err
}

func convert[T numeric.Number](values []T) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(v)
	}
	return out
}
