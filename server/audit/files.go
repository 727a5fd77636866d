package audit

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/durable"
	"github.com/accrual/accrual/server/store"
)

// Chain is what is kept of a chain besides its groups. The key or the head is
// empty if it has been lost.
type Chain struct {
	Name string `json:"name"`
	Key  []byte `json:"key"`
	Head []byte `json:"head"`
}

// open returns the key and the head, as far as they are sound, and what is wrong with them.
func (c Chain) open() (k key, h head, problem string) {
	if k = c.Key; len(k) != keyBytes || k.name() != family(c.Name) {
		return nil, head{chain: c.Name}, "its key is missing or altered"
	}
	text, _, _ := strings.Cut(string(c.Head), " ")
	if h, ok := parseHead(text); ok && h.chain == c.Name && hmac.Equal(k.sign(h), c.Head) {
		return k, h, ""
	}
	return k, head{chain: c.Name}, "its head file is missing or altered"
}

// unborn reports whether the head is that of an empty chain, as a crash in put leaves it.
func (c Chain) unborn() bool { return strings.HasPrefix(string(c.Head), head{chain: c.Name}.String()) }

// keeper keeps the chains' keys and heads from someone who has only the groups.
type keeper interface {
	// chain is empty but for its name if nothing is kept of it.
	chain(ctx context.Context, name string) (Chain, error)
	// all gives each chain of which anything is kept.
	all(ctx context.Context) (map[string]Chain, error)
	// put keeps c's head and key, and leaves alone whichever of them c lacks.
	put(ctx context.Context, c Chain) error
}

// empty is a chain with no groups yet.
func empty(name string, k key) Chain { return Chain{name, k, k.sign(head{chain: name})} }

func newKey() key {
	k := make(key, keyBytes)
	_, _ = rand.Read(k) // It cannot fail.
	return k
}

// listChains returns each chain that is kept or has a row, by name.
func listChains(ctx context.Context, s *store.Store, k keeper) ([]Chain, error) {
	// A chain is kept before it has rows, so one that begins meanwhile is no fault.
	hasRows, err := chainsWithRows(ctx, s)
	if err != nil {
		return nil, err
	}
	kept, err := k.all(ctx)
	if err != nil {
		return nil, err
	}
	return joinChains(kept, hasRows), nil
}

func joinChains(kept map[string]Chain, hasRows map[string]bool) (chains []Chain) {
	for name := range hasRows {
		kept[name] = Chain{name, kept[name].Key, kept[name].Head}
	}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		if c := kept[name]; hasRows[name] || !c.unborn() {
			chains = append(chains, c)
		}
	}
	return chains
}

// folder holds CHAIN.key and CHAIN.head for each chain, and the name of the current one.
type folder string

const currentFile = "current"

func folderIn(data string) folder { return folder(filepath.Join(data, "audit")) }

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// read takes a missing file for an empty one.
func (f folder) read(name string) ([]byte, error) {
	content, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func (f folder) chain(_ context.Context, name string) (c Chain, err error) {
	if c.Name = name; !validName(name) {
		return c, nil // It came from the database, and could be any path.
	}
	if c.Key, err = f.read(name + ".key"); err == nil {
		c.Head, err = f.read(name + ".head")
	}
	return c, err
}

func (f folder) all(ctx context.Context) (map[string]Chain, error) {
	files, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	kept := map[string]Chain{}
	for _, file := range files {
		if name, kind, _ := strings.Cut(file.Name(), "."); (kind == "key" || kind == "head") && validName(name) {
			if kept[name], err = f.chain(ctx, name); err != nil {
				return nil, err
			}
		}
	}
	return kept, nil
}

// put writes the head first, so that a key without one is always a fault.
func (f folder) put(_ context.Context, c Chain) error {
	err := errors.Join(os.MkdirAll(string(f), 0o700), durable.SyncFolder(filepath.Dir(string(f))))
	if err == nil && c.Head != nil {
		err = store.WriteFile(f.path(c.Name+".head"), c.Head)
	}
	if err == nil && c.Key != nil {
		err = store.WriteFile(f.path(c.Name+".key"), c.Key)
	}
	return err
}

// current returns the chain that this folder's server last wrote.
func (f folder) current(ctx context.Context) (Chain, error) {
	name, err := f.read(currentFile)
	if err != nil {
		return Chain{}, err
	}
	return f.chain(ctx, strings.TrimSpace(string(name)))
}

func (f folder) setCurrent(name string) error {
	return store.WriteFile(f.path(currentFile), []byte(name+"\n"))
}

// advance overwrites a head in place. That needs no free space, and a write
// within one sector is whole or absent after a crash.
func (f folder) advance(k key, h head) error {
	file, err := os.OpenFile(f.path(h.chain+".head"), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(k.sign(h))
	return errors.Join(err, file.Sync(), file.Close())
}
