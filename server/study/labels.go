package study

import (
	"context"
	"fmt"
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/server/api"
)

const (
	maxLabels      = 10_000
	maxReasonBytes = 2000
	maxRevisions   = 1000
)

// RecordLabels records or corrects labels, all or none.
func (s *Service) RecordLabels(ctx context.Context, req *accrualv1.RecordLabelsRequest) (_ *accrualv1.RecordLabelsResponse, err error) {
	defer api.SetStatus(&err)
	resp, labels := &accrualv1.RecordLabelsResponse{}, req.GetLabels()
	ids := make([]string, len(labels))
	for i, l := range labels {
		ids[i] = l.GetPatientId()
	}
	return resp, s.change(ctx, req.GetStudy(), reviewer, func(st *study) error {
		charts, err := st.chartsOf(ids, maxLabels)
		if err != nil {
			return err
		}
		for i, l := range labels {
			if c := charts[i]; req.GetSkipExcluded() && c.excluded && c.reviewer == "" {
				continue
			}
			if err := st.label(charts[i], l, caller(ctx)); err != nil && len(labels) > 1 {
				return fmt.Errorf("label %d of the request: %w", i+1, err)
			} else if err != nil {
				return err
			}
		}
		if st.Reviewed == st.Patients {
			// A cohort that has been read in full is its own sample, in whatever order it was read.
			if _, err := st.draw(); err != nil {
				return err
			}
			for _, c := range charts {
				c.drawn = c.drawn || !c.excluded
			}
		}
		resp.Charts, err = st.show(charts)
		return err
	})
}

func (st *study) label(c *chart, l *accrualv1.NewLabel, reviewer string) error {
	if l.GetVerdict() < eligible || l.GetVerdict() > unsure {
		return fault.Invalid.Errorf("the verdict must be eligible, ineligible or unsure")
	}
	if err := checkText(l.GetReason(), maxReasonBytes); err != nil {
		return fault.Invalid.Errorf("the reason %w", err)
	}
	var asOf *string // The record's, unless it is set.
	if c.revision > 0 {
		history, err := st.labels([]int64{c.lot})
		if err != nil {
			return err
		}
		last := history[c.lot][len(history[c.lot])-1]
		switch {
		case last.GetVerdict() == l.GetVerdict() && last.GetReason() == l.GetReason() && last.GetReviewer() == reviewer:
			return nil // Its answer was lost, and it has been sent again.
		case l.GetReplaces() != c.revision:
			return fault.Conflict.Errorf("%s has labelled that chart (revision %d): to correct the label, say that it replaces that revision", last.GetReviewer(), c.revision)
		case c.revision >= maxRevisions:
			return fault.Overloaded.Errorf("a chart's label can be corrected %d times at most", maxRevisions-1)
		case c.verdict != l.GetVerdict():
			st.Urgent++ // The model and its certificate rest on the old verdict.
		default:
			asOf = &last.AsOf // A new reason must not let refits see what has happened since the verdict.
		}
	} else if l.GetReplaces() != 0 {
		return fault.Conflict.Errorf("that chart has no label to replace")
	} else if err := st.pick(c, reviewer); err != nil {
		return err
	} else {
		st.Unlearned++
	}
	st.count(c, -1)
	c.revision, c.verdict = c.revision+1, l.GetVerdict()
	st.count(c, 1)
	// PostgreSQL needs the casts, since it does not take a selected parameter's type from its column.
	if err := st.do(`INSERT INTO study_labels (study, lot, revision, verdict, reason, reviewer, labelled, as_of)
		SELECT study, lot, CAST($3 AS BIGINT), CAST($4 AS BIGINT), CAST($5 AS TEXT), CAST($6 AS TEXT), CAST($7 AS BIGINT), COALESCE(CAST($8 AS TEXT), as_of)
		FROM study_records WHERE study = $1 AND lot = $2`,
		c.lot, c.revision, int32(c.verdict), l.GetReason(), reviewer, time.Now().UnixMicro(), asOf); err != nil {
		return err
	}
	return st.update(c)
}
