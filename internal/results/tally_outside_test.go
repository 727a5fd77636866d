package results_test

import (
	"fmt"
	"testing"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/results"
)

func TestTallyWarnsOfSubjectsOutsideTheCohort(t *testing.T) {
	var tally results.Tally
	in := tally.Add([]*accrualv1.Warning{{Code: features.OutsideCohort}, {Code: "future_events", Message: "late", Count: 2}}, true, "")
	if got := fmt.Sprint(in, tally.Warnings()); got != "false [future_events (1 subject, 2 records): late]" {
		t.Error(got)
	}
}
