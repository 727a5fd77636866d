package server_test

import (
	"bufio"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/accrual/accrual/gen/inference"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func TestHealthFollowsThePlugin(t *testing.T) {
	needed := t.TempDir()
	s := serve(t, files{"sound.json": fakeplugin.Named("x"), "fragile.json": with(fakeplugin.Named("x"), func(f *fakeplugin.File) { f.Needs = needed })})
	_, err := s.ListModels(t.Context())
	must(t, err)
	health, protocol := healthv1.NewHealthClient(s.Conn()), inference.NewGRPCInferenceServiceClient(s.Conn())
	check := func(fragile bool) {
		t.Helper()
		list, err := health.List(t.Context(), &healthv1.HealthListRequest{})
		must(t, err)
		listed := map[string]bool{}
		for service, resp := range list.GetStatuses() {
			listed[service] = resp.GetStatus() == healthv1.HealthCheckResponse_SERVING
		}
		if !maps.Equal(listed, map[string]bool{
			"": fragile, "live": true, "models/fragile": fragile, "models/fragile@1": fragile, "models/fragile:live": fragile,
			"models/sound": true, "models/sound@1": true, "models/sound:live": true,
		}) {
			t.Errorf("listed %v", listed)
		}
		for service, want := range map[string]bool{"": fragile, "accrual.v1.ScoringService": fragile, "models/fragile": fragile, "models/sound@1": true, "live": true} {
			resp, err := health.Check(t.Context(), &healthv1.HealthCheckRequest{Service: service})
			if must(t, err); (resp.GetStatus() == healthv1.HealthCheckResponse_SERVING) != want {
				t.Errorf("%q is %v", service, resp.GetStatus())
			}
		}
		server, err := protocol.ServerReady(t.Context(), &inference.ServerReadyRequest{})
		must(t, err)
		model, err := protocol.ModelReady(t.Context(), &inference.ModelReadyRequest{Name: "fragile", Version: "1"})
		if must(t, err); server.GetReady() != fragile || model.GetReady() != fragile {
			t.Errorf("the server is ready: %v, and the model: %v", server.GetReady(), model.GetReady())
		}
	}
	check(true)
	watch, err := health.Watch(t.Context(), &healthv1.HealthCheckRequest{})
	must(t, err)
	wantUpdate := func(want healthv1.HealthCheckResponse_ServingStatus) {
		t.Helper()
		if resp, err := watch.Recv(); resp.GetStatus() != want {
			t.Errorf("the watch gave %v, %v", resp, err)
		}
	}
	wantUpdate(healthv1.HealthCheckResponse_SERVING)

	must(t, os.Remove(needed))
	_, err = s.ScoreRow(t.Context(), "sound", row("x", float64(fakeplugin.Crash)), nil)
	wantStatus(t, err, codes.Internal, "on this request alone")
	_, err = s.ScoreRow(t.Context(), "sound", row("x", 1.0), nil)
	must(t, err)
	check(false)
	wantUpdate(healthv1.HealthCheckResponse_NOT_SERVING)
	_, err = health.Check(t.Context(), &healthv1.HealthCheckRequest{Service: "models/absent"})
	wantStatus(t, err, codes.NotFound, "unknown service")
}

func TestStopLetsCallsFinish(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "gate")
	s := serve(t, files{"m.json": with(fakeplugin.Named("x"), func(f *fakeplugin.File) { f.Gate = gate })})
	done := make(chan error)
	go func() {
		_, err := s.ScoreRow(t.Context(), "m", row("x", float64(fakeplugin.Gate)), nil)
		done <- err
	}()
	insist.Eventually(t, "the call is in the plugin", func() bool {
		_, err := os.Stat(gate + ".reached")
		return err == nil
	})
	// A request that is half sent keeps HTTP's drain waiting.
	slow, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.address)
	must(t, err)
	defer slow.Close()
	_, err = io.WriteString(slow, "POST /accrual.v1.ModelService/ListModels HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n")
	must(t, err)
	line, err := bufio.NewReader(slow).ReadString('\n')
	if must(t, err); !strings.Contains(line, "100 Continue") {
		t.Fatal(line)
	}
	s.stop()
	insist.Eventually(t, "new calls are refused", func() bool {
		_, err := s.ListModels(t.Context())
		return err != nil
	})
	must(t, os.WriteFile(gate, nil, 0o600))
	must(t, <-done)
}
