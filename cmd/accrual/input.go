package main

import (
	"fmt"

	"github.com/accrual/accrual/internal/records"
)

// inputFlags are those of each command that reads records.
type inputFlags struct {
	AsOf            string   `placeholder:"YYYY-MM-DD" help:"Read records as they stood on this date (default: today)."`
	CompleteSystems []string `placeholder:"SYSTEM" help:"Code systems that the input holds in full, even if it has no such code."`
	DateOrder       string   `placeholder:"dmy|mdy" enum:",dmy,mdy" default:"" help:"The order of dates such as 03/04/2019, where the file does not settle it."`
	Decimal         string   `placeholder:"point|comma" enum:",point,comma" default:"" help:"The decimal mark, where the file does not settle it."`
	Encoding        string   `placeholder:"NAME" help:"The encoding of files with no byte-order mark, such as windows-1252 (default: UTF-8)."`
	JSON            bool     `help:"Write one JSON object on each line, not CSV."`
}

func (f *inputFlags) open(path string) (*records.Input, error) {
	return records.Open(path, records.Options{DateOrder: f.DateOrder, Decimal: f.Decimal, Encoding: f.Encoding})
}

// asOf fixes the date for the whole run.
func (f *inputFlags) asOf() (records.Date, error) {
	if f.AsOf == "" {
		return records.Today(), nil
	}
	date, err := records.ParseDate(f.AsOf)
	if err != nil {
		return date, fmt.Errorf("--as-of: %w", err)
	}
	return date, nil
}

func warnOf(account *records.Account) {
	if account != nil {
		warn(account.Warnings())
	}
}
