// Package bundle reads a model from disk: its recipe and the files that the
// recipe names, as one immutable value with a digest.
package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/recipe"
)

// MaxBytes bounds a model's files together.
const MaxBytes = 256 << 20

// RecipeFile is the recipe of a model that is a folder.
const RecipeFile = "model.yaml"

// DigestPrefix begins every digest.
const DigestPrefix = "sha256:"

// Bundle is a model as it was when it was read.
type Bundle struct {
	Recipe *recipe.Recipe
	// Text is the recipe as it was written, or nil for a bare file.
	Text []byte
	// Files holds each file that the recipe names.
	Files map[string][]byte
	// Digest depends on the contents alone, not on where they lie.
	Digest string
}

// IsRecipe tells a recipe's path from that of a bare model file.
func IsRecipe(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".yaml" || ext == ".yml"
}

// Open reads a recipe, a folder that holds model.yaml, or a bare model file,
// which goes to barePlugin.
func Open(path, barePlugin string) (*Bundle, error) {
	path = resolve(path)
	if !IsRecipe(path) {
		return openBare(path, barePlugin)
	}
	f := newFolder(path)
	r, text, err := f.recipe(path)
	if err != nil {
		return nil, err
	}
	if err := checkFitted(r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range fittedFiles(r) {
		if _, err := f.read(name); err != nil {
			return nil, err
		}
	}
	b := &Bundle{Recipe: r, Text: text, Files: f.files}
	hashes := map[string]string{}
	listing := hash(text) + "\n"
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		hashes[name] = hash(b.Files[name])
		listing += hashes[name] + "\n"
	}
	for _, s := range r.Stages {
		if s.SHA256 != "" && s.SHA256 != hashes[s.File] {
			return nil, fmt.Errorf("%s: stage %s: %s has sha256 %s, not the %s that the recipe pins", path, s.Name, s.File, hashes[s.File], s.SHA256)
		}
	}
	b.Digest = DigestPrefix + hash([]byte(listing))
	return b, nil
}

// OpenRecipe reads a recipe, or a folder's model.yaml, with its lists but not its
// fitted files. It also returns the path of each file that the recipe names, or
// after an error of each that it had come to.
func OpenRecipe(path string) (r *recipe.Recipe, files []string, err error) {
	path = resolve(path)
	f := newFolder(path)
	names := map[string][]byte{}
	if r, _, err = f.recipe(path); err == nil {
		for _, name := range fittedFiles(r) {
			names[name] = nil
		}
	}
	maps.Copy(names, f.files)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		files = append(files, f.path(name))
	}
	return r, files, err
}

// folder reads the files beside a recipe, each once and within MaxBytes together.
type folder struct {
	dir   string
	files map[string][]byte
	size  int
}

func newFolder(recipePath string) *folder {
	return &folder{dir: filepath.Dir(recipePath), files: map[string][]byte{}}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *folder) read(name string) (data []byte, err error) {
	if data = f.files[name]; data == nil {
		data, err = read(f.path(name), MaxBytes-f.size)
		f.files[name], f.size = data, f.size+len(data)
	}
	return data, err
}

func (f *folder) recipe(path string) (*recipe.Recipe, []byte, error) {
	text, err := read(path, recipe.MaxBytes)
	if err != nil {
		return nil, nil, err
	}
	r, err := recipe.Parse(path, text, f.read)
	return r, text, err
}

func fittedFiles(r *recipe.Recipe) []string {
	names := []string{r.Reference}
	for _, s := range r.Stages {
		names = append(names, s.File)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func resolve(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, RecipeFile)
	}
	return path
}

func checkFitted(r *recipe.Recipe) error {
	if len(r.Stages) == 0 {
		return errors.New("the recipe has no stages, so it gives features but no score")
	}
	for _, s := range r.Stages {
		if s.File == "" {
			return fmt.Errorf("stage %s is not fitted: it names no file", s.Name)
		}
	}
	if r.Cutoff != nil && r.Cutoff.Score == nil {
		return errors.New("the cutoff is not fitted: give it a score")
	}
	return nil
}

// openBare makes a model of subject row from NAME.EXT or NAME@VERSION.EXT.
func openBare(path, plugin string) (*Bundle, error) {
	data, err := read(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	file := filepath.Base(path)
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

// read takes only regular files: a pipe or a device could block or never end.
func read(path string, limit int) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	if info.Size() > int64(limit) {
		return nil, fmt.Errorf("%s: over the limit, which is %d MiB for a recipe and %d MiB for a model's files together", path, recipe.MaxBytes>>20, MaxBytes>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
