// Package check compares a model with a hospital's records, with no labels: what the
// model cannot read of them, and how their features differ from its author's.
package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

const (
	note    = accrualv1.Severity_SEVERITY_NOTE
	warning = accrualv1.Severity_SEVERITY_WARNING
	problem = accrualv1.Severity_SEVERITY_PROBLEM

	// unreadShare of the subjects, unread in whole or part, make a model unfit for use.
	unreadShare = 0.2
)

// checker holds sums, and no record.
type checker struct {
	model *pipeline.Model
	asOf  records.Date
	// plan is nil for a model of ready rows, and job until patients come.
	plan     *features.Plan
	job      *features.Job
	systems  []string
	coverage *coverage
	columns  []column
	// absent marks the columns that a table lacks, and is nil without one.
	absent []bool

	subjects, scored, patients, incomplete, failed int
	firstFault                                     error
	findings                                       []*accrualv1.Finding
}

// Needs tells what to read for a check: what scoring would, and the names that explain codes.
func Needs(m *accrualv1.Model, codeMap codes.Map) records.Needs {
	needs := pipeline.Needs(m)
	if slices.ContainsFunc(needs.Systems, func(system string) bool { return system != string(codes.Notes) }) {
		needs = needs.With(records.Needs{Systems: append(codeMap.Systems(), string(codes.Name))})
	}
	return needs
}

// Run takes the options but for their model. The feed's labels are passed over.
func Run(ctx context.Context, m *pipeline.Model, o *accrualv1.CheckOptions, feed func(add func(*accrualv1.Charts) error) error) (*accrualv1.CheckResult, error) {
	c, err := newChecker(m, o)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	if err := feed(func(charts *accrualv1.Charts) error { return cmp.Or(ctx.Err(), fault.Invalid.Wrap(c.add(charts))) }); err != nil {
		return nil, err
	}
	if c.subjects == 0 {
		return nil, fault.Invalid.Errorf("the input has no %ss to check the model against", m.Recipe.Subject)
	}
	reads, err := m.Reads(ctx)
	if err != nil {
		return nil, err
	}
	c.judgeData()
	c.judgeFeatures(reads)
	slices.SortStableFunc(c.findings, func(a, b *accrualv1.Finding) int { return int(b.GetSeverity() - a.GetSeverity()) })
	return &accrualv1.CheckResult{
		Model: m.Ref, Subjects: uint64(c.subjects), Scored: uint64(c.scored), Findings: c.findings,
		Usable: len(c.findings) == 0 || c.findings[0].GetSeverity() < problem,
	}, nil
}

// Refused adds to a result that scoring would not read the input, which the check read in part.
func Refused(r *accrualv1.CheckResult, cause error) {
	r.Usable, r.Findings = false, slices.Insert(r.GetFindings(), 0, &accrualv1.Finding{Severity: problem, Topic: "data", Message: cause.Error()})
}

func newChecker(m *pipeline.Model, o *accrualv1.CheckOptions) (c *checker, err error) {
	r := *m.Recipe
	if r.Subject == recipe.Site {
		return nil, fmt.Errorf("%s is a model of sites, and a check takes patients or a ready table", r.Name)
	}
	c = &checker{model: m, plan: m.Plan, columns: make([]column, len(m.Columns))}
	if c.asOf, err = records.ParseAsOf(o.GetJob().GetAsOf()); err != nil {
		return nil, err
	}
	if o.GetCodeMap() != nil {
		if r.CodeMap, err = codes.ReadMap("the code map", o.GetCodeMap(), table.Options{}); err != nil {
			return nil, err
		}
		if c.plan, err = features.Compile(&r); err != nil {
			return nil, fmt.Errorf("a code map is for patients' records: %w", err)
		}
	}
	c.coverage = newCoverage(c.plan, r.CodeMap)
	return c, nil
}

