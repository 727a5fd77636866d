package sitetables

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/records/table/xlsx"
)

// Limits on the files of one call together. Gzip, Parquet and xlsx can each make
// far more of a message than a server should hold.
const (
	maxSentFiles = 100
	maxSentRows  = 2_000_000
	maxSentBytes = 256 << 20
)

const (
	cohortFile = "cohort"
	codesFile  = "codes"
	gzipMagic  = "\x1f\x8b"
)

var errSentTooMuch = fmt.Errorf("the files come to more than %d rows or %d MiB: use `accrual sites`, which reads them where they lie", maxSentRows, maxSentBytes>>20)

// sent is the files of a call.
type sent struct {
	cohort *accrualv1.SiteFile
	// lists holds the files that the cohort definition may name.
	lists map[string][]byte
	// noted holds the ids that are in Patients.
	noted map[string]bool
	// unpacked counts the bytes that came out of gzip, and text those of the cells read.
	unpacked, rows, text int
}

// ReadSent is [Read] for files in memory, which must include a plan. It opens no
// path, whatever the files are called and whatever they name.
func ReadSent(ctx context.Context, files []*accrualv1.SiteFile, o Options) (*Sites, error) {
	return read(ctx, o, func(r *reading) error {
		if len(files) > maxSentFiles {
			return fmt.Errorf("there are %d files, and the limit is %d: join the parts of each table", len(files), maxSentFiles)
		}
		r.sent = &sent{lists: map[string][]byte{}, noted: map[string]bool{}}
		var books []*accrualv1.SiteFile
		for _, given := range files {
			f := &accrualv1.SiteFile{Table: given.GetTable(), Name: fmt.Sprintf("%.200s", cmp.Or(given.GetName(), given.GetTable()))}
			var err error
			if f.Data, err = r.sent.unpack(given.GetData()); err == nil {
				err = r.take(f)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", f.GetName(), err)
			}
			if f.GetTable() == historyTable {
				books = append(books, f)
			}
		}
		if !r.has(historyTable) || !r.has(planTable) {
			return errors.New("a history and a plan are both needed: send a file of each")
		}
		for _, f := range books {
			if err := r.checkSheets(f); err != nil {
				return err
			}
		}
		return nil
	})
}

// unpack undoes gzip here, since a reader would copy a workbook or Parquet to disk for that.
func (s *sent) unpack(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte(gzipMagic)) {
		return data, nil
	}
	r, err := table.Decompress(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(r, int64(maxSentBytes-s.unpacked+1)))
	switch s.unpacked += len(data); {
	case err != nil:
		return nil, err
	case s.unpacked > maxSentBytes:
		return nil, errSentTooMuch
	case bytes.HasPrefix(data, []byte(gzipMagic)):
		return nil, errors.New("the file is compressed twice: unpack it")
	}
	return data, nil
}

func (r *reading) take(f *accrualv1.SiteFile) error {
	switch name := f.GetTable(); {
	case name == planTable || slices.Contains(tableNames, name):
		r.tables[name] = append(r.tables[name], table.Bytes(f.GetName(), f.GetData()))
	case name == codesFile:
		r.sent.lists[f.GetName()] = f.GetData()
	case name != cohortFile:
		return fmt.Errorf("there is no table called %.40q: give one of plan, %s, cohort and codes", name, strings.Join(tableNames, ", "))
	case r.sent.cohort != nil:
		return fmt.Errorf("%s is a cohort definition too: keep one", r.sent.cohort.GetName())
	default:
		r.sent.cohort = f
	}
	return nil
}

// checkSheets refuses a workbook from which [Read] would take more tables than are
// sent, since the two would then give different answers.
func (r *reading) checkSheets(f *accrualv1.SiteFile) error {
	var sheets []xlsx.Sheet
	// Any fault in the file comes up again when it is read as a table.
	if book, err := xlsx.Open(bytes.NewReader(f.GetData()), int64(len(f.GetData()))); err == nil {
		sheets = book.Sheets
	}
	for _, sheet := range sheets {
		name, _, _ := strings.Cut(fold(sheet.Name), ".")
		if name = strings.TrimRight(name, "0123456789-_ "); slices.Contains(tableNames, name) && !r.has(name) {
			return fmt.Errorf("%s: the sheet %.40q would not be read, since each file gives one table: save it as a file of its own and add that, or rename the sheet", f.GetName(), sheet.Name)
		}
	}
	return nil
}

// charge counts a row before anything is kept of it.
func (s *sent) charge(row *sheet) error {
	for _, column := range row.used {
		s.text += len(row.Cell(column))
	}
	if s.rows++; s.rows > maxSentRows || s.text > maxSentBytes {
		return fmt.Errorf("%s: %w", row.Place(row.Line()), errSentTooMuch)
	}
	return nil
}

func (r *reading) notePatient(id []byte) {
	if len(id) > 0 && !r.sent.noted[string(id)] {
		kept := string(id)
		r.sent.noted[kept], r.Patients = true, append(r.Patients, kept)
	}
}
