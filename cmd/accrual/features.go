package main

import (
	"context"
	"fmt"
	"os"

	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/results"
)

type featuresCommand struct {
	Recipe string `arg:"" help:"A recipe, or a folder with model.yaml. It needs no stages."`
	Input  string `arg:"" help:"A folder of records, or a plan of sites."`
	inputFlags
}

func (c *featuresCommand) Run(ctx context.Context) error {
	r, err := bundle.OpenRecipe(c.Recipe)
	if err != nil {
		return err
	}
	plan, err := features.Compile(r)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Recipe, err)
	}
	asOf, err := c.asOf()
	if err != nil {
		return err
	}
	job, err := plan.NewJob(features.Options{AsOf: asOf, CompleteSystems: c.CompleteSystems})
	if err != nil {
		return err
	}
	in, err := c.open(c.Input)
	if err != nil {
		return err
	}
	var columns []string
	for _, column := range r.Columns() {
		columns = append(columns, column.Name)
	}
	out := results.NewFeatures(os.Stdout, columns, c.JSON)
	var tally results.Tally
	account, err := job.Read(ctx, in, func(t *features.Table) error {
		for _, s := range t.Subjects {
			failure := ""
			if s.Err != nil {
				failure = s.Err.Error()
			}
			tally.Add(s.Warnings, s.Excluded, failure)
		}
		return out.Write(t.IDs, t.Values)
	})
	warnOf(account)
	if err != nil {
		return err
	}
	warn(tally.Warnings())
	if tally.Excluded > 0 {
		warn([]string{results.Count(tally.Excluded, "patient") + " died before the as-of date; scoring the records excludes them, and scoring this table does not"})
	}
	if err := out.Write(nil, nil); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "read %s as of %s\n", results.Count(tally.Subjects, string(r.Subject)), asOf)
	return tally.Err()
}
