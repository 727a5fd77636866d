package api

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/gen/inference"
	"github.com/accrual/accrual/server/registry"
)

// Health implements grpc.health.v1.Health. It keeps no state of its own, and so
// cannot stay green over a dead plugin.
type Health struct {
	healthv1.UnimplementedHealthServer
	Registry *registry.Registry
	// Stopping is closed when the server begins to drain.
	Stopping <-chan struct{}
	// Audit tells why the audit trail cannot be written, and so nothing scored.
	Audit func() error
}

func (h *Health) status(service string) healthv1.HealthCheckResponse_ServingStatus {
	var known, serving bool
	switch service {
	case "", accrualv1.ScoringService_ServiceDesc.ServiceName, inference.GRPCInferenceService_ServiceDesc.ServiceName:
		known, serving = true, h.Registry.Ready() && h.Audit() == nil
	case "live", accrualv1.ModelService_ServiceDesc.ServiceName:
		known, serving = true, true
	default:
		if ref, ok := strings.CutPrefix(service, "models/"); ok {
			known, serving = h.Registry.ModelReady(ref)
			serving = serving && h.Audit() == nil
		}
	}
	select {
	case <-h.Stopping:
		serving = false
	default:
	}
	switch {
	case !known:
		return healthv1.HealthCheckResponse_SERVICE_UNKNOWN
	case serving:
		return healthv1.HealthCheckResponse_SERVING
	default:
		return healthv1.HealthCheckResponse_NOT_SERVING
	}
}

// Check answers for the server, for "live", or for "models/NAME".
func (h *Health) Check(_ context.Context, req *healthv1.HealthCheckRequest) (*healthv1.HealthCheckResponse, error) {
	s := h.status(req.GetService())
	if s == healthv1.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, status.Error(codes.NotFound, `unknown service: ask for "", "live" or "models/NAME"`)
	}
	return &healthv1.HealthCheckResponse{Status: s}, nil
}

// List answers for the server, for "live", and for each name of a model.
func (h *Health) List(context.Context, *healthv1.HealthListRequest) (*healthv1.HealthListResponse, error) {
	services := []string{"", "live"}
	for _, ref := range h.Registry.Refs() {
		services = append(services, "models/"+ref)
	}
	statuses := make(map[string]*healthv1.HealthCheckResponse, len(services))
	for _, service := range services {
		if s := h.status(service); s != healthv1.HealthCheckResponse_SERVICE_UNKNOWN {
			statuses[service] = &healthv1.HealthCheckResponse{Status: s}
		}
	}
	return &healthv1.HealthListResponse{Statuses: statuses}, nil
}

// Watch sends the status, and then each change that lasts a tenth of a second.
func (h *Health) Watch(req *healthv1.HealthCheckRequest, stream healthv1.Health_WatchServer) error {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	last, stopping := healthv1.HealthCheckResponse_UNKNOWN, false
	for {
		if s := h.status(req.GetService()); s != last {
			if err := stream.Send(&healthv1.HealthCheckResponse{Status: s}); err != nil {
				return err
			}
			last = s
		}
		if stopping {
			return status.Error(codes.Unavailable, "the server is stopping")
		}
		select {
		case <-ticker.C:
		case <-h.Stopping:
			stopping = true
		case <-stream.Context().Done():
			return status.FromContextError(stream.Context().Err()).Err()
		}
	}
}
