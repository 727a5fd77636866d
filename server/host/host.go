// Package host runs one plugin process for each model type, and feeds it. It
// starts a process when a model needs one, coalesces waiting requests into
// batches, and replaces a process that dies or hangs without failing the
// requests that were not to blame.
package host

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/pipeline"
)

// Config is a host's settings. The zero value of each field is its default.
type Config struct {
	// Builtin gives the command line of each model type that needs no file in Dir.
	Builtin map[string][]string
	// Dir holds further plugins, each an executable NAME or a NAME.py for the model
	// type NAME. They may come and be replaced at any time.
	Dir string
	// Python is the interpreter of those that need one.
	Python string
	// WorkDir is the private folder in which those plugins get a folder each, and
	// files are kept for a restart.
	WorkDir string
	// Sandbox is the start of a command line that gives its other arguments to
	// sandbox.Exec. If it is set, each of Builtin must call sandbox.Enter. Without
	// it no plugin is confined.
	Sandbox []string
	// Allow is what plugins may read besides their needs, and Private is what they
	// may not, wherever it lies.
	Allow, Private []string
	// MemoryBytes bounds each process group, on Linux. The default is half the machine's.
	MemoryBytes int64
	// Output is given all that plugins print, which may quote rows. It may be nil.
	Output io.Writer
	// Engine is used by each stage whose plugin offers it, whatever the stage says.
	Engine string
	// CallTimeout is how long one batch may take before the plugin counts as
	// hung. A load or a start may take six times as long.
	CallTimeout time.Duration
	// QueueRequests and QueueBytes bound each model's queue of small requests,
	// and apart from it that of bulk ones.
	QueueRequests, QueueBytes int
	Log                       *slog.Logger
	// Observer may be nil.
	Observer Observer
}

// Observer counts what the plugins do.
type Observer interface {
	PluginBatch(plugin string, rows int)
	PluginRestart(plugin string)
}

// Queue is how many requests wait for one plugin.
type Queue struct {
	Plugin      string
	Small, Bulk int
}

// Queues has an entry for each plugin that serves a model.
func (h *Host) Queues() (all []Queue) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, s := range h.supervisors {
		q := Queue{Plugin: name}
		s.mu.Lock()
		for m := range s.models {
			q.Small, q.Bulk = q.Small+m.small.requests, q.Bulk+m.bulk.requests
		}
		s.mu.Unlock()
		all = append(all, q)
	}
	return all
}

// DefaultCallTimeout is far above the time of a batch, which the host sizes to
// take a twentieth of a second.
const DefaultCallTimeout = 10 * time.Second

// Host implements [pipeline.Loader].
type Host struct {
	config  Config
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	warned  sync.Map
	// mishaps outlast a plugin's supervisor, which ends with its last model.
	mishaps mishaps

	mu          sync.Mutex
	supervisors map[string]*supervisor
	lastID      uint64
}

// New starts no process.
func New(config Config) *Host {
	config.CallTimeout = cmp.Or(config.CallTimeout, DefaultCallTimeout)
	config.QueueRequests = cmp.Or(config.QueueRequests, 8192)
	config.QueueBytes = cmp.Or(config.QueueBytes, 256<<20)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	config.MemoryBytes = cmp.Or(config.MemoryBytes, machineMemory()/2)
	// A plugin runs in another folder.
	config.Allow, config.Private = absolute(config.Allow...), absolute(config.Private...)
	for _, dir := range []*string{&config.Dir, &config.WorkDir} {
		if full := absolute(*dir); full != nil {
			*dir = full[0]
		}
	}
	sweepSocketDirs()
	ctx, cancel := context.WithCancel(context.Background())
	return &Host{config: config, ctx: ctx, cancel: cancel, supervisors: map[string]*supervisor{}}
}

// Close fails the requests that are waiting, and returns once every plugin
// process has ended.
func (h *Host) Close() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.running.Wait()
}

// Load gives a fitted file to the plugin of its type. The host keeps the file,
// to load it again after a restart.
func (h *Host) Load(ctx context.Context, plugin string, header *pluginv1.LoadHeader, file []byte) (pipeline.Scorer, error) {
	h.mu.Lock()
	running := h.supervisors[plugin] != nil
	h.mu.Unlock()
	if !running {
		if _, err := h.find(ctx, plugin); err != nil {
			return nil, err
		}
	}
	kept, err := h.newSpool(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	m, err := h.attach(plugin, header, kept)
	if err != nil {
		_ = kept.Close()
		return nil, err
	}
	if err := m.supervisor.do(ctx, []*job{{model: m, kind: load}}); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// attach adds a model to its plugin's supervisor, which it starts if need be.
func (h *Host) attach(plugin string, header *pluginv1.LoadHeader, file *spool) (*model, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return nil, errStopping
	}
	s := h.supervisors[plugin]
	if s == nil {
		s = newSupervisor(h, plugin)
		h.supervisors[plugin] = s
		h.running.Go(s.run)
	}
	h.lastID++
	m := &model{supervisor: s, id: h.lastID, header: header, file: file}
	s.add(m)
	return m, nil
}

// detach removes a model, and ends its plugin's process if it was the last.
func (h *Host) detach(m *model) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := m.supervisor; s.remove(m) == 0 && h.supervisors[s.name] == s {
		delete(h.supervisors, s.name)
		s.retire()
	}
}
