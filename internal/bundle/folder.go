package bundle

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"maps"
	"slices"

	"github.com/accrual/accrual/internal/recipe"
)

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

func inMemory(place string, files map[string][]byte) *folder {
	return newFolder(place, RecipeFile, func(name string, limit int) ([]byte, error) {
		data, err := recipe.Files(files)(name)
		return data, cmp.Or(err, checkSize(name, uint64(len(data)), limit))
	})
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
