package server_test

import (
	"context"
	"testing"

	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/accrual/accrual/client"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server"
	"github.com/accrual/accrual/server/auth"
	"github.com/accrual/accrual/server/host"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func TestTheHealthPortTellsOnlyOfReadinessAndLife(t *testing.T) {
	t.Parallel()
	models := t.TempDir()
	files{"m.json": "broken"}.write(t, models)
	s := server.New(server.Config{
		Auth: auth.Config{Required: true}, BarePlugin: fakeplugin.Name,
		Plugins: host.Config{Builtin: map[string][]string{fakeplugin.Name: fakeplugin.Command(false)}},
	})
	defer func() { must(t, s.Close()) }()
	must(t, s.OpenData(t.Context(), t.TempDir()))
	must(t, s.Watch(models))
	ctx, drain := context.WithCancel(t.Context())
	defer drain()
	address, stop, err := s.ServeHealth(ctx, "127.0.0.1:0")
	must(t, err)
	defer stop()
	c, err := client.New(address.String())
	must(t, err)
	defer c.Close()
	health := healthv1.NewHealthClient(c.Conn())
	serving := func(service string) bool {
		resp, err := health.Check(t.Context(), &healthv1.HealthCheckRequest{Service: service})
		must(t, err)
		return resp.GetStatus() == healthv1.HealthCheckResponse_SERVING
	}
	if serving("") || !serving("live") {
		t.Error("with a broken model, it should be live and not ready")
	}
	files{"m.json": fakeplugin.Named("x")}.write(t, models)
	insist.Eventually(t, "it is ready", func() bool { return serving("") })

	_, err = health.Check(t.Context(), &healthv1.HealthCheckRequest{Service: "models/m"})
	wantStatus(t, err, codes.NotFound, "unknown service")
	_, err = health.List(t.Context(), &healthv1.HealthListRequest{})
	wantStatus(t, err, codes.Unimplemented, "")
	_, err = c.ListModels(t.Context())
	wantStatus(t, err, codes.Unimplemented, "")

	if drain(); serving("") || !serving("live") {
		t.Error("while it drains, it should be live and not ready")
	}
}
