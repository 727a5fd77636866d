package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/status"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/results"
	"github.com/accrual/accrual/internal/training"
	"github.com/accrual/accrual/server/api"
)

// A request rewrites a page of each index for each of its patients, until there are enough of
// them to share pages. So requests grow with the load, though a label may wait for a whole one.
const (
	fewestPerLoad, mostPerLoad = 4000, 16_000
	loadBytes                  = api.MaxMessageBytes / 2
)

type studyLoadCommand struct {
	studyFlags
	Input           string   `arg:"" help:"Patient records in any format, or a table of features."`
	AsOf            string   `placeholder:"YYYY-MM-DD" help:"Read records as they stood on this date (default: today)."`
	Subjects        string   `placeholder:"FILE" help:"Take only the ids in this table, a patient at its as_of date if the table has that column."`
	CompleteSystems []string `placeholder:"SYSTEM" help:"Code systems, or notes, that the input holds in full, even if it has none."`
	OnlyNeeded      bool     `help:"Store only the kinds of data that the study's model reads, and not the whole chart."`
	inputFlags
}

func (c *studyLoadCommand) Run(ctx context.Context) error {
	return c.withStudies(ctx, func(conn *client.Client) error { return c.load(ctx, conn) })
}

func (c *studyLoadCommand) load(ctx context.Context, conn *client.Client) error {
	flags := recordFlags{AsOf: c.AsOf, Subjects: c.Subjects, inputFlags: c.inputFlags}
	asOf, err := flags.asOf()
	if err != nil {
		return err
	}
	in, err := c.open(c.Input)
	if err != nil {
		return err
	}
	only, err := flags.selection(in, false)
	if err != nil {
		return err
	}
	study, err := conn.Studies().GetStudy(ctx, &accrualv1.GetStudyRequest{Study: c.Study})
	if err != nil {
		return err
	}
	l := &loading{studies: conn.Studies(), study: c.Study, asOf: asOf.String(), systems: c.CompleteSystems, progress: in.progress}
	var account *records.Account
	switch reads := study.GetStudy().GetReads(); {
	case reads.GetRows():
		account, err = l.rows(ctx, in)
	case in.IsTable() && study.GetStudy().GetPatients()+study.GetStudy().GetExcluded() > 0:
		err = fmt.Errorf("%s is one table, and study %s holds patient records: give their folder", c.Input, c.Study)
	case in.IsTable():
		if account, err = l.rows(ctx, in); err != nil {
			err = fmt.Errorf("%s (one table is taken for the study's ready features: for patient records, give their folder)", status.Convert(err).Message())
		}
	default:
		needs := c.needs(reads)
		needs.Only = only
		account, err = l.patients(ctx, in, needs)
	}
	in.report(account, only, err)
	return l.end(ctx, err, c.quiet)
}

// needs asks for the whole chart, since a reviewer reads more than a model does.
func (c *studyLoadCommand) needs(reads *accrualv1.StudyReads) records.Needs {
	needs := records.Needs{Fields: reads.GetFields(), Numbers: reads.GetNumberFields(), Systems: reads.GetSystems(), Values: true}.With(training.Demographics())
	if c.OnlyNeeded {
		return needs
	}
	language := []string{recipe.Language}
	return needs.With(records.Needs{Fields: language, Optional: language, Systems: []string{string(codes.Name), string(codes.Notes)}, AllCodes: true})
}

// loading sends one input, and adds up the answers.
type loading struct {
	studies     accrualv1.StudyServiceClient
	study, asOf string
	systems     []string
	progress    *progress

	added, refreshed, excluded, erased int
	// tally adds up the warnings that each request counts anew, and warnings has the others.
	tally    results.Tally
	warnings []string
}

func (l *loading) send(ctx context.Context, req *accrualv1.LoadPatientsRequest) error {
	req.Study, req.AsOf, req.CompleteSystems = l.study, l.asOf, l.systems
	resp, err := l.studies.LoadPatients(ctx, req)
	sent := l.added + l.refreshed + l.erased
	place := func(noun string, n int) string { return fmt.Sprintf("%s %d of the load", noun, sent+n) }
	if err != nil {
		return status.Error(status.Code(err), relocate(status.Convert(err).Message(), place))
	}
	l.added, l.refreshed = l.added+int(resp.GetAdded()), l.refreshed+int(resp.GetRefreshed())
	l.excluded, l.erased = l.excluded+int(resp.GetExcluded()), l.erased+int(resp.GetErased())
	l.progress.subjects(int(resp.GetAdded() + resp.GetRefreshed()))
	for _, w := range resp.GetWarnings() {
		if !l.tally.Merge(w) {
			l.warnings = append(l.warnings, relocate(w, place))
		}
	}
	return nil
}

