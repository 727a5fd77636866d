package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"google.golang.org/grpc/status"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/results"
)

type studyNextCommand struct {
	studyFlags
	Count   uint32 `short:"n" default:"1" placeholder:"N" help:"How many charts to hold, with those that you hold already (default: ${default})."`
	Patient string `placeholder:"ID" help:"Take this chart instead."`
	JSON    bool   `help:"Write each chart as a line of JSON, not CSV."`
}

func (c *studyNextCommand) Run(ctx context.Context) error {
	if c.Count == 0 {
		return errors.New("--count must be 1 or more")
	}
	return c.withStudies(ctx, func(conn *client.Client) error {
		resp, err := conn.Studies().NextCharts(ctx, &accrualv1.NextChartsRequest{Study: c.Study, Count: c.Count, PatientId: c.Patient})
		if err != nil {
			return err
		}
		if len(resp.GetCharts()) == 0 {
			fmt.Fprintln(os.Stderr, "no chart is waiting")
		}
		return results.Charts.Write(os.Stdout, resp.GetCharts(), c.JSON)
	})
}

type studyChartCommand struct {
	studyFlags
	Patient string `arg:"" help:"The patient's id."`
	Full    bool   `help:"Also show all of the evidence, and every event and note."`
	JSON    bool   `help:"Write it all as JSON."`
}

func (c *studyChartCommand) Run(ctx context.Context) error {
	return c.withStudies(ctx, func(conn *client.Client) error {
		resp, err := conn.Studies().GetChart(ctx, &accrualv1.GetChartRequest{Study: c.Study, PatientId: c.Patient})
		if err != nil {
			return err
		}
		return results.WriteChart(os.Stdout, resp, c.Full, c.JSON)
	})
}

type studyChartsCommand struct {
	studyFlags
	Set   string `default:"waiting" enum:"waiting,held,reviewed,eligible,unsure,candidates,all" help:"Which: ${enum}."`
	Limit uint32 `placeholder:"N" help:"Only the first so many."`
	JSON  bool   `help:"Write each chart as a line of JSON, not CSV."`
}

func chartSet(name string) accrualv1.ChartSet {
	return accrualv1.ChartSet(accrualv1.ChartSet_value["CHART_SET_"+strings.ToUpper(name)])
}

func (c *studyChartsCommand) Run(ctx context.Context) error {
	return c.withStudies(ctx, func(conn *client.Client) error {
		charts, err := conn.ListCharts(ctx, c.Study, chartSet(c.Set), int(c.Limit))
		if err != nil {
			return err
		}
		warnOfGaps(ctx, conn, c.Study, c.Set)
		return results.Charts.Write(os.Stdout, charts, c.JSON)
	})
}

type studyReleaseCommand struct {
	studyFlags
	Patients []string `arg:"" optional:"" sep:"none" help:"Their ids (default: every chart that is held)."`
	Reviewer string   `placeholder:"WHO" help:"For a coordinator: whose charts (default: yours)."`
}

func (c *studyReleaseCommand) Run(ctx context.Context) error {
	return c.withStudies(ctx, func(conn *client.Client) error {
		resp, err := conn.Studies().ReleaseCharts(ctx, &accrualv1.ReleaseChartsRequest{Study: c.Study, Reviewer: c.Reviewer, PatientIds: c.Patients})
		if err == nil {
			fmt.Fprintln(os.Stderr, "released", intake.Plural(int(resp.GetReleased()), "chart"))
		}
		return err
	})
}

type studyLabelCommand struct {
	studyFlags
	Patient string `arg:"" optional:"" help:"The patient's id."`
	Verdict string `arg:"" optional:"" help:"eligible, ineligible or unsure."`
	Reason  string `placeholder:"TEXT" help:"Why."`
	File    string `placeholder:"FILE" help:"In place of one label: a table of id, label and perhaps reason."`
	Correct bool   `help:"Replace the label that a chart has. The history keeps the old one."`
	tableFlags
}

