package training

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/selection"
)

// collect reads the charts once, and returns each draft's data. All have the
// same subjects: those whom no draft excludes.
func (j *Job) collect(ctx context.Context, drafts []Draft, feed Feed) ([]*Data, error) {
	first := drafts[0].Recipe
	in, err := j.newCollector(first.Subject)
	if err != nil {
		return nil, err
	}
	in.needsAsOf = true
	viewOf, poolOf := make([]int, len(drafts)), make([]int, len(drafts))
	for i, d := range drafts {
		r := d.Recipe
		if r.Task != first.Task || (r.Subject == recipe.Visit) != in.visits || r.Subject == recipe.Site {
			return nil, fault.Invalid.Errorf("%s and %s differ in their subject or task, and so cannot share labels", first.Name, r.Name)
		}
		if viewOf[i] = slices.IndexFunc(in.views, func(v *view) bool { return v.recipe.SameFeatures(r) }); viewOf[i] < 0 {
			v := &view{recipe: r, matrix: matrix{columns: r.Columns()}}
			if r.Subject != recipe.Row {
				if v.plan, err = features.Compile(r); err != nil {
					return nil, fault.Invalid.Wrap(err)
				}
			}
			viewOf[i], in.views = len(in.views), append(in.views, v)
		}
		in.views[viewOf[i]].drafts = append(in.views[viewOf[i]].drafts, d)
		if poolOf[i] = slices.IndexFunc(in.pools, func(p pool) bool { return samePool(p.recipe, r) }); poolOf[i] < 0 && r.Select != nil {
			poolOf[i], in.pools = len(in.pools), append(in.pools, pool{r, selection.NewPool(r)})
		}
	}
	c, order, err := j.read(in, feed)
	if err != nil {
		return nil, err
	}
	codes := make([]*selection.Table, len(in.pools))
	for i, p := range in.pools {
		all, err := p.Table(ctx, in.demographics.AsOf())
		if err != nil {
			return nil, cmp.Or(ctx.Err(), fault.Refused.Wrap(err))
		}
		codes[i] = all.Take(order)
	}
	data := make([]*Data, len(drafts))
	for i := range data {
		if data[i] = (&Data{cohorts: c, matrix: &in.views[viewOf[i]].matrix}); poolOf[i] >= 0 {
			data[i].codes = codes[poolOf[i]]
		}
	}
	return data, nil
}

func samePool(a, b *recipe.Recipe) bool {
	return a.SameFeatures(b) && b.Select != nil &&
		a.Select.Level == b.Select.Level && a.Select.Window == b.Select.Window && slices.Equal(a.Select.Systems, b.Select.Systems)
}

// collectFor reads the charts as a fitted model sees them.
func (j *Job) collectFor(m *pipeline.Model, feed Feed, learning bool) (*Data, error) {
	in, err := j.newCollector(m.Recipe.Subject)
	if err != nil {
		return nil, err
	}
	v := &view{recipe: m.Recipe, plan: m.Plan, exposed: m.ExposureRequired()}
	for _, name := range m.Columns {
		v.columns = append(v.columns, recipe.Column{Name: name})
	}
	in.views, in.needsAsOf = []*view{v}, learning
	c, _, err := j.read(in, feed)
	if in.undated {
		j.warn("the labels have no as-of date, so records were read as of today, " + in.demographics.AsOf().String() + ": if the charts were reviewed earlier, give that date")
	}
	return &Data{cohorts: c, matrix: &v.matrix}, err
}

