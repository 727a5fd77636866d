package omop

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/table"
)

// concept is a row of the concept table.
type concept struct{ system, code, name string }

// idSet is the concept ids to keep.
type idSet struct {
	ids map[int64]struct{}
	// sieve has the bit of each id set, which spares most look-ups in ids.
	sieve [sieveBits / 64]uint64
}

const sieveBits = 1 << 22

func (s *idSet) add(id int64) {
	if id == 0 {
		return
	}
	s.ids[id] = struct{}{}
	s.sieve[uint64(id)%sieveBits/64] |= 1 << (uint64(id) % 64)
}

func (s *idSet) has(id int64) bool {
	if s.sieve[uint64(id)%sieveBits/64]>>(uint64(id)%64)&1 == 0 {
		return false
	}
	_, ok := s.ids[id]
	return ok
}

// loadConcepts reads the concept table. A whole vocabulary has millions of rows,
// so it keeps only those that a first pass finds in the records.
func (r *reader) loadConcepts(needed []*domain) error {
	s := survey{keep: &idSet{ids: map[int64]struct{}{}}, pairs: map[[2]int64]struct{}{}}
	for _, d := range needed {
		columns := []string{d.stem + "_source_concept_id", d.stem + "_concept_id", "unit_concept_id", d.table + "_id"}
		ids := newRepeats()
		if err := r.preview(d.table, r.options, columns, func(t *rows) error { return s.gather(t, ids) }); err != nil {
			return err
		}
		ids.settle()
		r.repeats[d] = ids
	}
	r.splits.find(s.pairs)
	if fields := r.in.Needs.Fields; slices.Contains(fields, race) || slices.Contains(fields, ethnicity) {
		columns, o := []string{"race_concept_id", "ethnicity_concept_id", "", ""}, r.options
		o.Progress = nil
		if err := r.preview("person", o, columns, func(t *rows) error { return s.gather(t, nil) }); err != nil {
			return err
		}
	}
	sources, err := r.tables.Find("concept")
	keep := s.keep
	if err != nil || len(keep.ids) == 0 {
		return err
	} else if len(sources) == 0 {
		r.in.Account.Say("%s has no table concept, so events have only their concept ids and source values", r.path)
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
		if err := r.file("concept", source, o, columns, r.in.Account, func(t *rows) error { return r.keepConcepts(t, keep) }); err != nil {
			return err
		}
	}
	return nil
}

// survey is what a first pass learns of the concepts in use.
type survey struct {
	keep *idSet
	// pairs holds each source concept with a standard concept that it has.
	pairs map[[2]int64]struct{}
}

// gather takes the ids in three columns, of which the first two are a pair. One
// that is malformed is reported when the table is read again. A fourth column, if it
// is there, gives ids the row's own id.
func (s survey) gather(t *rows, ids *repeats) (err error) {
	source, standard, third, own := t.all[0], t.all[1], t.all[2], t.all[3]
	for err == nil && t.Next() {
		var pair [2]int64
		pair[0], _ = parseWhole(t.Cell(source))
		pair[1], _ = parseWhole(t.Cell(standard))
		if _, ok := s.pairs[pair]; !ok {
			s.pairs[pair] = struct{}{}
			s.keep.add(pair[0])
			s.keep.add(pair[1])
		}
		id, _ := parseWhole(t.Cell(third))
		s.keep.add(id)
		if own >= 0 {
			ids.note(t.Cell(own))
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
		} else if !keep.has(id) {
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
