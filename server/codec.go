package server

import (
	"bytes"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// codec speaks ordinary protobuf. It uses a message's generated code where
// there is some, and gRPC's own codec for health and reflection.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(proto.Name)} }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	m, ok := v.(interface{ MarshalVT() ([]byte, error) })
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	data, err := m.MarshalVT()
	return mem.BufferSlice{mem.SliceBuffer(data)}, err
}

// Unmarshal copies the frames once, into memory that the message's strings and
// bytes then share. That memory is never reused, so no request can see another's.
func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	m, ok := v.(interface{ UnmarshalVTUnsafe([]byte) error })
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	frames := make([][]byte, 0, 32)
	for _, frame := range data {
		frames = append(frames, frame.ReadOnlyData())
	}
	return m.UnmarshalVTUnsafe(bytes.Join(frames, nil)) // Unlike make, Join does not zero first.
}
