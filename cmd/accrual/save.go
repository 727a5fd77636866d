package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/durable"
)

func needModelName(path string) error {
	if !strings.EqualFold(filepath.Ext(path), bundle.Ext) {
		return fmt.Errorf("--out must end in %s, by which other commands know a model", bundle.Ext)
	}
	return nil
}

// checkModelName takes an empty path for no output.
func checkModelName(path string) error {
	if path == "" {
		return nil
	}
	return needModelName(path)
}

// checkOutput finds before a long job that its result could not be written, or
// would replace one of its inputs. An empty path is no output.
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	absolute, _ := filepath.Abs(path)
	for _, other := range inputs {
		if same, _ := filepath.Abs(other); same == absolute {
			return fmt.Errorf("%s is one of the inputs, or another output: write to another file", path)
		}
	}
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file: name one to write", path)
		}
		for _, input := range inputs {
			if other, err := os.Stat(input); err == nil && os.SameFile(info, other) {
				return fmt.Errorf("%s is one of the inputs: write to another file", path)
			}
		}
	}
	draft, err := durable.Begin(path)
	if err != nil {
		return err
	}
	draft.Discard()
	return nil
}

// save replaces a file whole or not at all.
var save = durable.WriteFile

// saveAloud also tells where the file went.
func saveAloud(path string, data []byte) error {
	if err := save(path, data); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "wrote", path)
	return nil
}
