package features

import (
	"fmt"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
)

// Options hold for a whole job.
type Options struct {
	// AsOf is the date at which records are read, unless a patient has its own.
	// Zero is today.
	AsOf records.Date
	// CompleteSystems are sent in full, so that having no such code is a fact.
	CompleteSystems []string
	// Evidence keeps the records behind each feature.
	Evidence bool
}

// Job is one request, stream or file. It is for one goroutine at a time.
type Job struct {
	plan     *Plan
	evidence bool
	// frames holds the one of the job's as-of date.
	frames [1]frame

	patients int
	// seen is the data that has come in a system that the model knows, and
	// foreign that which has come in another.
	seen, foreign dataSet
	found         map[codes.System]bool
	// units holds the first unit of each feature that names none, and mixed the
	// error once one has had a second.
	units map[int32]string
	mixed error
}

// NewJob starts a job.
func (p *Plan) NewJob(o Options) (*Job, error) {
	if o.AsOf == 0 {
		o.AsOf = dates.Today()
	}
	if o.AsOf.Partial() {
		return nil, fmt.Errorf("the as-of date %s is not a whole day: write it as YYYY-MM-DD", o.AsOf)
	}
	j := &Job{plan: p, evidence: o.Evidence, frames: [1]frame{p.frame(o.AsOf, dates.Never)}}
	j.complete(o.CompleteSystems)
	return j, nil
}

// complete accepts any text, since a file's account lists whatever the file has.
// A misspelt system satisfies nothing, so the input is still refused.
func (j *Job) complete(systems []string) {
	for _, name := range systems {
		system, kind := intake.ParseShown(name)
		j.seen |= j.plan.supplies(system, kind) | j.plan.mappedSupplies(system, kind)
		j.note(system)
	}
}

// AsOf returns the job's as-of date.
func (j *Job) AsOf() records.Date { return j.frames[0].asOf }

// noteUnit keeps results in two units from being taken for one scale.
func (j *Job) noteUnit(c *concept) {
	for _, feature := range c.features {
		f := &j.plan.features[feature]
		if c.unit == "" || f.Units != nil || !f.Value.IsResult() || j.mixed != nil {
			continue
		}
		if j.units == nil {
			j.units = map[int32]string{}
		}
		if first, ok := j.units[feature]; !ok {
			j.units[feature] = c.unit
		} else if first != c.unit {
			j.mixed = fmt.Errorf("feature %s has results in %.20q and in %.20q: list the spellings of the one that it reads under its units",
				f.Name, min(first, c.unit), max(first, c.unit))
		}
	}
}
