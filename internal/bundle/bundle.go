// Package bundle reads a model or a recipe, with the files that it names, as one
// immutable value with a digest: from a folder, from one packed file, or from
// among the shipped recipes.
package bundle

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/recipe"
)

// MaxBytes bounds a model's files together.
const MaxBytes = 256 << 20

// RecipeFile is the recipe of a model that is a folder or a packed file.
const RecipeFile = "model.yaml"

// DigestPrefix begins every digest.
const DigestPrefix = "sha256:"

// Bundle is a model or a recipe as it was when it was read.
type Bundle struct {
	Recipe *recipe.Recipe
	// Text is the recipe as it was written, or nil for a bare file.
	Text []byte
	// Files holds each file that the recipe names.
	Files map[string][]byte
	// Digest depends on the contents alone, not on where they lie.
	Digest string
	// Signer is nil unless the model is signed. One with a bad signature never opens.
	Signer ed25519.PublicKey

	signature []byte
}

// Size is the bytes of the files together.
func (b *Bundle) Size() (bytes int64) {
	for _, data := range b.Files {
		bytes += int64(len(data))
	}
	return bytes
}

// Add puts data among files under name, or if that is taken under another, which it returns.
func Add(files map[string][]byte, name string, data []byte) string {
	for files[name] != nil {
		name = "new-" + name
	}
	files[name] = data
	return name
}

// SHA256 is the hash of one of the files, in hex.
func (b *Bundle) SHA256(name string) string { return hash(b.Files[name]) }

// IsRecipe tells a recipe's path from that of a packed or bare model file.
func IsRecipe(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".yaml" || ext == ".yml"
}

// Open reads a model that is ready to score: what [OpenDraft] takes, or a bare
// model file, which goes to barePlugin unless its contents name another type.
func Open(path, barePlugin string) (*Bundle, error) {
	if resolved := resolve(path); !IsRecipe(resolved) && !isPacked(resolved) && !isShipped(path) {
		if isAbsentName(path) {
			return nil, fmt.Errorf("%s is neither a file nor a shipped recipe: give a model's path, or with --server the name of a served one", path)
		}
		return openBare(path, barePlugin)
	}
	f, err := locate(path)
	if err != nil {
		return nil, err
	}
	return f.bundle(true)
}

// OpenDraft reads a recipe that need not be fitted: a YAML file, a folder that
// holds model.yaml, a packed file, or the name of a shipped recipe.
func OpenDraft(path string) (*Bundle, error) {
	f, err := locate(path)
	if err != nil {
		return nil, err
	}
	return f.bundle(false)
}

// OpenRecipe reads what [OpenDraft] takes, with its lists but not its fitted files.
// It also returns the path of each file that the recipe names, or after an error of
// each that it had come to.
func OpenRecipe(path string) (r *recipe.Recipe, files []string, err error) {
	f, err := locate(path)
	if err != nil {
		return nil, nil, err
	}
	names := map[string][]byte{}
	if r, _, err = f.recipe(); err == nil {
		for _, name := range fittedFiles(r) {
			names[name] = nil
		}
	}
	if maps.Copy(names, f.files); f.signature != nil {
		names[SignatureFile] = nil
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		files = append(files, beside(f.place, name))
	}
	return r, files, err
}

// New makes a bundle of a recipe's text, and of those files that it names. Errors
// call the recipe place.
func New(place string, text []byte, files map[string][]byte) (*Bundle, error) {
	all := map[string][]byte{}
	maps.Copy(all, files)
	all[RecipeFile] = text
	return inMemory(place, all).bundle(false)
}

func inMemory(place string, files map[string][]byte) *folder {
	return newFolder(place, RecipeFile, func(name string, limit int) ([]byte, error) {
		data, ok := files[name]
		if !ok {
			return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		}
		return data, checkSize(name, uint64(len(data)), limit)
	})
}

