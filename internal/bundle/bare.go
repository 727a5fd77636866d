package bundle

import (
	"bytes"
	"regexp"
	"sync"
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
