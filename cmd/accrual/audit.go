package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/results"
)

type auditCommand struct {
	Query  auditQueryCommand  `cmd:"" help:"List who did what, and when."`
	Verify auditVerifyCommand `cmd:"" help:"Check that the audit trail has not been changed."`
}

type auditQueryCommand struct {
	Since     string  `placeholder:"TIME" help:"From this date (UTC) or RFC 3339 time."`
	Until     string  `placeholder:"TIME" help:"Before this date (UTC) or RFC 3339 time."`
	Principal string  `placeholder:"NAME" help:"Only this caller, such as token:ehr."`
	Method    string  `placeholder:"NAME" help:"Only this method, such as Score."`
	Model     string  `placeholder:"DIGEST" help:"Only the model whose digest starts with this."`
	Refusals  bool    `help:"Only calls that were refused or failed."`
	Patient   *string `placeholder:"ID" help:"Only this patient. - reads the id from standard input, which keeps it out of the shell's history."`
	JSON      bool    `help:"Write each entry as a line of JSON, not CSV."`
	adminFlags
}

func (c *auditQueryCommand) Run(ctx context.Context) error {
	patient, err := c.patient()
	if err != nil {
		return err
	}
	request := &accrualv1.QueryAuditRequest{
		Since: c.Since, Until: c.Until, Principal: c.Principal, Method: c.Method, Model: c.Model, Refusals: c.Refusals,
		PatientId: patient, PageSize: 10_000,
	}
	return c.withServer(ctx, func(conn *client.Client) error {
		for write := results.AuditEntries.Write; ; write = results.AuditEntries.WriteMore {
			page, err := accrualv1.NewAuditServiceClient(conn.Conn()).QueryAudit(ctx, request)
			if err != nil {
				return err
			}
			warn(page.GetWarnings())
			if request.GetPageToken()+page.GetNextPageToken() == "" && len(page.GetEntries()) == 0 && c.Principal+c.Method+c.Model != "" {
				// A misspelt filter must not pass for proof that nothing happened.
				warn([]string{"no entry matches; a caller is written as token:NAME, a method as ScoreBatch, and a model as the digest that accrual models lists"})
			}
			request.PageToken = page.GetNextPageToken()
			if err := write(os.Stdout, page.GetEntries(), c.JSON); err != nil || request.GetPageToken() == "" {
				return err
			}
		}
	})
}

// patient refuses an empty id, which would list every entry as if it were that patient's.
func (c *auditQueryCommand) patient() (string, error) {
	if c.Patient == nil {
		return "", nil
	}
	const maxBytes = 4096
	id := *c.Patient
	if id == "-" {
		text, err := io.ReadAll(io.LimitReader(os.Stdin, maxBytes+1))
		if err != nil {
			return "", err
		}
		id = strings.TrimRight(string(text), "\r\n")
	}
	if id == "" || len(id) > maxBytes || strings.Contains(id, "\n") {
		return "", errors.New("--patient: give one id, on one line")
	}
	return id, nil
}

type auditVerifyCommand struct {
	Head []string `placeholder:"HEAD" help:"A head from an earlier run, which the trail must still hold."`
	JSON bool     `help:"Write each chain as a line of JSON, not CSV."`
	adminFlags
}

func (c *auditVerifyCommand) Run(ctx context.Context) error {
	return c.withServer(ctx, func(conn *client.Client) error {
		answer, err := accrualv1.NewAuditServiceClient(conn.Conn()).VerifyAudit(ctx, &accrualv1.VerifyAuditRequest{Heads: c.Head})
		if err != nil {
			return err
		}
		var faults []string
		for _, chain := range answer.GetChains() {
			for _, gap := range chain.GetGaps() {
				warn([]string{fmt.Sprintf("chain %s has a gap from %s to %s, after an unclean stop", chain.GetName(), gap.GetSince(), gap.GetUntil())})
			}
			if chain.GetFault() != "" {
				faults = append(faults, fmt.Sprintf("chain %s: %s", chain.GetName(), chain.GetFault()))
			}
		}
		if err := results.AuditChains.Write(os.Stdout, answer.GetChains(), c.JSON); err != nil || faults == nil {
			return err
		}
		return fmt.Errorf("the audit trail does not verify: %s", strings.Join(faults, "; "))
	})
}
