package probes_test

import (
	"math"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/probes"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/recipes"
)

var must = insist.NoError

func compute(t *testing.T, r *recipe.Recipe, set *accrualv1.Probes) *features.Table {
	plan, err := features.Compile(r)
	must(t, err)
	job, err := plan.NewJob(features.Options{AsOf: dates.ISO(set.GetAsOf())})
	must(t, err)
	var patients []*accrualv1.Patient
	var sites []*accrualv1.Site
	for _, p := range set.GetProbes() {
		patients, sites = append(patients, p.GetPatient()), append(sites, p.GetSite())
	}
	if r.Subject == recipe.Site {
		return job.Sites(sites)
	}
	return job.Patients(patients)
}

func TestProbesExerciseEveryFeatureWindowAndGate(t *testing.T) {
	for _, name := range append(recipes.Names(), "../../cmd/accrual/testdata/every-feature.yaml", "testdata/narrow.yaml") {
		r, _, err := bundle.OpenRecipe(name)
		must(t, err)
		set, columns := probes.New(r, nil), r.ColumnNames()
		if !proto.Equal(set, probes.New(r, nil)) {
			t.Errorf("%s: the probes differ from run to run", name)
		}
		table := compute(t, r, set)
		in := pipeline.Input{Matrix: numeric.Matrix{Rows: len(table.IDs), Cols: len(columns), Float64: table.Values}}
		column := func(name string) (values []float64) {
			for row := range table.IDs {
				values = append(values, in.At(row, slices.Index(columns, name)))
			}
			return values
		}
		for _, s := range table.Subjects {
			must(t, s.Err)
		}
		for _, f := range r.Features {
			for i, c := range f.Columns() {
				values := column(c.Name)
				if !slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) > 0 }) || len(slices.Compact(slices.Clone(values))) == 1 {
					t.Errorf("%s: %s is always %v", name, c.Name, values[0])
				}
				if i > 0 && slices.Compare(values, column(f.Columns()[i-1].Name)) == 0 {
					t.Errorf("%s: no probe tells %s from the window before it", name, c.Name)
				}
			}
		}
		taken := pipeline.BindGates(r.Gates, func(name string) int { return slices.Index(columns, name) }).Route(&in)
		for i, g := range r.Gates {
			if !slices.Contains(taken, &r.Gates[i]) {
				t.Errorf("%s: gate %s takes no probe", name, g.Name)
			}
		}
		outside := 0
		for _, s := range table.Subjects {
			if s.Excluded {
				outside++
			}
		}
		if r.Cohort != nil && (outside < 2 || outside > len(table.IDs)-5) {
			t.Errorf("%s: %d of %d probes are outside the cohort", name, outside, len(table.IDs))
		}
	}
}

// Each change stands for feature code that reads a recipe in another way.
func TestProbesShowASmallChange(t *testing.T) {
	window := func(text string) dates.Window {
		w, err := dates.ParseWindow(text)
		must(t, err)
		return w
	}
	for what, change := range map[string]func(r *recipe.Recipe){
		"a window one day longer":  func(r *recipe.Recipe) { r.Features[2].Windows[0] = window("31d") },
		"a window one day shorter": func(r *recipe.Recipe) { r.Features[2].Windows[0] = window("29d") },
		"a look ahead":             func(r *recipe.Recipe) { r.Features[2].LookAhead = window("1d") },
		"no excepted codes":        func(r *recipe.Recipe) { r.Features[2].Except = nil },
		"any unit":                 func(r *recipe.Recipe) { r.Features[4].Units = nil },
		"no excepted terms":        func(r *recipe.Recipe) { r.Features[5].Terms.Except = nil },
		"no shipped rules":         func(r *recipe.Recipe) { r.Notes.Rules = "none" },
		"no rules of its own":      func(r *recipe.Recipe) { r.Notes.Extra = nil },
	} {
		r, _, err := bundle.OpenRecipe("testdata/narrow.yaml")
		must(t, err)
		set := probes.New(r, nil)
		before := compute(t, r, set).Values
		if change(r); slices.Compare(before, compute(t, r, set).Values) == 0 {
			t.Errorf("no probe shows %s", what)
		}
	}
}
