package bundle

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/recipe"
)

// SignatureFile lies beside the recipe of a signed model. Its lines are a heading, the
// public key, each file's SHA-256 and name, and the signature of all those lines.
const SignatureFile = "model.sig"

const (
	signatureHeading = "accrual signature "
	signatureFormat  = 1
)

// Sign returns the model under key's signature, in place of any other. Its recipe
// names the signer, so that it does not open once the signature is taken away.
func (b *Bundle) Sign(key ed25519.PrivateKey) (*Bundle, error) {
	public := ed25519.PublicKey(key[ed25519.SeedSize:])
	files, err := b.entries()
	if err != nil {
		return nil, err
	}
	delete(files, SignatureFile)
	files[RecipeFile] = b.Recipe.Rewrite(map[string]string{"signer": Fingerprint(public)})
	text := fmt.Appendf(nil, "%s%d\nkey %x\n", signatureHeading, signatureFormat, []byte(public))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text = fmt.Appendf(text, "%s  %s\n", hash(files[name]), name)
	}
	files[SignatureFile] = fmt.Appendf(text, "signature %x\n", ed25519.Sign(key, text))
	return inMemory(RecipeFile, files).bundle(true)
}

// parseSignature returns the signer and the hash of each file.
func parseSignature(text []byte) (ed25519.PublicKey, map[string]string, error) {
	damaged := errors.New(SignatureFile + " is damaged")
	lines := strings.SplitN(string(text), "\n", MaxEntries+4)
	format, err := strconv.Atoi(strings.TrimPrefix(lines[0], signatureHeading))
	if err == nil && format > signatureFormat {
		return nil, nil, fmt.Errorf("signature format %d %w", format, errNewer)
	}
	if len(lines) < 5 || lines[0] != signatureHeading+strconv.Itoa(signatureFormat) {
		return nil, nil, damaged
	}
	last := lines[len(lines)-2]
	key, _ := hex.DecodeString(strings.TrimPrefix(lines[1], "key ")) // The lengths tell.
	signature, _ := hex.DecodeString(strings.TrimPrefix(last, "signature "))
	signed, ok := bytes.CutSuffix(text, fmt.Appendf(nil, "signature %x\n", signature))
	if !ok || len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, signed, signature) {
		return nil, nil, damaged
	}
	hashes := map[string]string{}
	for _, line := range lines[2 : len(lines)-2] {
		sum, name, _ := strings.Cut(line, "  ")
		if _, twice := hashes[name]; twice || !recipe.IsLocal(name) || name == SignatureFile {
			return nil, nil, damaged
		}
		hashes[name] = sum
	}
	return key, hashes, nil
}

var errNewer = errors.New("is newer than this release reads: upgrade Accrual")

// verify reads every file of a signed model, and does nothing for another.
func (f *folder) verify(recipeText []byte) (err error) {
	if f.signature, err = f.fetch(SignatureFile, recipe.MaxBytes); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	signer, hashes, err := parseSignature(f.signature)
	if errors.Is(err, errNewer) {
		return fmt.Errorf("%s: %w", f.place, err)
	} else if err != nil {
		return f.altered(err)
	}
	if hashes[RecipeFile] != hash(recipeText) {
		return f.altered(errors.New(RecipeFile + " was changed"))
	}
	names := slices.Sorted(maps.Keys(hashes))
	for _, name := range names {
		if name == RecipeFile {
			continue
		}
		if data, err := f.read(name); err != nil {
			return f.altered(err)
		} else if hash(data) != hashes[name] {
			return f.altered(errors.New(name + " was changed"))
		}
	}
	if f.only != nil {
		if err := f.only(append(names, SignatureFile)); err != nil {
			return f.altered(err)
		}
	}
	f.signer = signer
	return nil
}

func (f *folder) checkSigner(r *recipe.Recipe) error {
	switch {
	case f.signer == nil && r.Signer == "":
		return nil
	case f.name != RecipeFile:
		return f.altered(errors.New(RecipeFile + " was renamed"))
	case f.signer == nil:
		return f.altered(errors.New(SignatureFile + " was removed"))
	case r.Signer != Fingerprint(f.signer):
		return f.altered(errors.New(SignatureFile + " is by another key than the recipe's signer"))
	}
	return nil
}

func (f *folder) altered(how error) error {
	return fmt.Errorf("%s: the model was altered after it was signed: %w; get a fresh copy from its author", f.place, how)
}
