//go:build linux

package main

import (
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"
)

// relay passes gRPC calls on to a server, and times the unary ones. Commands can so make
// their calls over HTTP, with real requests and their answers checked.
type relay struct {
	*grpc.Server
	address string
	// unary takes the unary calls, and streams the others.
	unary, streams grpc.ClientConnInterface
	spent          atomic.Int64
	streamed       atomic.Bool
}

func newRelay(unary, streams grpc.ClientConnInterface) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{address: listener.Addr().String(), unary: unary, streams: streams}
	r.Server = grpc.NewServer(grpc.UnknownServiceHandler(r.pass), grpc.MaxRecvMsgSize(1<<30))
	go func() { _ = r.Serve(listener) }()
	return r, nil
}

// take returns the time of the calls since the last, and 0 if one of them was a stream.
func (r *relay) take() time.Duration {
	if spent := r.spent.Swap(0); !r.streamed.Swap(false) {
		return time.Duration(spent)
	}
	return 0
}

func (r *relay) pass(_ any, caller grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(caller)
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(name[1:], "/", ".")))
	if err != nil {
		return err
	}
	method := found.(protoreflect.MethodDescriptor)
	if method.IsStreamingClient() || method.IsStreamingServer() {
		return r.passStream(name, caller)
	}
	req, resp := newMessage(method.Input()), newMessage(method.Output())
	if err := caller.RecvMsg(req); err != nil {
		return err
	}
	began := time.Now()
	err = r.unary.Invoke(caller.Context(), name, req, resp)
	if r.spent.Add(int64(time.Since(began))); err != nil {
		return err
	}
	return caller.SendMsg(resp)
}

func newMessage(d protoreflect.MessageDescriptor) proto.Message {
	kind, _ := protoregistry.GlobalTypes.FindMessageByName(d.FullName()) // Its file is linked in.
	return kind.New().Interface()
}

func (r *relay) passStream(name string, caller grpc.ServerStream) error {
	r.streamed.Store(true)
	server, err := r.streams.NewStream(caller.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, name)
	if err != nil {
		return err
	}
	go func() { _, _ = pump(caller.RecvMsg, server.SendMsg), server.CloseSend() }() // The other way tells of a failure.
	return pump(server.RecvMsg, caller.SendMsg)
}

// pump copies messages as the unknown fields of an empty one.
func pump(receive, send func(any) error) error {
	for {
		var m emptypb.Empty
		if err := receive(&m); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := send(&m); err != nil {
			return err
		}
	}
}
