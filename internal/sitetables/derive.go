package sitetables

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
)

// derive takes the covariates from the other tables.
func (r *reading) derive() error {
	cohort, err := r.readCohort()
	if err != nil {
		return err
	}
	if r.window = recipe.DefaultClaimsWindow; cohort != nil {
		r.window = cohort.Window
	}
	if err := r.checkCohort(cohort); err != nil {
		return err
	}
	for _, w := range r.wanted {
		if w.to = w.opened; r.options.Constant {
			w.to = dates.Never - 1
		}
	}
	flows, err := r.readReferrals()
	if err != nil {
		return err
	}
	if err := r.readClaims(cohort, flows); err != nil {
		return err
	}
	flows.derive()
	if err := r.readPublications(); err != nil {
		return err
	}
	err = r.readTrials()
	if r.Derivation.Constant = r.options.Constant && r.derived != nil; r.Derivation.GetConstant() {
		r.Account.Say("the covariates are held constant over time, so data from after a site opened is in its row, and a test will flatter the model")
	}
	return err
}

// covariate adds one that is 0 in every row, and returns its position.
func (r *reading) covariate(name string) int {
	for _, w := range r.wanted {
		w.values = append(w.values, 0)
	}
	r.derived = append(r.derived, name)
	return len(r.derived) - 1
}

// firstSeeing returns the position of the first of a site's rows for which a day
// is not in the future.
func (s *site) firstSeeing(day dates.Date) int {
	return sort.Search(len(s.wanted), func(i int) bool { return s.wanted[i].to >= day })
}

// firstPast returns the position of the first whose window begins after a day.
func (s *site) firstPast(day dates.Date) int {
	return sort.Search(len(s.wanted), func(i int) bool { return s.wanted[i].from > day })
}

// stretch is the run of a site's rows, from one position up to another, in which
// something counts.
type stretch struct {
	key      uint64
	from, to int
}

// addDistinct adds to each row the distinct keys that count in it, times a sign.
func (s *site) addDistinct(covariate int, stretches []stretch, sign float64) {
	slices.SortFunc(stretches, func(a, b stretch) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.from, b.from)) })
	steps, counted := make([]int, len(s.wanted)+1), 0
	for i, t := range stretches {
		if i == 0 || t.key != stretches[i-1].key {
			counted = 0
		}
		if from := max(t.from, counted); from < t.to {
			steps[from]++
			steps[t.to]--
			counted = t.to
		}
	}
	n := 0
	for i, w := range s.wanted {
		n += steps[i]
		w.values[covariate] += sign * float64(n)
	}
}

// calendar holds the days on which a table has a row, at any site.
type calendar []uint64

func newCalendar() calendar { return make(calendar, dates.Never/64+1) }

func (c calendar) add(day dates.Date) { c[day/64] |= 1 << (day % 64) }

// openWindows ends each row's window in a table at the table's latest date that the row
// may see. So a plan that opens after the table ends has whole counts, and no later row
// decides anything. It returns the rows that see none of the table.
func (r *reading) openWindows(name string, c calendar) (blank []*row) {
	var days []dates.Date
	for i, word := range c {
		for ; word != 0; word &= word - 1 {
			days = append(days, dates.Date(64*i+bits.TrailingZeros64(word)))
		}
	}
	span := "has no dated row"
	if days != nil {
		span = fmt.Sprintf("runs from %s to %s", days[0], days[len(days)-1])
	}
	// A month's grace is for a table that has no row on the very edge of a window.
	grace, _ := dates.ParseWindow("1m")
	none := r.Account.Tally("row", "left the covariates from "+name+" missing for %s that opened before any of it: that table "+span)
	part := r.Account.Tally("row", "took the covariates from "+name+" over only part of the window for %s, so they are too low: that table "+span)
	stale := r.Account.Tally("row", "took the covariates from "+name+" for %s from data that is stale by more than the window of "+r.window.String()+": that table "+span)
	for _, w := range r.wanted {
		seen, _ := slices.BinarySearch(days, w.to+1)
		if w.from = 0; seen == 0 {
			w.count(none)
			blank = append(blank, w)
			continue
		}
		if r.options.Constant || r.window.All() {
			continue
		}
		if w.from = r.window.Start(days[seen-1]); grace.End(w.from) < days[0] {
			w.count(part)
		}
		if days[seen-1] < r.window.Start(w.opened) {
			w.count(stale)
		}
	}
	return blank
}

// blankFrom makes the covariates from a position on missing.
func blankFrom(rows []*row, first int) {
	for _, w := range rows {
		for k := first; k < len(w.values); k++ {
			w.values[k] = math.NaN()
		}
	}
}
