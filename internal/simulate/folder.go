package simulate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/accrual/accrual/internal/simulate/chart"
	"github.com/accrual/accrual/internal/simulate/tables"
)

// folder is the files being written. It keeps the first error in opening them.
type folder struct {
	*chart.Setting
	dir, tables string
	gzip        bool
	outputs     []output
	err         error
}

// output is one file, which takes what it needs from each batch.
type output struct {
	path  string
	write func(*chart.Batch) error
	close func(complete bool) error
}

func newFolder(dir string, s *chart.Setting, o Options) (*folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty: name a new folder, so that simulated records never mix with others", dir)
	}
	return &folder{Setting: s, dir: dir, tables: cmp.Or(o.Tables, "csv"), gzip: o.Gzip}, nil
}

// table adds a table of records, with columns as [tables.New] takes them.
func (f *folder) table(name, columns string, rows func(*tables.Table, *chart.Batch)) {
	f.tableAs(name, f.tables, f.gzip, columns, rows)
}

func (f *folder) tableAs(name, format string, gzip bool, columns string, rows func(*tables.Table, *chart.Batch)) {
	if t := f.open(name, format, gzip, columns); f.err == nil {
		f.outputs[len(f.outputs)-1].write = func(b *chart.Batch) error { rows(t, b); return t.Err() }
	}
}

// open starts a table that close will finish. It is nil once there is an error.
func (f *folder) open(name, format string, gzip bool, columns string) (t *tables.Table) {
	if f.err != nil {
		return nil
	}
	if t, f.err = tables.New(filepath.Join(f.dir, name), format, gzip, columns); f.err == nil {
		f.outputs = append(f.outputs, output{path: t.Path(), close: t.Close})
	}
	return t
}

// once makes a writer of rows that do not depend on the patients.
func once[T any](rows func(T)) func(T, *chart.Batch) {
	done := false
	return func(t T, _ *chart.Batch) {
		if !done {
			done = true
			rows(t)
		}
	}
}

// labels adds a file for each label, which is plain CSV whatever the records are.
func (f *folder) labels() (counts []LabelCount) {
	asOf := day(f.AsOf)
	for i, rule := range f.Scenario.Labels {
		name, columns := "labels-"+rule.Name, "id:int label:int"
		if !rule.OfVisits() {
			columns += " as_of:date"
		}
		counts = append(counts, LabelCount{File: name + ".csv", Subject: rule.Subject})
		f.tableAs(name, "csv", false, columns, func(t *tables.Table, b *chart.Batch) {
			for _, label := range b.Labels[i] {
				if rule.OfVisits() {
					t.Write(tables.Int(label.ID), tables.Bool(label.True))
				} else {
					t.Write(tables.Int(label.ID), tables.Bool(label.True), asOf)
				}
			}
		})
	}
	return counts
}

func day(d chart.Day) tables.Cell {
	if d == chart.Never {
		return tables.Cell{}
	}
	return tables.Time(d.At(0))
}

func (f *folder) write(b *chart.Batch) error {
	var group errgroup.Group
	for _, out := range f.outputs {
		group.Go(func() error { return out.write(b) })
	}
	return group.Wait()
}

// close finishes the files, or removes them if there is any error, since part of
// a hospital reads like a whole one.
func (f *folder) close(err error) error {
	for _, out := range f.outputs {
		err = cmp.Or(err, out.close(err == nil))
	}
	if err != nil {
		for _, out := range f.outputs {
			_ = os.Remove(out.path)
		}
	}
	return err
}

// eventsOf makes a writer of one kind of event, which numbers them from 1.
func eventsOf[T any](kind chart.Kind, write func(out T, id int64, e *chart.Event)) func(T, *chart.Batch) {
	var id int64
	return func(out T, b *chart.Batch) {
		for i := range b.Events {
			if e := &b.Events[i]; e.Kind == kind {
				id++
				write(out, id, e)
			}
		}
	}
}