// read takes the feed, and puts the subjects that count in order. It returns the
// position among the arrivals of each.
func (j *Job) read(in *collector, feed Feed) (c *cohorts, order []int, err error) {
	j.meter.begin("reading")
	if err := feed(in.add); err != nil {
		return nil, nil, err
	}
	if err := j.account(in); err != nil {
		return nil, nil, err
	}
	for i, a := range in.arrivals {
		if !a.excluded {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		x, y := &in.arrivals[a], &in.arrivals[b]
		if c := cmp.Or(x.cohort-y.cohort, strings.Compare(x.patient, y.patient)); c != 0 {
			return c
		}
		return strings.Compare(x.id, y.id)
	})
	n := len(order)
	c = &cohorts{subjects: make([]subject, 0, n), labels: make([]float64, 0, n), ids: make([]string, 0, n), patients: make([]uint32, 0, n)}
	var patient uint32
	for row, at := range order {
		a := &in.arrivals[at]
		if before := &in.arrivals[order[max(0, row-1)]]; before.cohort != a.cohort || before.patient != a.patient {
			patient++
		}
		c.subjects, c.labels, c.patients = append(c.subjects, a.subject), append(c.labels, a.value), append(c.patients, patient)
		c.ids, c.rows[a.cohort] = append(c.ids, a.id), append(c.rows[a.cohort], uint32(row))
	}
	// On a large table they take as much memory as its values.
	in.labels, in.arrivals = [2]map[string]*label{}, nil
	for _, v := range in.views {
		if err := v.settle(c, order); err != nil {
			return nil, nil, err
		}
	}
	return c, order, nil
}

// account says which labels are not used, and why.
func (j *Job) account(in *collector) error {
	noun := "patient"
	if in.ready {
		noun = "row"
	} else if in.visits {
		noun = "visit"
	}
	for cohort, labels := range in.labels {
		var unknown, excluded, positives, allPositives int
		var first *label
		for _, l := range labels {
			if !l.found {
				if unknown++; first == nil || max(l.line, ^l.line) < max(first.line, ^first.line) {
					first = l
				}
			}
		}
		for _, a := range in.arrivals {
			positive := 0
			if a.value != 0 {
				positive = 1
			}
			if a.cohort == cohort {
				if allPositives += positive; a.excluded {
					excluded, positives = excluded+1, positives+positive
				}
			}
		}
		which := []string{"", "test "}[cohort]
		switch {
		case len(labels) == 0 && cohort == 0:
			return fault.Invalid.Errorf("there are no labels")
		case len(labels) == 0:
			continue
		case unknown == len(labels):
			return fault.Invalid.Errorf("every %slabel is for an unknown %s: none of the %d ids is in the input; ids match as text, so 007 is not 7", which, noun, unknown)
		case unknown+excluded == len(labels):
			return fault.Refused.Errorf("every %s with a %slabel is outside the recipe's cohort, or died before the as-of date", noun, which)
		case unknown > 0:
			j.warnLeftOut(fmt.Sprintf("left out %s for unknown %ss, whose ids are not in the input; the first is %s", intake.Plural(unknown, which+"label"), noun, first.place()))
		}
		if excluded > 0 {
			text := fmt.Sprintf("left out %s for %ss outside the cohort or after death", intake.Plural(excluded, which+"label"), noun)
			if positives > 0 {
				text += fmt.Sprintf("; they hold %d of the %d positives (%.1f%%), whom the model never proposes and no measure or cutoff counts", positives, allPositives, 100*float64(positives)/float64(allPositives))
			}
			j.warnLeftOut(text)
		}
		for _, v := range in.views {
			if job := v.jobs[cohort]; job != nil {
				if err := job.Check(); err != nil {
					return fault.Refused.Wrap(err)
				}
			}
		}
	}
	if in.latest > records.Today() {
		j.warn(fmt.Sprintf("the as-of date %s is in the future: unless the records' dates are shifted too, they are read with what happened after the chart reviews", in.latest))
	}
	j.warn(in.views[0].tally.Warnings()...)
	return nil
}

// settle puts the view's rows in order.
func (v *view) settle(c *cohorts, order []int) error {
	v.values = v.arrived.drain(order)
	v.incomplete, v.exposure = numeric.Take(v.incomplete, order), numeric.Take(v.exposure, order)
	return v.index(c, v.recipe.Exposure)
}
