package sitetables

import (
	"cmp"
	"maps"
	"slices"

	"github.com/accrual/accrual/internal/records/table"
)

// followModel makes the sites as the model's own were made, unless the options say
// otherwise, and tells where the options or the plan differ.
func (r *reading) followModel() error {
	o, trained := &r.options, r.options.Model.GetSiteDerivation()
	if trained == nil {
		return nil
	}
	say := func(format string, args ...any) {
		r.Account.Say("model %s "+format, append([]any{o.Model.GetName()}, args...)...)
	}
	follow := func(c *criterion, given *[]string, its []string) {
		if len(its) == 0 {
			its = []string{"all"}
		}
		if len(*given) == 0 {
			*given = its
		}
		asked := *c
		asked.want(*given)
		if c.want(its); !maps.Equal(asked.wanted, c.wanted) {
			say("learned from studies of %s %s, and the sites' histories are of %s: its scores may be off", c.noun, table.List(its), table.List(*given))
		} else if others := slices.DeleteFunc(stated(r.plan.all, c.of), c.accepts); len(others) > 0 {
			say("learned from studies of %s %s, and the plan's is %s: its scores may be off", c.noun, table.List(its), table.List(others))
		}
	}
	follow(indicationCriterion(), &o.Indications, trained.GetIndications())
	follow(phaseCriterion(), &o.Phases, trained.GetPhases())
	asked := cmp.Or(o.Sponsor, r.plannedSponsor())
	if o.Sponsor = cmp.Or(o.Sponsor, trained.GetSponsor()); asked != "" && fold(asked) != fold(trained.GetSponsor()) && r.modelReads(sponsorTrials) {
		say("learned %s for the sponsor %.40q, and this plan's is %.40q: it counts the trials of %.40q", sponsorTrials, trained.GetSponsor(), asked, o.Sponsor)
	}
	if o.Constant && !trained.GetConstant() {
		say("did not learn from covariates that were held constant: leave out --constant, or its scores may be off")
	}
	o.Constant = o.Constant || trained.GetConstant()
	return nil
}

func (r *reading) modelReads(covariate string) bool {
	return slices.Contains(r.options.Model.GetFields(), covariate)
}