// folder reads a recipe and the files beside it, each once and within MaxBytes together.
type folder struct {
	// place is what errors call the recipe, and name what fetch does.
	place, name string
	fetch       func(name string, limit int) ([]byte, error)
	files       map[string][]byte
	size        int
	// only fails if more than these files lie with the recipe. It may be nil.
	only func(names []string) error
	// signature is nil when none lies with the recipe, and signer until it is verified.
	signature []byte
	signer    ed25519.PublicKey
}

func newFolder(place, name string, fetch func(name string, limit int) ([]byte, error)) *folder {
	return &folder{place: place, name: name, fetch: fetch, files: map[string][]byte{}}
}

func (f *folder) read(name string) (data []byte, err error) {
	if data = f.files[name]; data == nil {
		if f.signer != nil {
			return nil, fmt.Errorf("%s: the signature does not cover %s", f.place, name)
		}
		data, err = f.fetch(name, MaxBytes-f.size)
		f.files[name], f.size = data, f.size+len(data)
	}
	return data, err
}

func (f *folder) recipe() (*recipe.Recipe, []byte, error) {
	text, err := f.fetch(f.name, recipe.MaxBytes)
	if err != nil {
		return nil, nil, err
	}
	// No parser sees a byte of an altered model. Another recipe in a model's folder
	// answers to the signature only if it claims to.
	if f.name == RecipeFile {
		if err := f.verify(text); err != nil {
			return nil, nil, err
		}
	}
	r, err := recipe.Parse(f.place, text, f.read)
	if err == nil {
		err = f.checkSigner(r)
	}
	return r, text, err
}

func (f *folder) bundle(fitted bool) (*Bundle, error) {
	r, text, err := f.recipe()
	if err != nil {
		return nil, err
	}
	if err := r.Fitted(); err != nil && fitted {
		return nil, fmt.Errorf("%s: %w", f.place, err)
	}
	for _, name := range fittedFiles(r) {
		if _, err := f.read(name); err != nil {
			return nil, err
		}
	}
	b := &Bundle{Recipe: r, Text: text, Files: f.files, Signer: f.signer, signature: f.signature}
	hashes := map[string]string{}
	listing := hash(text) + "\n"
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		hashes[name] = hash(b.Files[name])
		listing += hashes[name] + "\n"
	}
	for _, s := range r.Stages {
		if s.SHA256 != "" && s.SHA256 != hashes[s.File] {
			return nil, fmt.Errorf("%s: stage %s: %s has sha256 %s, not the %s that the recipe pins", f.place, s.Name, s.File, hashes[s.File], s.SHA256)
		}
	}
	b.Digest = DigestPrefix + hash([]byte(listing))
	return b, nil
}

// fittedFiles lists the files that a recipe and its variants name, and parsing does not read.
func fittedFiles(r *recipe.Recipe) []string {
	names := []string{r.Reference, r.Card, r.Probes}
	stages := r.Stages
	for _, v := range r.Variants {
		if varied, err := r.With(v.Name); err == nil {
			stages = slices.Concat(stages, varied.Stages)
		}
	}
	for _, s := range stages {
		names = append(names, s.File)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// openBare makes a model of subject row from NAME.EXT or NAME@VERSION.EXT.
func openBare(path, plugin string) (*Bundle, error) {
	data, err := read(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	file := filepath.Base(path)
	plugin = pluginOf(data, plugin)
	name, version := BareName(file)
	if err := errors.Join(recipe.CheckName(name), recipe.CheckName(version)); err != nil {
		return nil, fmt.Errorf("%s: name the file NAME.EXT or NAME@VERSION.EXT: %w", path, err)
	}
	return &Bundle{
		Recipe: &recipe.Recipe{
			Format: recipe.Format, Name: name, Version: version, Subject: recipe.Row,
			Stages: []recipe.Stage{{Name: plugin, Plugin: plugin, File: file}},
		},
		Files:  map[string][]byte{file: data},
		Digest: DigestPrefix + hash(data),
	}, nil
}

// BareName returns the name and version under which a bare file is served.
func BareName(file string) (name, version string) {
	name, version, ok := strings.Cut(strings.TrimSuffix(file, filepath.Ext(file)), "@")
	if !ok {
		version = "1"
	}
	return name, version
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
