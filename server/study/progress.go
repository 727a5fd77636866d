package study

import (
	"context"
	"maps"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/review"
	"github.com/accrual/accrual/internal/training"
	"github.com/accrual/accrual/server/api"
)

// history returns the course of the review, and its charts in the same order.
func (st *study) history() (review.History, []*chart, error) {
	charts, err := st.charts(`turn > 0 AND NOT excluded ORDER BY turn`)
	if err != nil {
		return review.History{}, nil, err
	}
	behind, err := st.charts(undrawn+` ORDER BY lot LIMIT 1`, st.DrawFrom, st.DrawnTo)
	h := review.History{Cohort: st.Patients, Turns: st.Turns, CaughtUp: behind == nil, Charts: make([]review.Chart, len(charts))}
	for i, c := range charts {
		h.Charts[i] = review.Chart{Turn: c.turn, Lot: c.lot, Random: c.sampling == atRandom, InSample: c.drawn, Verdict: c.verdict, Cohort: c.cohort}
	}
	return h, charts, err
}

// GetProgress tells how far the review is.
func (s *Service) GetProgress(ctx context.Context, req *accrualv1.GetProgressRequest) (_ *accrualv1.GetProgressResponse, err error) {
	defer api.SetStatus(&err)
	resp := &accrualv1.GetProgressResponse{}
	return resp, s.read(ctx, req.GetStudy(), reviewer, func(st *study) error {
		h, charts, err := st.history()
		if err != nil {
			return err
		}
		p := review.Progress(h, st.Plan, st.Settings.GetRecall(), st.Settings.GetMinutesPerChart())
		p.RandomShare, p.Reviewers = st.randomShare(), loads(charts)
		if p.Cutoff = st.Ranked.Version.Cutoff; p.GetCutoff() != nil {
			p.Vouches = training.Vouches(p.GetCutoff())
			if p.GetCutoff().CertifiedSensitivity != nil && st.Ranked.Version.Joins != st.Joins {
				p.Vouches += "; its sample does not yet stand for the patients who were loaded last"
			}
		}
		resp.Study, resp.Progress = st.summary(), p
		return nil
	})
}

func loads(charts []*chart) (loads []*accrualv1.ReviewerLoad) {
	of := map[string]*accrualv1.ReviewerLoad{}
	for _, c := range charts {
		if of[c.reviewer] == nil {
			of[c.reviewer] = &accrualv1.ReviewerLoad{Principal: c.reviewer}
		}
		if c.verdict == unlabelled {
			of[c.reviewer].Held++
		} else {
			of[c.reviewer].Labelled++
		}
	}
	delete(of, "")
	for _, principal := range slices.Sorted(maps.Keys(of)) {
		loads = append(loads, of[principal])
	}
	return loads
}