func (c *studyLabelCommand) Run(ctx context.Context) error {
	verdicts, err := c.verdicts()
	if err != nil {
		return err
	}
	return c.withStudies(ctx, func(conn *client.Client) error {
		labels, err := c.labels(ctx, conn, verdicts)
		if err != nil {
			return err
		}
		recorded := 0
		var skipped []string
		for part := range slices.Chunk(labels, labelsPerMessage) {
			resp, err := conn.Studies().RecordLabels(ctx, &accrualv1.RecordLabelsRequest{Study: c.Study, Labels: part, SkipExcluded: c.File != ""})
			if err != nil {
				return c.explain(err, verdicts, part, recorded)
			}
			for i, chart := range resp.GetCharts() {
				if chart.GetLabel() == nil {
					skipped = append(skipped, part[i].GetPatientId())
				} else {
					recorded++
				}
			}
		}
		if skipped != nil {
			warn([]string{fmt.Sprintf("left out %s of patients who are outside the recipe's cohort, or died before the as-of date (the first is at %s)",
				intake.Plural(len(skipped), "label"), c.place(verdicts, skipped[0]))})
		}
		fmt.Fprintln(os.Stderr, "recorded", intake.Plural(recorded, "label"))
		return nil
	})
}

func (c *studyLabelCommand) verdicts() ([]records.Verdict, error) {
	switch {
	case c.File != "" && c.Patient+c.Verdict+c.Reason != "":
		return nil, errors.New("--file holds the ids, labels and reasons: give none beside it")
	case c.File != "":
		verdicts, account, err := records.ReadVerdicts(c.File, c.options())
		if warn(account.Warnings()); err == nil && len(verdicts) == 0 {
			err = fmt.Errorf("%s has no labels", c.File)
		}
		return verdicts, err
	case c.Verdict == "":
		return nil, errors.New("give a patient's id and eligible, ineligible or unsure, or a table of them with --file")
	}
	verdict, err := records.ParseVerdict(c.Verdict)
	if err != nil {
		return nil, fmt.Errorf("%q %w", c.Verdict, err)
	}
	return []records.Verdict{{ID: c.Patient, Verdict: verdict, Reason: c.Reason}}, nil
}

// labels leaves out a correction that would change nothing.
func (c *studyLabelCommand) labels(ctx context.Context, conn *client.Client, verdicts []records.Verdict) (labels []*accrualv1.NewLabel, err error) {
	var reviewed []*accrualv1.Chart
	if c.Correct && c.File != "" {
		reviewed, err = conn.ListCharts(ctx, c.Study, accrualv1.ChartSet_CHART_SET_REVIEWED, 0)
	} else if c.Correct {
		var resp *accrualv1.GetChartResponse
		resp, err = conn.Studies().GetChart(ctx, &accrualv1.GetChartRequest{Study: c.Study, PatientId: c.Patient})
		reviewed = append(reviewed, resp.GetChart())
	}
	latest := make(map[string]*accrualv1.ChartLabel, len(reviewed))
	for _, chart := range reviewed {
		latest[chart.GetPatientId()] = chart.GetLabel()
	}
	for _, v := range verdicts {
		if old := latest[v.ID]; old.GetVerdict() != v.Verdict || old.GetReason() != v.Reason {
			labels = append(labels, &accrualv1.NewLabel{PatientId: v.ID, Verdict: v.Verdict, Reason: v.Reason, Replaces: old.GetRevision()})
		}
	}
	return labels, err
}

// place gives the line of the file that has a patient's label.
func (c *studyLabelCommand) place(verdicts []records.Verdict, id string) string {
	i := slices.IndexFunc(verdicts, func(v records.Verdict) bool { return v.ID == id })
	return fmt.Sprintf("%s:%d", c.File, verdicts[i].Line)
}

// explain words the refusal of a part of the labels, after others were recorded.
func (c *studyLabelCommand) explain(err error, verdicts []records.Verdict, part []*accrualv1.NewLabel, recorded int) error {
	text := status.Convert(err).Message()
	if c.File != "" {
		text = relocate(text, func(noun string, n int) string {
			return fmt.Sprintf("the %s at %s", noun, c.place(verdicts, part[min(max(n, 1), len(part))-1].GetPatientId()))
		})
	}
	if before, _, found := strings.Cut(text, ", say that it replaces"); found && !c.Correct {
		text = before + ", pass --correct"
	}
	if recorded > 0 {
		text += fmt.Sprintf(" (the first %d labels were recorded: it is safe to run this again)", recorded)
	}
	return status.Error(status.Code(err), text)
}
