package main

import (
	"context"
	"fmt"
	"os"

	"github.com/accrual/accrual/internal/simulate"
)

type simulateCommand struct {
	Dir      string `arg:"" help:"A new or empty folder."`
	Patients int    `default:"3000" placeholder:"N" help:"How many patients (default: ${default})."`
	Seed     uint64 `default:"1" placeholder:"S" help:"The same seed gives the same records (default: ${default})."`
	Hospital string `placeholder:"NAME" help:"Whose habits to follow: a, b, c, d or e (default: the first)."`
	Format   string `placeholder:"plain|omop|fhir" help:"The format of the records (default: plain)."`
	Tables   string `placeholder:"csv|tsv|parquet|xlsx" help:"The kind of file for plain and OMOP tables (default: csv)."`
	Gzip     bool   `help:"Compress the records."`
	AsOf     string `placeholder:"YYYY-MM-DD" help:"The date of the labels (default: 2020-06-30)."`
	NoNotes  bool   `help:"Leave out the notes."`
	Scenario string `placeholder:"FILE" help:"A scenario to use in place of the shipped one."`
}

func (c *simulateCommand) Run(ctx context.Context) error {
	ctx, stop := untilSignal(ctx) // An interrupted run removes its files.
	defer stop()
	progress, written := newProgress(), 0
	s, err := simulate.Write(ctx, c.Dir, simulate.Options{
		Patients: c.Patients, Seed: c.Seed, Hospital: c.Hospital, Format: c.Format, Tables: c.Tables,
		Gzip: c.Gzip, AsOf: c.AsOf, NoNotes: c.NoNotes, Scenario: c.Scenario,
		Progress: func(patients int) {
			progress.subjects(patients - written)
			written = patients
		},
	})
	progress.end()
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "simulated hospital %s as of %s: patients %d, visits %d, events %d, notes %d\n",
		s.Hospital, s.AsOf, s.Patients, s.Visits, s.Events, s.Notes)
	for _, l := range s.Labels {
		fmt.Fprintf(os.Stderr, "%s: %d of %d %s labels positive\n", l.File, l.Positives, l.Subjects, l.Subject)
	}
	return nil
}
