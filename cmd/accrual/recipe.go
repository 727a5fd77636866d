package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/results"
	"github.com/accrual/accrual/recipes"
)

type recipeCommand struct {
	New  recipeNewCommand  `cmd:"" help:"Write a commented starting point for another trial."`
	List recipeListCommand `cmd:"" help:"List the shipped recipes and their variants."`
}

type recipeNewCommand struct {
	File string `arg:"" optional:"" help:"A new .yaml file (default: standard output)."`
	From string `placeholder:"RECIPE" help:"Copy this shipped recipe instead: ${recipes}."`
}

func (c *recipeNewCommand) Run() error {
	text := recipes.Template
	if c.From != "" {
		b, err := bundle.Shipped(c.From)
		if err != nil {
			return err
		}
		text = b.Text
	}
	if c.File == "" {
		_, err := os.Stdout.Write(text)
		return err
	}
	path := c.File
	if !bundle.IsRecipe(path) {
		path += recipes.Ext
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "wrote %[1]s: edit it, look at its numbers with `accrual features %[1]s RECORDS`, and then train it\n", path)
	return nil
}

type recipeListCommand struct{}

func (recipeListCommand) Run() error {
	var rows [][]string
	for _, name := range recipes.Names() {
		b, err := bundle.Shipped(name)
		if err != nil {
			return err
		}
		var variants []string
		for i, v := range b.Recipe.Variants {
			if i == 0 || v.Axis != b.Recipe.Variants[i-1].Axis {
				variants = append(variants, v.Axis+":")
			}
			variants = append(variants, v.Name)
		}
		rows = append(rows, []string{name, string(b.Recipe.Subject), b.Recipe.Description, strings.Join(variants, " ")})
	}
	return results.WriteTable(os.Stdout, []string{"name", "subject", "description", "variants"}, rows)
}
