package records_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
)

// recorder is a Sink that writes each record as a line.
type recorder struct {
	ids      []string
	concepts []*intake.Concept
	events   []intake.Event
	lines    []string
	account  *records.Account
}

// say adds a line of the parts that are not empty. A part that ends in = labels the next.
func (r *recorder) say(parts ...any) {
	var line, label string
	for _, part := range parts {
		switch text := fmt.Sprint(part); {
		case strings.HasSuffix(text, "="):
			label = text
			continue
		case text != "" && text != "false" && text != "NaN" && text != "[]":
			line += " " + label + text
		}
		label = ""
	}
	r.lines = append(r.lines, line[1:])
}

func (r *recorder) Patient(p *intake.Patient) error {
	r.ids = append(r.ids, string(p.ID))
	r.say(string(p.ID), "born=", p.Birth, "age=", p.Age, "died=", p.Death, "deceased=", p.Deceased, "as_of=", p.AsOf, strings.Join(p.Fields, "|"))
	return nil
}

func (r *recorder) Visit(v *intake.Visit) error {
	r.say(r.ids[v.Patient], "visit=", string(v.ID), v.Date)
	return nil
}

func (r *recorder) Concept(c *intake.Concept) { r.concepts = append(r.concepts, c) }

func (r *recorder) Events(events []intake.Event) error {
	r.events = append(r.events, events...)
	for _, e := range events {
		c, end, value, second := r.concepts[e.Concept], e.End.String(), math.NaN(), ""
		if e.End == dates.Never {
			end = "never"
		}
		if e.HasValue {
			value = e.Value
		}
		if e.Second != 0 {
			second = fmt.Sprint(e.Second)
		}
		r.say(r.ids[e.Patient], c.Codings, "name=", c.Name, e.Start, "end=", end, "second=", second, "value=", value, c.Unit)
	}
	return nil
}

func (r *recorder) Note(n *intake.Note) error {
	r.say(r.ids[n.Patient], n.Date, "note=", string(n.Text))
	return nil
}

func read(t *testing.T, path string, o records.Options, needs records.Needs) (*recorder, error) {
	t.Helper()
	in, err := records.Open(path, o)
	if err != nil {
		return nil, err
	}
	r := &recorder{}
	r.account, err = in.Read(t.Context(), needs, r)
	return r, err
}

// record writes files and reads them.
func record(t *testing.T, needs records.Needs, files ...string) *recorder {
	t.Helper()
	write(t, files...)
	r, err := read(t, ".", records.Options{}, needs)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *recorder) has(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.lines, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(r.lines, "\n"), strings.Join(want, "\n"))
	}
}

// fails checks the beginning of the error that each set of files gives.
func fails(t *testing.T, needs records.Needs, cases map[string][]string) {
	t.Helper()
	for want, files := range cases {
		write(t, files...)
		if _, err := read(t, ".", records.Options{}, needs); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// count returns how many events a recipe's code takes in, and of how many patients.
func (r *recorder) count(t *testing.T, system codes.System, code string) (events, patients int) {
	t.Helper()
	pattern, err := codes.ParsePattern(system, code)
	if err != nil {
		t.Fatal(err)
	}
	matcher, err := codes.NewMatcher([]codes.Set{{Codes: []codes.Pattern{pattern}}})
	if err != nil {
		t.Fatal(err)
	}
	seen := map[int32]bool{}
	for _, e := range r.events {
		parsed, _ := r.concepts[e.Concept].Parse()
		if slices.ContainsFunc(parsed, func(c codes.Code) bool { return len(matcher.Match(c).In) > 0 }) {
			events, seen[e.Patient] = events+1, true
		}
	}
	return events, len(seen)
}

func everything(fields ...string) records.Needs {
	return records.Needs{Fields: fields, Systems: []string{string(codes.Name), string(codes.Notes)}, Values: true, Visits: true, AllCodes: true}
}
