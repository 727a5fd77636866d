package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/accrual/accrual/internal/recipe"
)

var linearFormat = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"format"\s*:\s*"accrual-linear"`) })

// pluginOf tells a bare file's model type by its contents. XGBoost's formats have
// no mark in common, so a file with none of these goes to the fallback.
func pluginOf(data []byte, fallback string) string {
	line, _, _ := bytes.Cut(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n"))
	switch string(bytes.TrimRight(line, "\r")) {
	case "tree":
		return "lightgbm"
	case "accrual-trees":
		return "forest"
	}
	// The first test spares a large XGBoost file the second, which is far slower.
	if bytes.Contains(data, []byte(`"accrual-linear"`)) && linearFormat().Match(data) {
		return "linear"
	}
	return fallback
}

// WithRecipe gives a bare model file the recipe that it needs to be packed, and returns
// any other bundle as it is.
func (b *Bundle) WithRecipe() (*Bundle, error) {
	if b.Text != nil {
		return b, nil
	}
	return New(RecipeFile, b.Recipe.Bare(), b.Files)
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
