package features

import (
	"fmt"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records"
)

// Options hold for a whole job.
type Options struct {
	// AsOf is the date at which records are read. Zero is today.
	AsOf records.Date
	// CompleteSystems are sent in full, so that having no such code is a fact.
	CompleteSystems []string
}

// Job is one request, stream or file. It is for one goroutine at a time.
type Job struct {
	plan *Plan
	asOf dates.Date
	// starts holds the first day of each of the plan's windows.
	starts []dates.Date

	patients int
	// seen is the data that has come in a system that the model knows, and
	// foreign that which has come in another.
	seen, foreign dataSet
	found         map[codes.System]bool
}

// Table is the features of some subjects.
type Table struct {
	IDs []string
	// Values is row-major in the order of the recipe's Columns. NaN is missing,
	// as is the whole row of a subject with an error.
	Values []float64
	// Exposure holds each site's months, or NaN. It is nil for patients.
	Exposure []float64
	Subjects []Subject
}

// Subject is what is known of one row besides its numbers. It holds no
// identifier, code or date.
type Subject struct {
	// Err is a fault in the subject's message.
	Err error
	// Excluded is a patient who died before the as-of date.
	Excluded bool
	// Incomplete is a record that must get no negative decision.
	Incomplete bool
	Warnings   []*accrualv1.Warning
}

// NewJob starts a job.
func (p *Plan) NewJob(o Options) (*Job, error) {
	if o.AsOf == 0 {
		o.AsOf = dates.Today()
	}
	if o.AsOf.Partial() {
		return nil, fmt.Errorf("the as-of date %s is not a whole day: write it as YYYY-MM-DD", o.AsOf)
	}
	j := &Job{plan: p, asOf: o.AsOf, starts: make([]dates.Date, len(p.windows))}
	for i, w := range p.windows {
		j.starts[i] = w.Start(o.AsOf)
	}
	// Any text is accepted, since a file's account lists whatever the file has.
	// A misspelt system satisfies nothing, so the input is still refused.
	for _, name := range o.CompleteSystems {
		system := codes.ParseSystem(name)
		j.seen |= p.covers[system]
		j.note(system)
	}
	return j, nil
}

// AsOf returns the job's as-of date.
func (j *Job) AsOf() records.Date { return j.asOf }
