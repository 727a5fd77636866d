package omop

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/table"
)

// concept is a row of the concept table.
type concept struct{ system, code, name string }

// smallVocabulary is the size of the largest concept table that is held whole.
const smallVocabulary = 8 << 20

func largeVocabulary(tables *table.Folder) bool {
	sources, _ := tables.Find("concept")
	var size int64
	for _, source := range sources {
		size += cells.Size(source.Name)
	}
	return size > smallVocabulary
}

// idSet is the concept ids to keep. The nil set holds them all.
type idSet struct {
	ids map[int64]struct{}
	// sieve has the bit of each id set, which spares most look-ups in ids.
	sieve [sieveBits / 64]uint64
}

const sieveBits = 1 << 22

func (s *idSet) add(id int64) {
	s.ids[id] = struct{}{}
	s.sieve[uint64(id)%sieveBits/64] |= 1 << (uint64(id) % 64)
}

func (s *idSet) has(id int64) bool {
	if s == nil {
		return true
	}
	if s.sieve[uint64(id)%sieveBits/64]>>(uint64(id)%64)&1 == 0 {
		return false
	}
	_, ok := s.ids[id]
	return ok
}

// loadConcepts reads the concept table. Of a whole vocabulary, with its millions
// of rows, it keeps only those that a first pass finds in the records.
func (r *reader) loadConcepts(needed []*domain) error {
	uses := map[string][]string{}
	for _, d := range needed {
		if r.has(d.table) {
			uses[d.table] = []string{d.stem + "_concept_id", d.stem + "_source_concept_id", "unit_concept_id"}
		}
	}
	for _, field := range r.in.Needs.Fields {
		if field == race || field == ethnicity {
			uses["person"] = append(uses["person"], field+"_concept_id")
		}
	}
	if len(uses) == 0 {
		return nil
	}
	sources, err := r.tables.Find("concept")
	if err != nil {
		return err
	} else if len(sources) == 0 {
		r.in.Account.Say("%s has no table concept, so events have only their concept ids and source values", r.path)
	}
	var keep *idSet
	if largeVocabulary(r.tables) {
		keep = &idSet{ids: map[int64]struct{}{}}
		for _, name := range slices.Sorted(maps.Keys(uses)) {
			if err := r.preview(name, r.options, uses[name], keep.gather); err != nil {
				return err
			}
		}
	}
	r.concepts = map[int64]concept{}
	for _, source := range sources {
		o := r.options
		if text, err := r.sift(source, keep); err != nil {
			return fmt.Errorf("%s: %w", source.Name, err)
		} else if text != nil {
			source, o.Progress = table.Bytes(source.Name, text), nil
		}
		columns := []string{"concept_id", "vocabulary_id", "concept_code", "concept_name"}
		if err := r.file(source, o, columns, r.in.Account, func(t *rows) error { return r.keepConcepts(t, keep) }); err != nil {
			return err
		}
	}
	return nil
}

// gather adds the ids in a table's columns. One that is malformed is reported
// when the table is read again.
func (s *idSet) gather(t *rows) (err error) {
	columns := slices.Collect(maps.Values(t.columns))
	for err == nil && t.Next() {
		for _, column := range columns {
			if id, _ := parseWhole(t.Cell(column)); id != 0 && !s.has(id) {
				s.add(id)
			}
		}
		err = t.cancelled()
	}
	return err
}

func (r *reader) keepConcepts(t *rows, keep *idSet) error {
	if err := t.require("concept_id", "vocabulary_id", "concept_code"); err != nil {
		return err
	}
	idColumn, vocabulary, code, name := t.columns["concept_id"], t.columns["vocabulary_id"], t.columns["concept_code"], t.columns["concept_name"]
	systems := map[string]string{}
	for t.Next() {
		id, err := t.whole(idColumn)
		if err = cmp.Or(err, t.cancelled()); err != nil {
			return err
		} else if id == 0 || !keep.has(id) {
			continue
		}
		system, ok := systems[string(t.Cell(vocabulary))]
		if !ok {
			system = systemOf(string(t.Cell(vocabulary)))
			systems[string(t.Cell(vocabulary))] = system
		}
		c := concept{system, string(t.Cell(code)), string(cells.Text(t.Cell(name)))}
		if earlier, ok := r.concepts[id]; ok && (earlier.system != c.system || earlier.code != c.code) {
			return fmt.Errorf("%s: an earlier concept has the same id, with another code: keep one", t.Place(t.Line()))
		}
		r.concepts[id] = c
	}
	return nil
}

// systemOf names a vocabulary as a recipe can.
func systemOf(vocabulary string) string {
	switch system := codes.ParseSystem(vocabulary); {
	case system.Named():
		return string(system)
	case vocabulary == "CIM10", vocabulary == "ICD10CN":
		return string(codes.ICD10)
	}
	return "urn:omop:" + strings.Join(strings.Fields(vocabulary), "_")
}

// sift returns nil unless the source is as Athena ships it: tab-separated, with
// quotes that mean nothing. Then it returns a table with the rows to keep, whose
// quotes are apostrophes. Other rows become empty lines, so that places stay true.
func (r *reader) sift(source table.Source, keep *idSet) ([]byte, error) {
	if source.Pipe {
		return nil, nil
	}
	file, err := source.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stored := &counter{Reader: file}
	unpacked, err := table.Decompress(stored)
	if err != nil {
		return nil, err
	}
	const header, byteOrderMark = "concept_id\t", "\ufeff"
	buffered := bufio.NewReader(unpacked)
	head, _ := buffered.Peek(len(byteOrderMark + header))
	if !strings.HasPrefix(strings.ToLower(strings.TrimPrefix(string(head), byteOrderMark)), header) {
		return nil, nil
	}
	lines := bufio.NewScanner(buffered)
	lines.Buffer(make([]byte, 256<<10), table.MaxRowBytes)
	var text []byte
	for n := 1; lines.Scan(); n++ {
		line := lines.Bytes()
		if id, ok := parseWhole(line[:max(0, bytes.IndexByte(line, '\t'))]); !ok || keep.has(id) {
			text = append(text, bytes.ReplaceAll(line, []byte(`"`), []byte("'"))...)
		}
		if text = append(text, '\n'); n%checkEvery == 0 {
			stored.report(r.options.Progress)
			if err := r.in.Flush(); err != nil {
				return nil, err
			}
		}
	}
	stored.report(r.options.Progress)
	return text, lines.Err()
}

// counter counts the bytes that have been read and not yet reported.
type counter struct {
	io.Reader
	unreported int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.unreported += int64(n)
	return n, err
}

func (c *counter) report(progress func(int64)) {
	if progress != nil {
		progress(c.unreported)
	}
	c.unreported = 0
}
