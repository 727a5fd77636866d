package study

import (
	"cmp"
	"context"
	"math"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/server/api"
)

const (
	maxCharts = 1000
	// maxOwed bounds the run of random charts that follows many charts picked by hand.
	maxOwed = 20
	// held is the condition for a chart that is out, and has no label.
	held = `turn > 0 AND verdict = 0 AND NOT excluded`
	// undrawn is that for one of the cohort, in a range of lots, that is not in the sample.
	undrawn = `lot BETWEEN $2 AND $3 AND NOT drawn AND NOT excluded`
)

// NextCharts returns the caller's charts, and hands it more.
func (s *Service) NextCharts(ctx context.Context, req *accrualv1.NextChartsRequest) (_ *accrualv1.NextChartsResponse, err error) {
	defer api.SetStatus(&err)
	resp := &accrualv1.NextChartsResponse{}
	return resp, s.change(ctx, req.GetStudy(), reviewer, func(st *study) (err error) {
		var charts []*chart
		switch count := int(cmp.Or(req.GetCount(), 1)); {
		case count > maxCharts:
			return fault.Invalid.Errorf("a reviewer takes at most %d charts at once", maxCharts)
		case req.GetPatientId() == "":
			charts, err = st.next(caller(ctx), count)
		default:
			if charts, err = st.chartsOf([]string{req.GetPatientId()}, 1); err == nil {
				err = st.pick(charts[0], caller(ctx))
			}
		}
		if err == nil {
			resp.Charts, err = st.show(charts)
		}
		return err
	})
}

// next gives the reviewer's own charts, then those that others gave back, then new ones.
func (st *study) next(reviewer string, count int) (charts []*chart, err error) {
	for _, holder := range []string{reviewer, ""} {
		found, err := st.charts(held+` AND reviewer = $2 ORDER BY turn LIMIT $3`, holder, count-len(charts))
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			if err := st.pick(c, reviewer); err != nil {
				return nil, err
			}
		}
		charts = append(charts, found...)
	}
	for len(charts) < count && st.Patients > 0 {
		c, sampling, err := st.choose()
		if err != nil || c == nil {
			return charts, err
		}
		if err := st.hand(c, reviewer, sampling); err != nil {
			return nil, err
		}
		charts = append(charts, c)
	}
	return charts, nil
}

func (st *state) randomShare() float64 {
	if st.Ranked.Version.Number == 0 {
		return 1
	}
	return max(st.Settings.GetRandomShare(), st.Plan.Share)
}

// choose returns the chart whose turn it is, or nil when all have been handed out.
func (st *study) choose() (c *chart, _ accrualv1.Sampling, err error) {
	// The random chart comes first, so that their share is never below the least.
	if st.Owed += st.randomShare(); st.Owed < 1e-9 {
		st.Cursor, _, err = st.walk(st.Cursor, func(next *chart) (bool, error) {
			if next.turn == 0 {
				c = next
			}
			return c == nil, nil
		})
		if err != nil || c != nil {
			return c, byRank, err
		}
		st.Owed = 1
	}
	st.Owed--
	c, err = st.draw()
	return c, atRandom, err
}

// draw extends the random sample to the next chart that nobody has had. The charts that
// it passes join the sample with their labels: leaving them out would make it a sample
// of what ranking has left over.
func (st *study) draw() (c *chart, err error) {
	if st.Patients == 0 {
		return nil, nil // Every later patient would be behind the sample, and no check would begin.
	}
	from := st.DrawFrom
	next, err := st.charts(undrawn+` AND turn = 0 ORDER BY lot LIMIT 1`, from, int64(math.MaxInt64))
	if err != nil {
		return nil, err
	}
	to := int64(math.MaxInt64)
	if next != nil {
		c, to = next[0], next[0].lot
		c.drawn = true
	}
	st.DrawFrom, st.DrawnTo = to, max(st.DrawnTo, to)
	return c, st.do(`UPDATE study_charts SET drawn = TRUE WHERE study = $1 AND `+undrawn, from, to)
}

func (st *study) hand(c *chart, reviewer string, sampling accrualv1.Sampling) error {
	st.Turns++
	c.turn, c.cohort, c.sampling, c.reviewer = st.Turns, st.Patients, sampling, reviewer
	return st.update(c)
}

// pick gives a reviewer one particular chart.
func (st *study) pick(c *chart, reviewer string) error {
	switch {
	case c.reviewer == reviewer:
		return nil
	case c.verdict != unlabelled:
		return fault.Conflict.Errorf("%s has labelled that chart", c.reviewer)
	case c.reviewer != "":
		return fault.Conflict.Errorf("%s holds that chart; they or a coordinator can release it", c.reviewer)
	case c.excluded:
		return fault.Refused.Errorf("that patient is outside the recipe's cohort, or died before the as-of date")
	case c.turn > 0:
		c.reviewer = reviewer
		return st.update(c)
	}
	st.Owed = min(st.Owed+st.Settings.GetRandomShare(), maxOwed)
	return st.hand(c, reviewer, byRank)
}

// ReleaseCharts gives unlabelled charts back.
func (s *Service) ReleaseCharts(ctx context.Context, req *accrualv1.ReleaseChartsRequest) (_ *accrualv1.ReleaseChartsResponse, err error) {
	defer api.SetStatus(&err)
	resp, holder, role := &accrualv1.ReleaseChartsResponse{}, cmp.Or(req.GetReviewer(), caller(ctx)), coordinator
	if holder == caller(ctx) {
		role = reviewer
	} else if !validPrincipal().MatchString(holder) {
		return nil, fault.Invalid.Errorf("a reviewer is token:NAME, oidc:SUBJECT or certificate:NAME")
	}
	return resp, s.change(ctx, req.GetStudy(), role, func(st *study) error {
		lots, err := st.lots(req.GetPatientIds(), maxCharts)
		if err != nil {
			return err
		}
		only := ""
		if lots != nil {
			only = ` AND lot IN ` + among(lots)
		}
		n, err := st.release(holder, only)
		resp.Released = uint32(n)
		return err
	})
}

// release keeps each chart's turn and sampling, so that passing over hard charts cannot bias the sample.
func (st *study) release(holder, only string) (int64, error) {
	return st.exec(`UPDATE study_charts SET reviewer = '' WHERE study = $1 AND turn > 0 AND verdict = 0 AND reviewer = $2`+only, holder)
}
