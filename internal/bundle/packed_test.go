package bundle_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/insist"
)

const model = "name: m\nstages: [{name: s, plugin: p, file: fit/s.bin}]\n"

var must = insist.NoError

func archive(t testing.TB, namesAndTexts ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(namesAndTexts); i += 2 {
		f, err := w.Create(namesAndTexts[i])
		must(t, err)
		_, err = f.Write([]byte(namesAndTexts[i+1]))
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

func TestPackingKeepsTheDigest(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "fit"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "model.yaml"), []byte(model), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "fit", "s.bin"), []byte("weights"), 0o600))
	folder, err := bundle.Open(dir, "")
	must(t, err)
	packed, err := folder.Pack()
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "M.ACCRUAL"), packed, 0o600))
	file, err := bundle.Open(filepath.Join(dir, "M.ACCRUAL"), "")
	must(t, err)
	if file.Digest != folder.Digest || string(file.Files["fit/s.bin"]) != "weights" {
		t.Errorf("got %+v, want %+v", file, folder)
	}
}

func TestBadPackedFiles(t *testing.T) {
	good := archive(t, "model.yaml", model, "fit/s.bin", "weights")
	// The central directory, which comes last, gives a file's size at offset 24.
	stating := func(size ...byte) []byte {
		changed := bytes.Clone(good)
		copy(changed[bytes.LastIndex(changed, []byte("PK\x01\x02"))+24:], size)
		return changed
	}
	for want, data := range map[string][]byte{
		"is not a whole .accrual file": good[:len(good)-9],
		"does not hold model.yaml":     archive(t, "other.yaml", model),
		"does not hold fit/s.bin":      archive(t, "model.yaml", model),
		`holds "model.yaml" twice`:     archive(t, "model.yaml", model, "model.yaml", ""),
		"must lie in the recipe's":     archive(t, "model.yaml", strings.Replace(model, "fit/", "../", 1), "../s.bin", "x"),
		"over the limit":               stating(0, 0, 0, 0x70),
		"is damaged: fit/s.bin":        stating(1),
	} {
		if _, err := bundle.Unpack("m.accrual", data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(archive(f, "model.yaml", model, "fit/s.bin", "weights"))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := bundle.Unpack("m.accrual", data)
		if err != nil || b.Files[bundle.RecipeFile] != nil {
			return
		}
		packed, err := b.Pack()
		must(t, err)
		again, err := bundle.Unpack("m.accrual", packed)
		if must(t, err); again.Digest != b.Digest {
			t.Fatal("packing changed the digest")
		}
	})
}
