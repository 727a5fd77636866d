package simulate

import (
	"cmp"
	"path/filepath"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/accrual/accrual/internal/simulate/chart"
	"github.com/accrual/accrual/internal/simulate/scenario"
	"github.com/accrual/accrual/internal/simulate/tables"
)

// resources builds one file of FHIR resources, a line at a time.
type resources struct {
	file *tables.File
	line []byte
	// exported is the instant of the export.
	exported string
	err      error
}

func (f *folder) ndjson(name string, write func(*resources, *chart.Batch)) {
	if f.err != nil {
		return
	}
	w := &resources{exported: (f.End() + 1).At(12 * 3600).Format(time.RFC3339)}
	if w.file, f.err = tables.Create(filepath.Join(f.dir, name+".ndjson"), f.gzip); f.err == nil {
		f.outputs = append(f.outputs, output{
			path:  w.file.Path,
			write: func(b *chart.Batch) error { write(w, b); return w.err },
			close: func(bool) error { return w.file.Close() },
		})
	}
}

// begin opens a resource, and tags it as test data.
func (w *resources) begin(kind string, id int64) *resources {
	w.raw(`{"resourceType":"`, kind, `","id":"`).integer(id)
	return w.raw(`","meta":{"versionId":"1","lastUpdated":"`, w.exported,
		`","security":[{"system":"`+terminology+`v3-ActReason","code":"HTEST","display":"test health data"}]}`)
}

func (w *resources) end() {
	_, err := w.file.Write(w.raw("}\n").line)
	w.line, w.err = w.line[:0], cmp.Or(w.err, err)
}

// raw adds JSON as it stands. Text from a scenario goes through text.
func (w *resources) raw(pieces ...string) *resources {
	for _, piece := range pieces {
		w.line = append(w.line, piece...)
	}
	return w
}

func (w *resources) text(s string) *resources {
	w.line, _ = jsontext.AppendQuote(w.line, s) // It fails only on invalid UTF-8, which it replaces.
	return w
}

func (w *resources) integer(n int64) *resources {
	w.line = strconv.AppendInt(w.line, n, 10)
	return w
}

// clock adds a quote and the first length bytes of a time in RFC 3339.
func (w *resources) clock(t time.Time, length int) *resources {
	start := len(w.raw(`"`).line)
	w.line = t.AppendFormat(w.line, time.RFC3339)[:start+length]
	return w
}

func (w *resources) date(d chart.Day) *resources {
	return w.clock(d.At(0), len(time.DateOnly)).raw(`"`)
}

// instant adds the hospital's clock time with the offset that FHIR requires.
func (w *resources) instant(d chart.Day, second int32) *resources {
	return w.clock(d.At(second), len(time.DateTime)).raw(`-05:00"`)
}

func (w *resources) reference(key, kind string, id int64) *resources {
	return w.raw(`,"`, key, `":{"reference":"`, kind, "/").integer(id).raw(`"}`)
}

// coding adds a CodeableConcept of FHIR's own words, which need no escapes.
func (w *resources) coding(system, code, display string) *resources {
	return w.raw(`{"coding":[{"system":"`, system, `","code":"`, code, `","display":"`, display, `"}]}`)
}

// concept adds a CodeableConcept, which has only text if c is nil.
func (w *resources) concept(c *scenario.Concept, text string) *resources {
	w.raw(`{`)
	if c != nil {
		w.raw(`"coding":[{"system":"`, systems[c.System].fhir, `","code":`).text(c.Code).raw(`,"display":`).text(c.Title).raw(`}],`)
	}
	return w.raw(`"text":`).text(text).raw(`}`)
}
