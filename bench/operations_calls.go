//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/gen/inference"
	"github.com/accrual/accrual/server/guard"
)

// visitor makes the calls that no command does, with the first token.
type visitor struct {
	*client.Client
	ctx    context.Context
	office *office
	web    *web
}

// timeCall leaves out the connecting, and counts the server's CPU time alone.
func (o *office) timeCall(call func(*visitor) error) (took cost, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	v := &visitor{ctx: ctx, office: o}
	if v.web, err = o.web(); err != nil {
		return took, err
	}
	defer v.web.CloseIdleConnections()
	if v.Client, err = client.New(o.words["SERVER"], client.WithToken(v.web.token)); err != nil {
		return took, err
	}
	defer v.Close()
	if err := v.connect(); err != nil {
		return took, err
	}
	before, began := cpuTimeEver(o.server.cmd.Process.Pid), time.Now()
	err = call(v)
	took.latency = microseconds(time.Since(began))
	took.cpu = microseconds(cpuTimeEver(o.server.cmd.Process.Pid) - before)
	return took, err
}

func (v *visitor) connect() error {
	conn := v.Conn()
	conn.Connect()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if !conn.WaitForStateChange(v.ctx, state) {
			return v.ctx.Err()
		}
	}
	return nil
}

// expect fails on an error or a wrong answer.
func expect(right bool, answer any, errs ...error) error {
	if err := errors.Join(errs...); err != nil || right {
		return err
	}
	return fmt.Errorf("a wrong answer: %.500s", fmt.Sprint(answer))
}

// serveSites returns once the server has the model of sites.
func (o *office) serveSites([]byte) error {
	if err := os.Link(o.input("sites.accrual"), o.input("models", "sites.accrual")); err != nil {
		return err
	}
	_, err := o.timeCall(func(v *visitor) error {
		for v.ctx.Err() == nil {
			if _, err := v.DescribeModel(v.ctx, "sites"); err == nil {
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
		return v.ctx.Err()
	})
	return err
}

// packSites gzips the tables, as the page does.
func (o *office) packSites([]byte) error {
	for _, name := range strings.Fields("history.csv plan.csv studies.csv sites.csv links.csv claims.csv referrals.csv publications.csv trials.csv cohort.yaml") {
		data, err := os.ReadFile(o.input("net", name))
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, writeErr := w.Write(data)
		if err := errors.Join(err, writeErr, w.Close()); err != nil {
			return err
		}
		o.siteFiles = append(o.siteFiles, &accrualv1.SiteFile{Table: strings.TrimSuffix(name, path.Ext(name)), Name: name, Data: packed.Bytes()})
	}
	return nil
}

func planSites(v *visitor) error {
	req := &accrualv1.PlanSitesRequest{Model: "sites", Files: v.office.siteFiles, Options: &accrualv1.ForecastOptions{Target: 100}}
	resp, err := accrualv1.NewForecastServiceClient(v.Conn()).PlanSites(v.ctx, req)
	return expect(fmt.Sprint(len(resp.GetRanking())) == v.office.words["SITES"], resp, err)
}

func inspectModel(v *visitor) error {
	resp, err := accrualv1.NewInspectionServiceClient(v.Conn()).InspectModel(v.ctx, &accrualv1.InspectModelRequest{Model: "ra"})
	return expect(resp.GetCard() != nil, resp, err)
}

func describeModel(v *visitor) error {
	m, err := v.DescribeModel(v.ctx, "ra")
	return expect(m.GetVersion() == "1", m, err)
}

func inferenceFacts(v *visitor) error {
	c := inference.NewGRPCInferenceServiceClient(v.Conn())
	live, liveErr := c.ServerLive(v.ctx, &inference.ServerLiveRequest{})
	ready, readyErr := c.ServerReady(v.ctx, &inference.ServerReadyRequest{})
	server, serverErr := c.ServerMetadata(v.ctx, &inference.ServerMetadataRequest{})
	model, modelErr := c.ModelReady(v.ctx, &inference.ModelReadyRequest{Name: "ra"})
	facts, err := c.ModelMetadata(v.ctx, &inference.ModelMetadataRequest{Name: "ra"})
	return expect(live.GetLive() && ready.GetReady() && server.GetName() != "" && model.GetReady() && facts.GetInputs() != nil,
		[]any{live, ready, server, model, facts}, liveErr, readyErr, serverErr, modelErr, err)
}

func health(v *visitor) error {
	const serving = grpc_health_v1.HealthCheckResponse_SERVING
	c := grpc_health_v1.NewHealthClient(v.Conn())
	one, oneErr := c.Check(v.ctx, &grpc_health_v1.HealthCheckRequest{})
	all, allErr := c.List(v.ctx, &grpc_health_v1.HealthListRequest{})
	watch, err := c.Watch(v.ctx, &grpc_health_v1.HealthCheckRequest{})
	if err != nil {
		return err
	}
	first, err := watch.Recv()
	return expect(one.GetStatus() == serving && all.GetStatuses()[""].GetStatus() == serving && first.GetStatus() == serving, []any{one, all, first}, oneErr, allErr, err)
}

// reflection asks both versions, whose messages are the same on the wire.
func reflection(v *visitor) error {
	for _, service := range []*grpc.ServiceDesc{&grpc_reflection_v1.ServerReflection_ServiceDesc, &grpc_reflection_v1alpha.ServerReflection_ServiceDesc} {
		stream, err := v.Conn().NewStream(v.ctx, &service.Streams[0], "/"+service.ServiceName+"/ServerReflectionInfo")
		if err != nil {
			return err
		}
		req := &grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}
		resp := &grpc_reflection_v1.ServerReflectionResponse{}
		err = errors.Join(stream.SendMsg(req), stream.CloseSend(), stream.RecvMsg(resp))
		if err := expect(resp.GetListServicesResponse().GetService() != nil && errors.Is(stream.RecvMsg(resp), io.EOF), resp, err); err != nil {
			return err
		}
	}
	return nil
}

func signInAndOut(v *visitor) error {
	browser := v.office.server.web("", 1)
	defer browser.CloseIdleConnections()
	c := accrualv1.NewSessionServiceClient(browser)
	_, describeErr := c.DescribeSignIn(v.ctx, &accrualv1.DescribeSignInRequest{})
	link, linkErr := accrualv1.NewSessionServiceClient(v.Conn()).CreateSignInLink(v.ctx, &accrualv1.CreateSignInLinkRequest{TokenName: "ann"})
	in, inErr := c.SignIn(v.ctx, &accrualv1.SignInRequest{Code: link.GetCode()})
	browser.token = in.GetSecret()
	session, sessionErr := c.GetSession(v.ctx, &accrualv1.GetSessionRequest{})
	_, err := c.SignOut(v.ctx, &accrualv1.SignOutRequest{})
	return expect(session.GetPrincipal() == "token:ann", session, describeErr, linkErr, inErr, sessionErr, err)
}

func page(v *visitor) error {
	html, err := v.web.fetch(v.ctx, http.MethodGet, guard.PagePath, nil)
	asset := regexp.MustCompile(`assets/[\w/.-]+\.js`).Find(html)
	if err := expect(asset != nil, string(html), err); err != nil {
		return err
	}
	script, err := v.web.fetch(v.ctx, http.MethodGet, "/"+string(asset), nil)
	return expect(len(script) > 0, string(asset), err)
}

func metrics(v *visitor) error {
	series, err := v.web.scrape(v.ctx)
	return expect(series["accrual_audit_writable"] == 1, series, err)
}
