package main

import (
	"context"
	"os"
	"strconv"

	"github.com/accrual/accrual/internal/census"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/results"
)

type codesCommand struct {
	Input     string            `arg:"" help:"Patient records in any format."`
	Level     string            `enum:"code,category,block" default:"code" help:"Count at this level: ${enum}."`
	Hierarchy map[string]string `placeholder:"SYSTEM=FILE" help:"A system's groups, as a range table, a parent table or ClaML."`
	inputFlags
}

func (c *codesCommand) Run(ctx context.Context) error {
	var hierarchies codes.Hierarchies
	for system, path := range c.Hierarchy {
		data, err := os.ReadFile(path)
		if err == nil {
			err = hierarchies.Load(codes.ParseSystem(system), path, data)
		}
		if err != nil {
			return err
		}
	}
	in, err := c.open(c.Input)
	if err != nil {
		return err
	}
	level := codes.ParseLevel(c.Level)
	counts, account, err := census.Take(ctx, in.Input, level, &hierarchies)
	if in.report(account, nil, err); err != nil {
		return err
	}
	var rows [][]string
	for _, count := range counts {
		rows = append(rows, []string{string(count.System), count.Code, strconv.Itoa(count.Patients), strconv.Itoa(count.Events)})
	}
	return results.WriteTable(os.Stdout, []string{"system", "code", "patients", "events"}, rows)
}
