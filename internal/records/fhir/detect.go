package fhir

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/accrual/accrual/internal/records/table"
)

const (
	headSize = 8 << 10
	// maxStrangers is how many JSON values with no resourceType show that a file
	// is something else, such as an export's log.
	maxStrangers = 8
)

// Detect lists the files at path, a file or a folder with its subfolders, whose
// content is FHIR. It lists none for other input, and never opens a pipe. Logs,
// manifests, files of OperationOutcomes and hidden files are left out. Archives
// and empty JSON files are listed as unread.
func Detect(path string) (files []File, err error) {
	d := detector{root: path, buffer: make([]byte, headSize)}
	if err := d.search(path, nil); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(d.files, func(f File) bool { return f.Unread == "" }) {
		return nil, nil
	} else if d.unopened != nil {
		return nil, d.unopened
	}
	return d.files, nil
}

type detector struct {
	root string
	// seen counts the files so far, FHIR or not.
	seen   int
	files  []File
	buffer []byte
	// unopened is the first failure inside the folder. It matters only if the
	// folder is FHIR, for it may hide more.
	unopened error
}

// search follows links, except back to one of the folders above.
func (d *detector) search(path string, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		d.seen++
		found, err := d.sniff(path)
		if found {
			d.files = append(d.files, File{Path: path, Label: label(d.root, path, d.seen)})
		} else if why := whyUnread(info); why != "" {
			d.files = append(d.files, File{Path: path, Label: label(d.root, path, d.seen), Unread: why})
		}
		return err
	case !info.IsDir() || slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "lost+found" {
			continue
		}
		if err := d.search(filepath.Join(path, entry.Name()), append(above, info)); errors.Is(err, errXML) {
			return err
		} else if d.unopened == nil {
			d.unopened = err
		}
	}
	return err
}

// whyUnread is empty unless a file that is not FHIR may stand for lost records. A
// bulk export writes an empty NDJSON file for a type with no resources.
func whyUnread(file fs.FileInfo) string {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(file.Name()), ".gz")) {
	case ".zip", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst":
		return "did not read %s in an archive format: unpack any that holds records"
	case ".json":
		if file.Size() == 0 {
			return "found nothing in %s of JSON: export again any that should hold records"
		}
	}
	return ""
}

var errSettled = errors.New("settled")

// sniff reports whether a file holds records. One that is meant to and is broken
// does, so that reading it fails instead of losing it.
func (d *detector) sniff(path string) (found bool, err error) {
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	name := strings.ToLower(filepath.Base(path))
	if slices.Contains([]string{".md5", ".sha1", ".sha256", ".sha512", ".crc"}, filepath.Ext(name)) {
		return false, nil
	}
	meant := strings.Contains(name, ".ndjson") && !strings.HasPrefix(name, "log.")
	named := meant || strings.Contains(name, ".json")
	s := stream{buffer: d.buffer, other: func([]byte) {}}
	if s.source, err = decode(f); err != nil {
		return named, nil
	}
	if err := s.fill(); err != nil && len(s.rest) == 0 {
		return named && !errors.Is(err, errShort), nil
	}
	head := bytes.TrimLeft(s.rest, bom+" \t\r\n")
	if bytes.HasPrefix(head, []byte("<")) && bytes.Contains(bytes.ReplaceAll(head, []byte("'"), []byte(`"`)), []byte(`="http://hl7.org/fhir"`)) {
		return false, fmt.Errorf("%s: %w", path, errXML)
	}
	if len(head) > 0 && (named || head[0] == '{' || head[0] == '[') && !bytes.Contains(head, []byte(`"eventId"`)) {
		meant = meant || bytes.Contains(head, []byte(`"resourceType"`))
	}

	strangers := 0
	s.visit = func(resource, entry node) error {
		switch name := string(s.field(resource, "resourceType")); {
		case name == "OperationOutcome":
		case name != "", resource == 0 && s.get(s.get(entry, "request"), "method") != 0:
			found = true
		case resource != 0:
			strangers++
		}
		if found || strangers == maxStrangers {
			return errSettled
		}
		return nil
	}
	err = s.walk()
	damaged := err != nil && !errors.Is(err, errSettled)
	if damaged && !meant && strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".json") && !strings.HasPrefix(name, "log.") {
		// Too little is left to tell what it was. Among FHIR files it may be a patient.
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return found || meant && damaged, nil
}

// decode returns a file's text as UTF-8.
func decode(file io.Reader) (io.Reader, error) {
	plain, err := table.Decompress(file)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReaderSize(plain, 16)
	if mark, _ := text.Peek(2); string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(text), nil
	}
	return text, nil
}
