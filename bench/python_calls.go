//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
)

// pythonCalls times the client's calls that do not score, at a small and a large simulated hospital.
func (b *bench) pythonCalls() error {
	if work := "Python client"; !strings.Contains(work, b.Only) {
		return nil
	}
	var rows []string
	for _, patients := range []int{smallHospital, b.Most} {
		lines, err := b.pythonCallsAt(patients)
		if err != nil {
			return fmt.Errorf("%d patients: %w", patients, err)
		}
		for i, line := range lines {
			cells := strings.Split(line, "\t")
			if i == len(rows) {
				rows = append(rows, "| "+cells[0]+" |")
			}
			rows[i] += fmt.Sprintf(" %s | %s |", span(1e6*number(cells[1])), span(1e6*number(cells[2])))
		}
	}
	fmt.Printf("\n| Call | %d patients: time | The client's CPU | %d patients: time | The client's CPU |\n|---|--:|--:|--:|--:|\n%s\n", smallHospital, b.Most, strings.Join(rows, "\n"))
	return nil
}

func (b *bench) pythonCallsAt(patients int) ([]string, error) {
	defer os.RemoveAll(b.input("hospital"))
	defer os.RemoveAll(b.input("models"))
	s, err := b.hospital(patients, "--no-notes")
	if err != nil {
		return nil, err
	}
	defer s.stop()
	token, err := s.firstToken()
	if err != nil {
		return nil, err
	}
	cmd := b.script("sklearn", "python", "client_calls.py", s.address, b.input("hospital"), b.input("models"), studyAsOf)
	cmd.Env = append(cmd.Env, "ACCRUAL_TOKEN="+token)
	out, err := cmd.Output()
	return strings.Split(strings.TrimSpace(string(out)), "\n"), err
}
