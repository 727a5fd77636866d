package bundle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/suggest"
	"github.com/accrual/accrual/recipes"
)

// locate finds the recipe that a user means by path.
func locate(path string) (*folder, error) {
	if isShipped(path) {
		return shipped(path), nil
	}
	if isAbsentName(path) {
		return nil, fmt.Errorf("%s is neither a file nor a shipped recipe%s; those are %s", path, suggest.Hint(path, recipes.Names()), strings.Join(recipes.Names(), ", "))
	}
	if inside := resolve(path); inside != path && isAbsent(inside) {
		return nil, fmt.Errorf("%s is a folder with no %s: name a recipe or a model, ahead of any records", path, RecipeFile)
	}
	if path = resolve(path); isPacked(path) {
		data, err := read(path, MaxBytes)
		if err != nil {
			return nil, err
		}
		return unpack(path, path+"/"+RecipeFile, data)
	}
	f := newFolder(path, filepath.Base(path), func(name string, limit int) ([]byte, error) { return read(beside(path, name), limit) })
	f.only = func(names []string) error { return holdsOnly(filepath.Dir(path), names) }
	return f, nil
}

// holdsOnly passes over hidden files, which file managers and mounts leave about.
func holdsOnly(dir string, names []string) error {
	expected := map[string]bool{}
	for _, name := range names {
		for ; name != "."; name = path.Dir(name) {
			expected[name] = true
		}
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || expected[name]:
			return err
		case !strings.HasPrefix(entry.Name(), "."):
			return fmt.Errorf("%.200q was added to its folder", name)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

// Shipped returns a shipped recipe, and never reads the disk.
func Shipped(name string) (*Bundle, error) {
	if !slices.Contains(recipes.Names(), name) {
		return nil, fmt.Errorf("no recipe %.100q is shipped: there are %s", name, strings.Join(recipes.Names(), ", "))
	}
	return shipped(name).bundle(false)
}

func shipped(name string) *folder {
	return newFolder(name+recipes.Ext, name+recipes.Ext, func(name string, _ int) ([]byte, error) { return fs.ReadFile(recipes.Files, name) })
}

// isShipped lets the user's own recipe of the same name come first.
func isShipped(name string) bool {
	return slices.Contains(recipes.Names(), name) && isAbsent(resolve(name))
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// isAbsentName tells a name, which the user cannot have meant as a path.
func isAbsentName(path string) bool {
	return path == filepath.Base(path) && filepath.Ext(path) == "" && isAbsent(path)
}

func beside(path, name string) string {
	return filepath.Join(filepath.Dir(path), filepath.FromSlash(name))
}

func resolve(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, RecipeFile)
	}
	return path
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
	if err := checkSize(path, uint64(info.Size()), limit); err != nil {
		return nil, err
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

var errTooLarge = errors.New("over the limit")

func checkSize(place string, size uint64, limit int) error {
	if size > uint64(limit) {
		return fmt.Errorf("%s: %w, which is %d MiB for a recipe and %d MiB for a model's files together", place, errTooLarge, recipe.MaxBytes>>20, MaxBytes>>20)
	}
	return nil
}
