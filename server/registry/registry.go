// Package registry maps names, versions, aliases and digests to loaded models, and
// keeps them in step with a folder and the database. A request holds the model that
// it began with, so a swap fails none.
package registry

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/suggest"
)

// Entry is a model with a count of its holders. The last to let go unloads it.
type Entry struct {
	*pipeline.Model
	Scores Distribution
	// Path is that of a model in the models folder, and empty for any other.
	Path    string
	holders atomic.Int64
	shadow  atomic.Pointer[Shadow]
}

// NewEntry returns an entry that the caller holds.
func NewEntry(m *pipeline.Model) *Entry {
	e := &Entry{Model: m}
	e.Scores.probabilities = m.Link() == pluginv1.Link_LINK_LOGIT
	e.holders.Store(1)
	return e
}

// Hold adds a holder to an entry that the caller holds.
func (e *Entry) Hold() *Entry {
	e.holders.Add(1)
	return e
}

// Release lets go of the entry.
func (e *Entry) Release() {
	if e.holders.Add(-1) == 0 {
		e.Close()
	}
}

// Problem is a file, a stored model or an alias that is not served.
type Problem struct {
	// Path is relative to the models folder, or else is NAME@VERSION or NAME:ALIAS.
	Path string
	// Name is the model that the file seems to be meant as.
	Name    string
	Message string
	// starting is the version of a model that has been loading since the server's start.
	starting string
}

// Registry is safe for concurrent use.
type Registry struct {
	published chan struct{}
	// opening is set until the stored models have been tried, and then closed.
	opening atomic.Pointer[chan struct{}]
	trials  trials

	mu sync.RWMutex
	// The registry is a holder of each entry in these two.
	folder, stored offer
	table
}

// New returns a registry whose lookups wait for the first Publish.
func New() *Registry {
	return &Registry{published: make(chan struct{}), trials: trials{queue: make(chan trial, maxTrials)}}
}

// Publish replaces what is served beside the stored models, in one step. The
// registry becomes one more holder of each entry.
func (r *Registry) Publish(entries []*Entry, problems []Problem) {
	r.replace(&r.folder, offer{entries: entries, problems: problems})
}

func (r *Registry) replace(source *offer, with offer) {
	for _, e := range with.entries {
		e.holders.Add(1)
	}
	r.mu.Lock()
	old := source.entries
	*source = with
	r.rebuild()
	if source == &r.folder && !r.started() {
		close(r.published)
	}
	r.mu.Unlock()
	for _, e := range old {
		e.Release()
	}
}

func (e *Entry) label() string { return e.Ref.GetName() + "@" + e.Ref.GetVersion() }

// Acquire finds NAME, NAME@VERSION, NAME:ALIAS or a digest. The caller must release it.
func (r *Registry) Acquire(ctx context.Context, ref string) (*Entry, error) {
	if err := r.wait(ctx); err != nil {
		return nil, err
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	e := r.byRef[ref]
	if e == nil {
		return nil, r.notFound(ref)
	}
	e.holders.Add(1)
	return e, nil
}

func (r *Registry) wait(ctx context.Context) error {
	if opening := r.opening.Load(); opening != nil {
		if err := waitFor(ctx, *opening); err != nil {
			return err
		}
	}
	if r.started() {
		return nil
	}
	return waitFor(ctx, r.published)
}

func waitFor(ctx context.Context, closed <-chan struct{}) error {
	select {
	case <-closed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *Registry) started() bool {
	select {
	case <-r.published:
		return true
	default:
		return false
	}
}

func (r *Registry) notFound(ref string) error {
	if ref == "" {
		return fault.Invalid.Errorf("the request names no model")
	}
	if strings.HasPrefix(ref, bundle.DigestPrefix) {
		return fault.NotFound.Errorf("no served model has the digest %.71s", ref)
	}
	ref = fmt.Sprintf("%.300s", ref)
	name, _, _ := strings.Cut(ref, "@")
	name, alias, byAlias := strings.Cut(name, ":")
	var reasons []string
	kind := fault.NotFound
	if _, ok := r.stored.aliases[aliasKey{name, alias}]; byAlias && !ok && r.versions(name) != nil {
		reasons = append(reasons, "it has no such alias")
	}
	if versions := r.versions(name); versions != nil {
		reasons = append(reasons, "its versions are "+strings.Join(versions, ", "))
	}
	for _, p := range r.problems {
		if p.Name == name {
			if reasons = append(reasons, p.Message); p.starting != "" {
				kind = fault.Unavailable
			}
		}
	}
	if reasons == nil {
		return fault.NotFound.Errorf("there is no model %q%s", ref, suggest.Hint(name, slices.Sorted(maps.Keys(r.byRef))))
	}
	return kind.Errorf("model %q is not served: %s", ref, strings.Join(reasons, "; "))
}

// Versions lists a model's versions, newest first.
func (r *Registry) Versions(name string) []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.versions(name)
}

func (r *Registry) versions(name string) (versions []string) {
	for _, e := range r.entries {
		if e.Ref.GetName() == name {
			versions = append(versions, e.Ref.GetVersion())
		}
	}
	return versions
}

// Refs lists each name, version and alias that selects a model now, in no order.
func (r *Registry) Refs() (refs []string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for ref, e := range r.byRef {
		if ref != e.Ref.GetDigest() {
			refs = append(refs, ref)
		}
	}
	return refs
}

// IsDefault reports whether e's name alone selects it.
func (r *Registry) IsDefault(e *Entry) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byRef[e.Ref.GetName()] == e
}

// About gives e's aliases, and the name of the key under which it was imported.
func (r *Registry) About(e *Entry) (aliases []string, key string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.aliases[e], r.stored.keys[e.Ref.GetDigest()]
}

// List returns what is served and what is not. The entries are only for reading
// about: the caller does not hold them.
func (r *Registry) List(ctx context.Context) ([]*Entry, []Problem, error) {
	if err := r.wait(ctx); err != nil {
		return nil, nil, err
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.entries, r.problems, nil
}

// Ready reports whether every served model can score. A registry that has only
// problems is not ready.
func (r *Registry) Ready() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.settled() && (len(r.entries) > 0 || len(r.problems) == 0) &&
		!slices.ContainsFunc(r.entries, func(e *Entry) bool {
			// A dropped-in plugin must not take the other models out of service with it.
			return !e.Ready() && (!e.DroppedIn() || !slices.ContainsFunc(r.entries, (*Entry).Ready))
		})
}

// ModelReady reports whether one model is served, and whether it can score.
func (r *Registry) ModelReady(ref string) (served, ready bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	e := r.byRef[ref]
	if e == nil || !r.settled() {
		return false, false
	}
	return true, e.Ready()
}

func (r *Registry) settled() bool { return r.started() && r.opening.Load() == nil }
