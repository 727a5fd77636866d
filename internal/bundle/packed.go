package bundle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"github.com/accrual/accrual/internal/recipe"
)

// Ext ends the name of a packed model: a zip archive of model.yaml and its files.
const Ext = ".accrual"

// MaxEntries bounds the entries of a packed model.
const MaxEntries = 4096

func isPacked(path string) bool { return strings.EqualFold(filepath.Ext(path), Ext) }

// Pack returns the bundle as one file, which is the same for the same contents.
func (b *Bundle) Pack() ([]byte, error) {
	files, err := b.entries()
	if err != nil {
		return nil, err
	}
	return pack(files)
}

func (b *Bundle) entries() (map[string][]byte, error) {
	files := map[string][]byte{RecipeFile: b.Text}
	if b.signature != nil {
		files[SignatureFile] = b.signature
	}
	for name, data := range b.Files {
		if name == RecipeFile || name == SignatureFile {
			return nil, fmt.Errorf("the recipe names a file %s, a name that a packed model keeps for itself: rename it", name)
		}
		files[name] = data
	}
	if len(files) > MaxEntries {
		return nil, fmt.Errorf("a packed model holds %d files at most: join some of the recipe's lists", MaxEntries)
	}
	return files, nil
}

// pack does not compress a signed model, whose files then settle every byte of the archive.
func pack(files map[string][]byte) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	create := archive.Create
	if files[SignatureFile] != nil {
		create = func(name string) (io.Writer, error) {
			const version, utf8Names, firstOf1980 = 20, 1 << 11, 1<<5 | 1
			size := uint64(len(files[name]))
			return archive.CreateRaw(&zip.FileHeader{
				Name: name, CreatorVersion: version, ReaderVersion: version, Flags: utf8Names,
				ModifiedDate: firstOf1980,
				CRC32:        crc32.ChecksumIEEE(files[name]), CompressedSize64: size, UncompressedSize64: size,
			})
		}
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == RecipeFile })
	for _, name := range append([]string{RecipeFile}, others...) {
		w, err := create(name)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

// Unpack reads what [Bundle.Pack] wrote, fitted or not. Errors call its recipe name.
func Unpack(name string, data []byte) (*Bundle, error) {
	f, err := unpack(name, name, data)
	if err != nil {
		return nil, err
	}
	return f.bundle(false)
}

// unpack expands only the files that the recipe or the signature names, and only into memory.
func unpack(place, recipePlace string, data []byte) (*folder, error) {
	entries, err := list(place, data)
	if err != nil {
		return nil, err
	}
	f := newFolder(recipePlace, RecipeFile, func(name string, limit int) ([]byte, error) {
		entry := entries[name]
		if entry == nil {
			return nil, absent(fmt.Sprintf("%s does not hold %s", place, name))
		}
		// The reader fails an entry that outgrows the size that it states.
		if err := checkSize(place, entry.UncompressedSize64, limit); err != nil {
			return nil, err
		}
		var data []byte
		r, err := entry.Open()
		if err == nil {
			defer r.Close()
			data, err = io.ReadAll(r)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is damaged: %s: %w", place, name, err)
		}
		return data, nil
	})
	f.only = func(names []string) (err error) {
		files := maps.Clone(f.files)
		files[SignatureFile] = f.signature
		if files[RecipeFile], err = f.fetch(RecipeFile, recipe.MaxBytes); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			if !slices.Contains(names, name) {
				return fmt.Errorf("%.200q was added", name)
			}
		}
		if written, err := pack(files); err != nil || !bytes.Equal(written, data) {
			return errors.New("the archive was changed or packed again")
		}
		return nil
	}
	return f, nil
}

type absent string

func (a absent) Error() string { return string(a) }
func (absent) Unwrap() error   { return fs.ErrNotExist }

// list refuses an archive that would do harm if another tool unpacked it.
func list(place string, data []byte) (map[string]*zip.File, error) {
	if err := checkEnd(data); err != nil {
		return nil, fmt.Errorf("%s is not a whole %s file: %w", place, Ext, err)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole %s file: %w", place, Ext, err)
	}
	entries, room := map[string]*zip.File{}, MaxBytes+2*recipe.MaxBytes
	for _, entry := range archive.File {
		switch {
		case entries[entry.Name] != nil:
			return nil, fmt.Errorf("%s holds %.200q twice", place, entry.Name)
		case !recipe.IsLocal(strings.TrimSuffix(entry.Name, "/")):
			return nil, fmt.Errorf("%s holds %.200q, and every file must lie in the recipe's folder or below it", place, entry.Name)
		case entry.Mode().Type()&^fs.ModeDir != 0:
			return nil, fmt.Errorf("%s holds %.200q, which is a link or a device: a model holds only files", place, entry.Name)
		}
		if err := checkSize(place, entry.UncompressedSize64, room); err != nil {
			return nil, err
		}
		entries[entry.Name], room = entry, room-int(entry.UncompressedSize64)
	}
	return entries, nil
}

// checkEnd reads the record that ends an archive. It bounds the directory before
// that is read, and leaves no room for a second archive before or after.
func checkEnd(data []byte) error {
	const length, zip64Length, bytesPerEntry = 22, 20, 256
	at := bytes.LastIndex(data, []byte("PK\x05\x06"))
	if at < zip64Length || len(data)-at < length {
		return errors.New("it is cut short, or is not a zip archive")
	}
	end, le := data[at:], binary.LittleEndian
	entries, size, offset, comment := le.Uint16(end[10:]), int64(le.Uint32(end[12:])), int64(le.Uint32(end[16:])), int(le.Uint16(end[20:]))
	switch {
	case entries > MaxEntries || size > MaxEntries*bytesPerEntry:
		return fmt.Errorf("it has more entries than the limit of %d", MaxEntries)
	case bytes.HasPrefix(data[at-zip64Length:], []byte("PK\x06\x07")):
		return errors.New("it is in the zip64 format, which no model needs")
	case len(end) != length+comment || offset+size != int64(at) || !bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return errors.New("it was altered: bytes were added to the archive, or taken from it")
	}
	return nil
}
