// Package records finds out what format an input has, and reads patients, sites
// and ready rows from it, with an account of what it left out. Patient records go
// to a Sink in any order, so no file needs sorting and no event is held in memory.
package records

import (
	"context"
	"fmt"
	"strings"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// Date is a calendar day. Zero is unknown.
type Date = dates.Date

// ParseDate reads a whole day in ISO 8601, such as an as-of date.
func ParseDate(iso string) (Date, error) {
	if d := dates.ISO(strings.TrimSpace(iso)); d != 0 && !d.Partial() {
		return d, nil
	}
	return 0, fmt.Errorf("%.40q is not a day of the calendar: write it as YYYY-MM-DD", iso)
}

// ParseAsOf reads a request's as_of. It is zero if that is empty.
func ParseAsOf(text string) (Date, error) {
	if text == "" {
		return 0, nil
	}
	day, err := ParseDate(text)
	if err != nil {
		return 0, fault.Invalid.Errorf("as_of: %w", err)
	}
	return day, nil
}

// Today returns the day on the local clock.
func Today() Date { return dates.Today() }

// Options settle what an input may leave open.
type Options struct {
	table.Options
	// Mapping is the path of a mapping file, or i2b2 for the one that is built in.
	Mapping string
}

// Needs is what a model reads of its subjects.
type Needs = intake.Needs

// Account tells what a reading took in, left out or had to assume.
type Account = intake.Account

// Input is patient records in some format, or one table.
type Input struct {
	path    string
	options Options
	// format is nil for one table.
	format *format
	// one is the table, when the input is a file that may be one.
	one *table.Source
}

// Open finds out what lies at path. It reads no rows yet.
func Open(path string, o Options) (*Input, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	in := &Input{path: path, options: o}
	if err := in.detect(); err != nil {
		return nil, err
	}
	return in, nil
}

// IsTable reports whether the input is one table rather than patient records.
func (in *Input) IsTable() bool { return in.format == nil }

// Size is the most bytes that a reading reports as progress, or 0 if that is
// unknown. A model that needs only some of the tables reads fewer.
func (in *Input) Size() int64 {
	if in.IsTable() {
		return cells.Size(in.path)
	}
	var total int64
	for _, file := range in.format.files() {
		total += cells.Size(file)
	}
	return total
}

// Read sends the patients and their records to sink. After an error, the
// account tells what had been found until then.
func (in *Input) Read(ctx context.Context, needs Needs, sink intake.Sink) (*Account, error) {
	if in.IsTable() {
		return nil, fmt.Errorf("%s is one table, but patient records are %s", in.path, expected)
	}
	take := intake.New(ctx, in.format.name, needs, sink)
	if err := in.format.read(take); err != nil {
		return take.Account, err
	}
	return take.Account, take.Flush()
}

// table returns the input as one table, which is what a caller needs.
func (in *Input) table(needs string) (table.Source, error) {
	if in.one == nil {
		return table.Source{}, fmt.Errorf("%s holds patient records (%s), but %s", in.path, in.format.name, needs)
	}
	return *in.one, nil
}
