package training

import (
	"math"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/results"
	"github.com/accrual/accrual/internal/selection"
)

// Limits on what one job holds.
const (
	MaxLabels = 2_000_000
	// MaxValues bounds subjects times features, over all of a job's recipes.
	MaxValues  = 250_000_000
	maxIDBytes = 256
)

// Feed passes every message of labels and subjects to add.
type Feed = func(add func(*accrualv1.Charts) error) error

// label is a label that waits for its subject.
type label struct {
	subject
	id      string
	value   float64
	asOf    string
	patient string
	found   bool
}

// arrival is a labelled subject, in the order in which they came.
type arrival struct {
	*label
	cohort int
	// excluded is a subject whom one of the recipes does not score.
	excluded bool
}

// view computes the features of one recipe and its variants, in the order of arrival.
type view struct {
	recipe *recipe.Recipe
	drafts []Draft
	// plan is nil for a ready table alone.
	plan *features.Plan
	jobs [2]*features.Job
	matrix
	// arrived holds the rows until all are put in order.
	arrived pile
	// exposed tells that each row's exposure comes beside its features.
	exposed bool
	tally   results.Tally
}

// pool gathers the codes that some recipes select among.
type pool struct {
	recipe *recipe.Recipe
	*selection.Pool
}

// collector turns charts into rows as they come, and keeps no record.
type collector struct {
	// asOf is the job's date, and latest the last at which any record was read.
	asOf, latest records.Date
	// needsAsOf refuses dated records with no as-of date, and undated notes that
	// some were read as of today.
	needsAsOf, undated bool
	visits             bool
	labels             [2]map[string]*label
	systems            [2][]string
	views              []*view
	pools              []pool
	demographics       *features.Job
	arrivals           []arrival
	values             int
	// records and ready tell which sorts of subject have come.
	records, ready bool
}

func (j *Job) newCollector(subject recipe.Subject) (_ *collector, err error) {
	in := &collector{labels: [2]map[string]*label{{}, {}}, visits: subject == recipe.Visit}
	if subject == recipe.Site {
		return nil, fault.Invalid.Errorf("a model of sites is measured on their history, not on labels: use accrual sites train")
	}
	if in.asOf, err = records.ParseAsOf(j.options.GetAsOf()); err != nil {
		return nil, err
	}
	in.demographics, err = newDemographics(in.visits, in.asOf)
	return in, err
}

func (in *collector) add(charts *accrualv1.Charts) error {
	cohort := 0
	if charts.GetTest() {
		cohort = 1
	}
	for _, system := range charts.GetCompleteSystems() {
		if len(in.systems[cohort]) < 1000 && !slices.Contains(in.systems[cohort], system) {
			in.systems[cohort] = append(in.systems[cohort], strings.Clone(system))
		}
	}
	for _, l := range charts.GetLabels() {
		if err := in.addLabel(cohort, l); err != nil {
			return err
		}
	}
	in.records, in.ready = in.records || len(charts.GetPatients()) > 0, in.ready || charts.GetTable() != nil
	switch {
	case in.records && in.ready:
		return fault.Invalid.Errorf("a job takes patients or ready rows, not both")
	case charts.GetTable() != nil:
		return in.addRows(cohort, charts.GetTable())
	case len(charts.GetPatients()) > 0:
		return in.addPatients(cohort, charts.GetPatients())
	}
	return nil
}

func (in *collector) addLabel(cohort int, m *accrualv1.Label) error {
	l := &label{id: strings.Clone(m.GetId()), value: m.GetValue(), asOf: strings.Clone(m.GetAsOf()), patient: strings.Clone(m.GetPatientId())}
	if l.sampling, l.line = m.GetSampling(), int32(m.GetLine()&math.MaxInt32); l.line == 0 {
		l.line = ^int32(len(in.labels[cohort]))
	}
	switch earlier := in.labels[cohort][m.GetId()]; {
	case len(in.labels[0])+len(in.labels[1]) >= MaxLabels:
		return fault.Invalid.Errorf("there are over %d labels: take a random sample", MaxLabels)
	case m.GetId() == "" || max(len(m.GetId()), len(l.patient), len(l.asOf)) > maxIDBytes:
		return fault.Invalid.Errorf("%s needs an id, of at most %d bytes", l.place(), maxIDBytes)
	case math.IsNaN(l.value) || numeric.OutOfRange(l.value):
		return fault.Invalid.Errorf("%s is not a number: leave out a subject that has no label", l.place())
	case earlier != nil:
		return fault.Invalid.Errorf("%s has the same id as %s: keep one", l.place(), earlier.place())
	}
	in.labels[cohort][l.id] = l
	return nil
}

// arrive enters the subject of a label.
func (in *collector) arrive(cohort int, l *label) error {
	if l.found {
		return fault.Invalid.Errorf("two subjects have the id on %s: keep one", l.place())
	}
	l.found, in.arrivals = true, append(in.arrivals, arrival{label: l, cohort: cohort})
	return nil
}

func (in *collector) spend(values int) error {
	if in.values += values; in.values > MaxValues {
		return fault.Invalid.Errorf("labelled subjects times features is over %d million: use fewer of one", MaxValues/1_000_000)
	}
	return nil
}
