package results

import (
	"fmt"
	"io"
	"math"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

// WriteProgress tells a study's state in words. As JSON it writes the whole message.
func WriteProgress(w io.Writer, r *accrualv1.GetProgressResponse, asJSON bool) error {
	if asJSON {
		return writeJSON(w, r)
	}
	var p page
	s, review := r.GetStudy(), r.GetProgress()
	fact := func(name, format string, args ...any) {
		if text := fmt.Sprintf(format, args...); text != "" {
			p.line("%-11s %s", name, text)
		}
	}
	fact("Study", "%s", s.GetName())
	p.text("            ", s.GetSettings().GetDescription())
	fact("Recipe", "%s", s.GetRecipe())
	fact("Began from", "%s", s.GetModel())
	fact("Cohort", "%d to review, and %d outside it or dead", s.GetPatients(), s.GetExcluded())
	fact("Reviewed", "%d: %d eligible, %d ineligible, %d unsure", review.GetReviewed(), review.GetEligible(), review.GetIneligible(), review.GetUnsure())
	fact("Sample", "%d at random, %d of them eligible", review.GetSample(), review.GetSampleEligible())
	if s.GetLiveVersion() == 0 {
		fact("Order", "random, until there are labels enough for a model")
	} else {
		fact("Order", "by version %d, with %.0f%% of the charts at random", s.GetLiveVersion(), 100*review.GetRandomShare())
	}
	if left := review.GetRemaining(); left != nil {
		fact("Remaining", "about %d eligible (90%% interval: %d to %d)", left.GetEstimate(), left.GetLow(), left.GetHigh())
	}
	if review.GetChartsAtRandom() > 0 {
		fact("Hours saved", "about %d: random order would have taken about %.0f charts to find as many", int(math.Round(review.GetHoursSaved())), review.GetChartsAtRandom())
	}
	fact("Stopping", "%s", review.GetStopping().GetSummary())
	fact("Screener", "%s", review.GetVouches())
	fact("Running", "%s", Running(s))
	fact("Problem", "%s", s.GetProblem())
	p.section("Reviewers", len(review.GetReviewers()))
	for _, r := range review.GetReviewers() {
		p.line("  %s: %d labelled, %d held", r.GetPrincipal(), r.GetLabelled(), r.GetHeld())
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// Running names a study's work in the background, or is empty.
func Running(s *accrualv1.Study) string {
	switch screening := s.GetScreening(); {
	case screening.GetParts() > 0:
		return fmt.Sprintf("scoring the cohort: %d of %d parts", screening.GetPartsDone(), screening.GetParts())
	case screening != nil:
		return "waiting to score the cohort"
	case s.GetRefitting():
		return "refitting"
	}
	return ""
}
