package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

var exportFormats = map[string]accrualv1.ExportFormat{
	"csv":               accrualv1.ExportFormat_EXPORT_FORMAT_CSV,
	"redcap-dictionary": accrualv1.ExportFormat_EXPORT_FORMAT_REDCAP_DICTIONARY,
	"fhir":              accrualv1.ExportFormat_EXPORT_FORMAT_FHIR,
}

type studyExportCommand struct {
	studyFlags
	Format           string `default:"csv" enum:"csv,redcap-dictionary,fhir" help:"csv, for spreadsheets and REDCap; redcap-dictionary; or fhir."`
	Set              string `default:"candidates" enum:"waiting,held,reviewed,eligible,unsure,candidates,all" help:"Which charts: ${enum}."`
	IdentifierSystem string `placeholder:"URI" help:"For FHIR: the system of the hospital's patient identifiers (default: ids are those of Patient resources)."`
	Out              string `placeholder:"FILE" help:"Where to write it, for you alone to read (default: standard output)."`
}

func (c *studyExportCommand) Run(ctx context.Context) error {
	if c.IdentifierSystem != "" && c.Format != "fhir" {
		return fmt.Errorf("--identifier-system is for --format fhir, not %s", c.Format)
	}
	if strings.HasPrefix(strings.ToLower(filepath.Ext(c.Out)), ".xls") {
		return fmt.Errorf("--out %s: an export is no workbook, and Excel would refuse that name: end it in .csv", c.Out)
	}
	if err := checkOutput(c.Out, c.TokenFile); err != nil {
		return err
	}
	return c.withStudies(ctx, func(conn *client.Client) error {
		file, err := conn.ExportCharts(ctx, &accrualv1.ExportChartsRequest{Study: c.Study, Format: exportFormats[c.Format], Set: chartSet(c.Set), IdentifierSystem: c.IdentifierSystem})
		if err != nil {
			return err
		}
		if c.Format != "redcap-dictionary" {
			warnOfGaps(ctx, conn, c.Study, c.Set)
		}
		if c.Out != "" {
			return saveAloud(c.Out, file)
		}
		_, err = os.Stdout.Write(file)
		return err
	})
}

// warnOfGaps tells whom a set of charts may leave out.
func warnOfGaps(ctx context.Context, conn *client.Client, study, set string) {
	if set != "candidates" && set != "waiting" && set != "all" {
		return
	}
	resp, err := conn.Studies().GetProgress(ctx, &accrualv1.GetProgressRequest{Study: study})
	s, cutoff := resp.GetStudy(), resp.GetProgress().GetCutoff()
	if s.GetScreening() != nil {
		warn([]string{"the cohort is being scored: the charts are from before that, and patients who were just loaded may be missing"})
	}
	switch {
	case err != nil || set != "candidates" || s.GetReviewed() == s.GetPatients():
	case cutoff == nil:
		warn([]string{"the study has no cutoff yet, so no score makes an unlabelled patient a candidate"})
	case cutoff.GetCertifiedSensitivity() < s.GetSettings().GetSensitivity():
		warn([]string{"the candidates may leave out many who are eligible: " + resp.GetProgress().GetVouches()})
	}
}

type studyScreenerCommand struct {
	studyFlags
	Out string `required:"" placeholder:"FILE.accrual" help:"Where to write the model."`
}

func (c *studyScreenerCommand) Run(ctx context.Context) error {
	if err := cmp.Or(needModelName(c.Out), checkOutput(c.Out)); err != nil {
		return err
	}
	return c.withStudies(ctx, func(conn *client.Client) error {
		file, err := conn.DownloadScreener(ctx, c.Study)
		if err != nil {
			return err
		}
		return saveAloud(c.Out, file)
	})
}