func (c *checker) add(charts *accrualv1.Charts) (err error) {
	if c.job == nil && len(c.systems) < 1000 {
		c.systems = append(c.systems, charts.GetCompleteSystems()...)
	}
	switch patients, rows := len(charts.GetPatients()) > 0, charts.GetTable() != nil; {
	case (patients || c.job != nil) && (rows || c.absent != nil):
		return fmt.Errorf("a check takes patients or ready rows, not both")
	case rows:
		return c.addRows(charts.GetTable())
	case !patients:
		return nil
	case c.plan == nil:
		return fmt.Errorf("%s takes a ready table of its features, not patients", c.model.Ref.GetName())
	case c.job == nil:
		if c.job, err = c.plan.NewJob(features.Options{AsOf: c.asOf, CompleteSystems: c.systems}); err != nil {
			return err
		}
	}
	for _, p := range charts.GetPatients() {
		c.coverage.add(p)
	}
	t, width, last := c.job.Patients(charts.GetPatients()), len(c.columns), ""
	for i, s := range t.Subjects {
		if c.subjects++; s.Err != nil {
			c.failed, c.firstFault = c.failed+1, cmp.Or(c.firstFault, s.Err)
		}
		if s.Err != nil || s.Excluded {
			continue
		}
		if s.Incomplete {
			c.incomplete++
		}
		if s.PatientID == "" || s.PatientID != last {
			c.patients, last = c.patients+1, s.PatientID
		}
		c.scored++
		for k := range c.columns {
			c.columns[k].add(t.Values[i*width+k], c.patients)
		}
	}
	return nil
}

func (c *checker) addRows(t *accrualv1.Table) error {
	m, err := pipeline.TableMatrix(t, false)
	if err != nil {
		return err
	}
	if c.absent == nil {
		c.absent = make([]bool, len(c.columns))
	}
	position := make(map[string]int, m.Cols)
	for i, name := range t.GetColumns() {
		position[name] = i
	}
	for k, name := range c.model.Columns {
		from, ok := position[name]
		c.absent[k] = c.absent[k] || !ok
		for row := 0; ok && row < m.Rows; row++ {
			if numeric.OutOfRange(m.At(row, from)) {
				return fmt.Errorf("row %d: %q is infinite, or beyond ±3.4e38", c.subjects+row+1, name)
			}
			c.columns[k].add(m.At(row, from), c.subjects+row+1)
		}
	}
	c.subjects += m.Rows
	c.scored, c.patients = c.subjects, c.subjects
	return nil
}

func (c *checker) find(severity accrualv1.Severity, topic string, f *accrualv1.Finding, format string, args ...any) {
	f.Severity, f.Topic, f.Message = severity, topic, fmt.Sprintf(format, args...)
	c.findings = append(c.findings, f)
}

func grave(is bool) accrualv1.Severity {
	if is {
		return problem
	}
	return warning
}

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "under 0.1%"
	}
	return fmt.Sprintf("%g%%", math.Round(1000*share)/10)
}

func (c *checker) judgeData() {
	if c.job == nil {
		return
	}
	for _, lack := range c.job.Lacks() {
		c.find(problem, "data", &accrualv1.Finding{Name: lack.Kind}, "the model uses %s, and the input has none: supply them, or map your own codes to them", lack)
	}
	if err := c.job.MixedUnits(); err != nil {
		c.find(problem, "data", &accrualv1.Finding{}, "%v", err)
	}
	c.judgeCoverage()
	if share := float64(c.failed) / float64(c.subjects); c.failed > 0 {
		c.find(grave(share > unreadShare), "subjects", &accrualv1.Finding{Here: &share}, "%s would get an error, the first being: %v", intake.Plural(c.failed, "subject"), c.firstFault)
	}
	if c.scored == 0 {
		c.find(problem, "subjects", &accrualv1.Finding{}, "the model would score none of the %s: check its cohort's codes, and the as-of date", intake.Plural(c.subjects, "subject"))
	} else if share := float64(c.incomplete) / float64(c.scored); c.incomplete > 0 {
		c.find(grave(share > unreadShare), "subjects", &accrualv1.Finding{Here: &share},
			"%s (%s) could not be ruled out, for want of records that the model can read", intake.Plural(c.incomplete, "subject"), percent(share))
	}
}