func (l *loading) patients(ctx context.Context, in input, needs records.Needs) (*records.Account, error) {
	var waiting []*accrualv1.Patient
	sent, bytes := 0, 0
	// The next request is built while the server stores the last.
	var sending errgroup.Group
	flush := func() error {
		req := &accrualv1.LoadPatientsRequest{Patients: waiting, More: true}
		if err := sending.Wait(); err != nil {
			return err
		}
		sent, waiting, bytes = sent+len(waiting), nil, 0
		sending.Go(func() error { return l.send(ctx, req) })
		return nil
	}
	account, err := in.Patients(ctx, needs, func(batch []*accrualv1.Patient, account *records.Account) error {
		if sent == 0 && waiting == nil { // The server judges each request by the whole input's systems.
			l.systems = slices.Concat(l.systems, account.Systems())
		}
		for _, p := range batch {
			size := weight(p)
			if waiting != nil && bytes+size > loadBytes || len(waiting) == min(max(fewestPerLoad, sent/2), mostPerLoad) {
				if err := flush(); err != nil {
					return err
				}
			}
			waiting, bytes = append(waiting, p), bytes+size
		}
		return nil
	})
	if err == nil && waiting != nil {
		err = flush()
	}
	return account, cmp.Or(sending.Wait(), err)
}

// weight is a patient's bytes, or more where their parts would reach a message's limit first.
func weight(p *accrualv1.Patient) int {
	parts := 1 + len(p.GetAttributes()) + len(p.GetVisits()) + len(p.GetNotes())
	for _, e := range p.GetEvents() {
		parts += 1 + len(e.GetAlsoCoded())
	}
	return max(p.SizeVT(), parts*(1+loadBytes/api.MaxParts))
}

func (l *loading) rows(ctx context.Context, in input) (*records.Account, error) {
	header, err := in.Header()
	if err != nil {
		return nil, err
	}
	study, err := l.studies.GetStudy(ctx, &accrualv1.GetStudyRequest{Study: l.study, Header: header})
	if err != nil {
		return nil, err
	}
	columns := study.GetStudy().GetReads().GetColumns()
	if columns == nil {
		return nil, fmt.Errorf("study %s takes no column of this table", l.study)
	}
	count, ids, patients := 0, map[string]int{}, map[string]int{}
	return in.Rows(ctx, records.RowSpec{Columns: columns, Labelled: true}, func(rows *records.Rows) error {
		if rows.Numbered {
			return errors.New("the table has no id or patient_id column: add one, since with row numbers for ids a refresh in another order would put labels on the wrong patients")
		}
		// In a later request, a second row would replace the first without a word.
		for i, id := range rows.IDs {
			count++
			if earlier := ids[id]; earlier > 0 {
				return fmt.Errorf("rows %d and %d of the table have the same id: a study has one row for each patient", earlier, count)
			}
			if ids[id] = count; rows.Patients == nil || rows.Patients[i] == "" {
				continue
			}
			if earlier := patients[rows.Patients[i]]; earlier > 0 {
				return fmt.Errorf("rows %d and %d of the table have the same patient_id: a study has one row for each patient", earlier, count)
			}
			patients[rows.Patients[i]] = count
		}
		table, err := client.NewTable(columns, rows.Values)
		if err != nil {
			return err
		}
		table.Ids = rows.IDs
		return l.send(ctx, &accrualv1.LoadPatientsRequest{Table: table, More: true})
	})
}

// end lets the server score what was stored, even if the load then failed with err.
func (l *loading) end(ctx context.Context, err error, quiet bool) error {
	stored := l.added + l.refreshed
	if stored > 0 {
		if ended := l.send(ctx, &accrualv1.LoadPatientsRequest{}); err == nil {
			err = ended
		}
	}
	if !quiet {
		warn(append(l.tally.Warnings(), l.warnings...))
	}
	switch {
	case err != nil && stored > 0:
		return fmt.Errorf("%s (the load stored %s before that: it is safe to run it again)", status.Convert(err).Message(), intake.Plural(stored, "patient"))
	case err != nil:
		return err
	case stored+l.erased == 0:
		return fmt.Errorf("the input has no patient to load into %s", l.study)
	case quiet:
		return nil
	}
	fmt.Fprintf(os.Stderr, "loaded %s into %s as of %s: %d new, %d refreshed; %d outside the cohort or dead\n",
		intake.Plural(stored, "patient"), l.study, l.asOf, l.added, l.refreshed, l.excluded)
	if l.erased > 0 {
		fmt.Fprintf(os.Stderr, "left out %s\n", intake.Plural(l.erased, "erased patient"))
	}
	return nil
}
