package study

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/training"
	"github.com/accrual/accrual/server/registry"
)

// The names of a study's files. A model's is its digest.
const (
	recipeFile  = "recipe"
	columnsFile = "columns"
	// heldOutFile follows a model's digest.
	heldOutFile = "/held-out"
)

const (
	filePartBytes = 1 << 20
	// shelfTime is how long a model stays loaded with nobody using it.
	shelfTime = 30 * time.Minute
)

func (t txn) putFile(name string, data []byte) error {
	var parts [][]any
	for part := range slices.Chunk(data, filePartBytes) {
		parts = append(parts, []any{name, len(parts), part})
	}
	_, err := t.insert(`study_files (study, name, part, data)`, `ON CONFLICT DO NOTHING`, parts)
	return err
}

// file is empty if there is none.
func (t txn) file(name string) ([]byte, error) {
	parts, err := column[[]byte](t, `SELECT data FROM study_files WHERE study = $1 AND name = $2 ORDER BY part`, name)
	return slices.Concat(parts...), err
}

// dropUnusedFiles keeps only the models that the state names.
func (st *study) dropUnusedFiles() error {
	kept := []string{recipeFile, columnsFile, st.Start.Digest, st.Chosen.Digest, st.Chosen.Digest + heldOutFile}
	if st.Screening != nil {
		kept = append(kept, st.Screening.Version.Digest)
	}
	names, err := column[string](st.txn, `SELECT name FROM study_files WHERE study = $1 AND part = 0`)
	for _, name := range names {
		if err == nil && !slices.Contains(kept, name) {
			err = st.do(`DELETE FROM study_files WHERE study = $1 AND name = $2`, name)
		}
	}
	return err
}

// shelf holds the recipes and models that are in use, under their study's id and their
// file's name, which together never stand for other contents.
type shelf struct {
	mu    sync.Mutex
	items map[string]*shelved
}

// shelved is a recipe or a model.
type shelved struct {
	*bundle.Bundle
	// recipe has the study's variants.
	recipe *recipe.Recipe
	// plan is nil for a recipe of ready rows. needs is what it reads, and what fitting a draft does.
	plan  *features.Plan
	needs records.Needs

	idle *time.Timer
	mu   sync.Mutex
	// entry is nil until it is needed, and again once it has been dropped.
	entry   *registry.Entry
	dropped bool
}

// take returns one of a study's files. It is nil for no name.
func (s *shelf) take(st *study, name string) (*shelved, error) {
	if name == "" {
		return nil, nil //nolint:nilnil // No version has no model.
	}
	key := st.id + "/" + name
	s.mu.Lock()
	item := s.items[key]
	s.mu.Unlock()
	if item != nil {
		item.idle.Reset(shelfTime)
		return item, nil
	}
	item, err := unshelved(st, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := s.items[key]; first != nil {
		return first, nil
	}
	if s.items == nil {
		s.items = map[string]*shelved{}
	}
	item.idle, s.items[key] = time.AfterFunc(shelfTime, func() { s.drop(func(k string) bool { return k == key }) }), item
	return item, nil
}

func unshelved(st *study, name string) (item *shelved, err error) {
	packed, err := st.file(name)
	if err != nil {
		return nil, err
	}
	item = &shelved{}
	if item.Bundle, err = bundle.Unpack(bundle.RecipeFile, packed); err != nil {
		return nil, fault.Internal.Errorf("the study's stored recipe or model does not open: %w", err)
	}
	if item.recipe = item.Recipe; name == recipeFile {
		item.recipe, err = item.Recipe.With(st.Variants...)
	}
	if err != nil || item.recipe.Subject == recipe.Row {
		return item, err
	}
	if item.plan, err = features.Compile(item.recipe); err != nil {
		return nil, err
	}
	if item.needs = item.plan.Needs(); name == recipeFile {
		item.needs, err = training.Needs([]training.Draft{item.asDraft()})
	}
	return item, err
}

func (item *shelved) asDraft() training.Draft {
	return training.Draft{Bundle: item.Bundle, Recipe: item.recipe}
}

// keepOnly unloads a study's other models.
func (s *shelf) keepOnly(id string, digests ...string) {
	s.drop(func(key string) bool {
		name, ours := strings.CutPrefix(key, id+"/")
		return ours && name != recipeFile && !slices.Contains(digests, name)
	})
}

func (s *shelf) drop(unwanted func(key string) bool) {
	var dropped []*shelved
	s.mu.Lock()
	for key, item := range s.items {
		if unwanted(key) {
			dropped = append(dropped, item)
			delete(s.items, key)
		}
	}
	s.mu.Unlock()
	for _, item := range dropped {
		item.idle.Stop()
		item.mu.Lock()
		if item.dropped = true; item.entry != nil {
			item.entry.Release()
			item.entry = nil
		}
		item.mu.Unlock()
	}
}

// acquire returns a model that the caller must release.
func (s *Service) acquire(ctx context.Context, item *shelved) (*registry.Entry, error) {
	item.mu.Lock()
	defer item.mu.Unlock()
	if item.entry != nil {
		return item.entry.Hold(), nil
	}
	m, err := s.loadModel(ctx, item.Bundle)
	if err != nil {
		return nil, err
	}
	entry := registry.NewEntry(m)
	if !item.dropped {
		item.entry = entry.Hold()
	}
	return entry, nil
}
