// Package fhir reads patient records from FHIR R4 in JSON: bulk exports, Bundles
// and single resources.
//
// A reference may point anywhere, and a later file may correct an earlier one.
// So reading has two steps. The first scans each file once and keeps a short
// extract of each resource, on disk when there are many. The second settles
// versions and references, and replays the extracts in the intake's order.
package fhir

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/spill"
)

const (
	// bufferSize is small enough for the bytes to be in the cache when scanned.
	bufferSize = 128 << 10
	// held is the memory that each store may take before it spills.
	held = 1 << 20
	// claimBins divides the ids, so that only this share is in memory at once.
	claimBins = 256
)

// Read sends the records in files, as [Detect] lists them, to the intake.
// progress may be nil. Each call tells it how many more bytes of the files, as
// they lie on disk, have been read.
func Read(files []File, in *intake.Intake, progress func(bytes int64)) error {
	return readFiles(files, in, progress, held)
}

func readFiles(files []File, in *intake.Intake, progress func(bytes int64), limit int) error {
	r, err := newReader(in, claimBins, limit)
	if err != nil {
		return err
	}
	defer r.close()
	r.buffer = make([]byte, bufferSize)
	for _, file := range files {
		if file.Unread != "" {
			in.Account.Tally("file", file.Unread).Add(func(int) string { return file.Label }, 0)
		} else if err := r.readFile(file, progress); err != nil {
			return err
		}
	}
	return r.replay()
}

// ReadBundle sends the records of a Bundle to the intake. Errors call it name.
// It writes nothing to disk.
func ReadBundle(name string, data []byte, in *intake.Intake) error {
	r, err := newReader(in, 1, math.MaxInt)
	if err != nil {
		return err
	}
	r.hold(data)
	if err := r.read(File{Path: name, Label: name}); err != nil {
		return err
	}
	return r.replay()
}

type reader struct {
	stream
	in *intake.Intake
	// wanted tells which kinds of event the model reads, and dated that it reads
	// any event or note.
	wanted     [codes.Text]bool
	dated      bool
	attributes []attribute

	// Lines are numbered on from one file to the next. starts holds the number of
	// each file's first.
	files  []File
	starts []int

	// resource is the one being read, and fault the first thing wrong with it.
	resource resource
	fault    error

	extracts [shelves]*spill.Bins
	// record and spare are room to build in.
	record, spare []byte

	versions
	links
	descriptions
	texts
	unread
}

func newReader(in *intake.Intake, bins, limit int) (*reader, error) {
	attributes, err := findAttributes(in.Needs)
	if err != nil {
		return nil, err
	}
	r := &reader{
		in: in, attributes: attributes, dated: in.WantsEvents() || in.Notes,
		versions: versions{claims: spill.NewBins(bins, limit), bins: bins},
		links:    links{targets: make([]target, 1), servers: map[string]bool{}, referredTo: map[string]bool{}},
		texts:    texts{limit: limit},
	}
	for shelf := range r.extracts {
		r.extracts[shelf] = spill.NewBins(1, limit)
	}
	for kind := range r.wanted {
		r.wanted[kind] = in.WantsEvents() && in.Wants(codes.Kind(kind))
	}
	r.visit, r.other = r.take, r.leave
	return r, in.FromPrivate(r.place, r.labelledPlace)
}

func (r *reader) close() {
	for _, shelf := range r.extracts {
		shelf.Close()
	}
	r.claims.Close()
	r.texts.close()
}

func (r *reader) readFile(file File, progress func(int64)) error {
	f, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	var source io.Reader = f
	if progress != nil {
		source = &metered{f, progress}
	}
	if r.source, err = decode(source); err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	return r.read(file)
}

func (r *reader) read(file File) error {
	r.line++
	r.files, r.starts = append(r.files, file), append(r.starts, r.line)
	if err := r.walk(); err != nil {
		return fmt.Errorf("%s: %w", r.place(r.line), err)
	}
	return nil
}

func (r *reader) locate(line int) (File, int) {
	after, _ := slices.BinarySearch(r.starts, line+1)
	return r.files[after-1], line - r.starts[after-1] + 1
}

// place is for errors.
func (r *reader) place(line int) string {
	file, line := r.locate(line)
	return fmt.Sprintf("%s:%d", file.Path, line)
}

// labelledPlace is for warnings.
func (r *reader) labelledPlace(line int) string {
	file, line := r.locate(line)
	return fmt.Sprintf("%s:%d", file.Label, line)
}

type metered struct {
	io.Reader
	progress func(int64)
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.progress(int64(n))
	return n, err
}
