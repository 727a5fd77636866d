// Package bundle reads a model or a recipe, with the files that it names, as one
// immutable value with a digest: from a folder, from one packed file, or from
// among the shipped recipes.
package bundle

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
