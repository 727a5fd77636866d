package fhir

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/intake"
)

// recorder is a sink that writes each record as a line.
type recorder struct {
	ids                             []string
	concepts                        []intake.Concept
	all                             []intake.Event
	patients, visits, events, notes []string
	warnings                        []string
}

func line(parts ...any) string { return strings.Join(strings.Fields(fmt.Sprintln(parts...)), " ") }

func (r *recorder) Patient(p *intake.Patient) error {
	text := line(string(p.ID), p.Birth, strings.Join(p.Fields, " "))
	if p.Death != 0 || p.Deceased {
		text = line(text, "died", p.Death)
	}
	r.ids, r.patients = append(r.ids, string(p.ID)), append(r.patients, text)
	return nil
}

func (r *recorder) Visit(v *intake.Visit) error {
	r.visits = append(r.visits, line(r.ids[v.Patient], string(v.ID), v.Date))
	return nil
}

func (r *recorder) Concept(c *intake.Concept) { r.concepts = append(r.concepts, *c) }

func (r *recorder) Events(events []intake.Event) error {
	for _, e := range events {
		c := r.concepts[e.Concept]
		parts := []any{r.ids[e.Patient]}
		for _, coding := range c.Codings {
			parts = append(parts, coding.System+"|"+coding.Code)
		}
		parts = append(parts, c.Name, e.Start)
		if e.End == dates.Never {
			parts = append(parts, "lasts")
		} else if e.End != 0 {
			parts = append(parts, "to", e.End)
		}
		if e.Second != 0 {
			parts = append(parts, "at", e.Second)
		}
		if e.HasValue {
			parts = append(parts, "=", e.Value, c.Unit)
		}
		r.all, r.events = append(r.all, e), append(r.events, line(parts...))
	}
	return nil
}

func (r *recorder) Note(n *intake.Note) error {
	r.notes = append(r.notes, line(r.ids[n.Patient], n.Date)+" "+string(n.Text))
	return nil
}

func everything() intake.Needs {
	return intake.Needs{Fields: []string{"age"}, Systems: []string{"medication_name", "notes"}, AllCodes: true, Values: true, Visits: true}
}

func record(needs intake.Needs, read func(*intake.Intake) error) (*recorder, error) {
	r := &recorder{}
	in := intake.New(context.Background(), "FHIR", needs, r)
	err := read(in)
	r.warnings = in.Account.Warnings()
	return r, err
}

func tryText(needs intake.Needs, text string) (*recorder, error) {
	return record(needs, func(in *intake.Intake) error { return ReadBundle("in", []byte(text), in) })
}

// readLines reads resources, and checks that their order makes no difference.
func readLines(t *testing.T, lines ...string) *recorder {
	t.Helper()
	r, err := tryText(everything(), strings.Join(lines, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	reversed, err := tryText(everything(), strings.Join(lines, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	same(t, reversed.sorted(), r.sorted()...)
	return r
}

func readPath(t *testing.T, needs intake.Needs, path string) *recorder {
	t.Helper()
	files, err := Detect(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := record(needs, func(in *intake.Intake) error { return Read(files, in, nil) })
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *recorder) sorted() []string {
	return slices.Sorted(slices.Values(slices.Concat(r.patients, r.visits, r.events, r.notes)))
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// warns checks that there is one warning for each text, and no other.
func (r *recorder) warns(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !slices.ContainsFunc(r.warnings, func(w string) bool { return strings.Contains(w, text) }) {
			t.Errorf("no warning has %q: %q", text, r.warnings)
		}
	}
	if len(r.warnings) != len(texts) {
		t.Errorf("want %d warnings, got %q", len(texts), r.warnings)
	}
}

func fails(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q", err, text)
	}
}

// The builders of fixtures take members as JSON text.

const (
	ann     = `{"resourceType":"Patient","id":"ann"}`
	bob     = `{"resourceType":"Patient","id":"bob"}`
	ofAnn   = `"subject":{"reference":"Patient/ann"}`
	ofBob   = `"subject":{"reference":"Patient/bob"}`
	ra      = `"code":{"coding":[{"system":"icd10","code":"M05.9"}]}`
	onset   = `"onsetDateTime":"2020-01-02"`
	raOfAnn = "ann icd10|M05.9 2020-01-02"
)

func res(kind string, members ...string) string {
	return `{` + strings.Join(append([]string{`"resourceType":"` + kind + `"`}, members...), ",") + `}`
}

func entry(url, resource string) string {
	return `{"fullUrl":"` + url + `","resource":` + resource + `}`
}

func bundle(entries ...string) string {
	return res("Bundle", `"entry":[`+strings.Join(entries, ",")+`]`)
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return b.String()
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
