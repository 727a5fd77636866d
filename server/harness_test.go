package server_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/accrual/accrual/client"
	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server"
	"github.com/accrual/accrual/server/auth"
	"github.com/accrual/accrual/server/host"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func TestMain(m *testing.M) { fakeplugin.Main(m) }

// files maps paths in a models folder to a recipe's text or a fake model.
type files map[string]any

func with(f fakeplugin.File, change func(*fakeplugin.File)) fakeplugin.File {
	change(&f)
	return f
}

func logistic(f *fakeplugin.File) { f.Link = pluginv1.Link_LINK_LOGIT }
func poisson(f *fakeplugin.File)  { f.Link = pluginv1.Link_LINK_LOG }

// screen scores age + 10 × (RA codes in a year) + 100 × methotrexate, with the
// file's columns in another order than the recipe's.
var screen = files{
	"screen/model.yaml": `
name: screen
version: 3
features:
  - {name: mtx, codes: {rxnorm: ["6851"]}, value: present}
  - {name: ra, codes: {icd10: [M05]}, windows: [1y]}
  - {name: age, field: age}
stages: [{name: s, plugin: fake, file: w.json}]
cutoff: {score: 70}
`,
	"screen/w.json": fakeplugin.Named("age", "ra_1y", "mtx"),
}

type running struct {
	*client.Client
	dir, data, address string
	// stop begins the drain.
	stop context.CancelFunc
}

func (f files) write(t *testing.T, dir string) {
	for name, content := range f {
		data := []byte(nil)
		if text, ok := content.(string); ok {
			data = []byte(text)
		} else {
			data = content.(fakeplugin.File).Bytes()
		}
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
}

func serve(t *testing.T, models ...files) running {
	t.Parallel()
	return serveWith(t, server.Config{}, models...)
}

// serveWith's client has no credentials, and no TLS.
func serveWith(t *testing.T, config server.Config, models ...files) running {
	return serveIn(t, config, t.TempDir(), models...)
}

func serveIn(t *testing.T, config server.Config, data string, models ...files) running {
	dir := t.TempDir()
	for _, f := range models {
		f.write(t, dir)
	}
	config.BarePlugin, config.Plugins = fakeplugin.Name, host.Config{Builtin: map[string][]string{fakeplugin.Name: fakeplugin.Command(false)}}
	s := server.New(config)
	must(t, s.Watch(dir))
	must(t, s.OpenData(t.Context(), data))
	listener, err := s.Listen(t.Context(), "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener) }()
	c, err := client.New(listener.Addr().String(), client.WithRetryTime(0))
	must(t, err)
	t.Cleanup(func() {
		must(t, c.Close())
		must(t, <-served)
		must(t, s.Close())
	})
	return running{c, dir, data, listener.Addr().String(), stop}
}

func (s running) dial(t *testing.T, options ...grpc.DialOption) *client.Client {
	c, err := client.New(s.address, append(options, client.WithRetryTime(0))...)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (s running) firstToken(t *testing.T) string {
	text, err := os.ReadFile(filepath.Join(s.data, auth.FirstTokenFile))
	must(t, err)
	return strings.TrimSpace(string(text))
}

// trail waits until the audit trail has so many entries that match a query.
func (s running) trail(t *testing.T, query *accrualv1.QueryAuditRequest, n int, options ...grpc.DialOption) (entries []*accrualv1.AuditEntry) {
	t.Helper()
	c := accrualv1.NewAuditServiceClient(s.dial(t, append(options, client.WithToken(s.firstToken(t)))...).Conn())
	insist.Eventually(t, "the audit trail has the entries", func() bool {
		resp, err := c.QueryAudit(t.Context(), query)
		must(t, err)
		entries = resp.GetEntries()
		return len(entries) >= n
	})
	return entries
}

var must = insist.NoError

func wantStatus(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	if s := status.Convert(err); s.Code() != code || !strings.Contains(s.Message(), text) {
		t.Errorf("got %v; want %v with %q", err, code, text)
	}
}

func fakeRecipe(stage string) *accrualv1.TrainOptions {
	text := "name: m\nstages:\n  - {name: s, plugin: fake, " + stage + "}\n"
	return &accrualv1.TrainOptions{Recipe: &accrualv1.RecipeSource{Source: &accrualv1.RecipeSource_Text{Text: text}}}
}
