package fhir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/accrual/accrual/internal/records/intake"
)

// tree builds what encoding/json would.
func (d *document) tree(n node) any {
	switch d.kind(n) {
	case '{':
		members := map[string]any{}
		for child := range d.children(n) {
			members[string(d.key(child))] = d.tree(child)
		}
		return members
	case '[':
		elements := []any{}
		for child := range d.each(n) {
			elements = append(elements, d.tree(child))
		}
		return elements
	case '"':
		return string(d.text(n))
	case 'n':
		return nil
	case 't', 'f':
		return d.kind(n) == 't'
	}
	return json.Number(d.text(n))
}

const sample = ` {"a" : [1, -0.5e+10, true, false, null, {}, [ ], {"b":"a longer string, with ! and # in it"}],` + "\r\n" + `"\u00e9\n":"\"\\\/ é \ud83d\ude00", "":0}`

func checkScan(t *testing.T, data []byte) {
	t.Helper()
	// The space ends a bare number.
	data = append(slices.Clone(data), "      "...)
	var d document
	n, lines, err := d.scan(data, findStops(nil, data), 0, false, 0)
	if errors.Is(err, errEntries) || errors.Is(err, errDepth) {
		return
	}
	if got := err == nil && len(bytes.Trim(data[n:], " \t\r\n")) == 0; got != json.Valid(data) {
		t.Fatalf("%q: accepted is %v, with %v", data, got, err)
	}
	if err != nil || !utf8.Valid(data) {
		return
	}
	var want any
	decoder := json.NewDecoder(bytes.NewReader(data[:n]))
	decoder.UseNumber()
	if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(d.tree(root), want) || lines != bytes.Count(data[:n], []byte("\n")) {
		t.Fatalf("%q: got %#v on %d lines, want %#v (%v)", data, d.tree(root), lines, want, err)
	}
}

func TestScanAgreesWithTheLibraryOnEveryChangedByte(t *testing.T) {
	for i := range len(sample) {
		var d document
		if _, _, err := d.scan([]byte(sample[:i]), findStops(nil, []byte(sample[:i])), 0, false, 0); !errors.Is(err, errShort) {
			t.Errorf("the first %d bytes give %v", i, err)
		}
		checkScan(t, []byte(sample[:i]+sample[i+1:]))
		for c := range 256 {
			data := []byte(sample)
			data[i] = byte(c)
			checkScan(t, data)
		}
	}
}

func TestStopsOfEveryByteInEveryPlace(t *testing.T) {
	for c := range 256 {
		for i := range 2*stopBlock + 11 {
			text := bytes.Repeat([]byte{'a', 0xdc, '!'}, 25)
			text[i] = byte(c)
			want := len(text)
			if c < ' ' || c == '"' || c == '\\' {
				want = i
			}
			s := findStops(nil, text)
			portable := slices.Clone(s)
			if markWords(portable, text); s.next(0) != want || s.next(i+1) != len(text) || !bytes.Equal(s, portable) {
				t.Fatalf("byte %#x at %d gives %x, and %x without vectors", c, i, s, portable)
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(at("Patient/ann")))
	f.Fuzz(checkScan)
}

// FuzzRead checks that only JSON is accepted, and that where the buffer ends
// makes no difference.
func FuzzRead(f *testing.F) {
	drug := res("Medication", `"id":"m"`, `"ingredient":[{"itemReference":{"reference":"#m"}}]`, `"code":{"text":"a"}`)
	for _, seed := range []string{
		bom + at("http://a/Patient/ann/_history/1"), "[" + sample + "," + bob + "]", note(data("text/html;charset=latin1", "<p>a</p>"), `"url":"Binary/b"`),
		bundle(entry("urn:uuid:a", bundle(entry("", bob))), `{"request":{"method":"DELETE","url":"Patient/bob"}}`),
		res("MedicationRequest", ofAnn, `"id":"a","meta":{"versionId":"1"},"authoredOn":"2020","daysSupply":{"value":3}`, `"contained":[`+drug+`]`, `"medicationReference":{"reference":"#m"}`),
		res("DiagnosticReport", ofAnn, `"contained":[`+res("Observation", ra, `"component":[{"valueInteger":1}]`)+`]`),
	} {
		f.Add(ann+"\n"+seed, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole, err := tryText(everything(), text)
		parts, partsErr := record(everything(), func(in *intake.Intake) error {
			r, _ := newReader(in, 2, held)
			defer r.close()
			r.source, r.buffer = strings.NewReader(text), make([]byte, 1+int(size))
			if err := r.read(File{Path: "in", Label: "in"}); err != nil {
				return err
			}
			return r.replay()
		})
		if fmt.Sprint(err) != fmt.Sprint(partsErr) {
			t.Fatalf("whole: %v; in parts: %v", err, partsErr)
		}
		same(t, append(parts.sorted(), parts.warnings...), append(whole.sorted(), whole.warnings...)...)
		for decoder := json.NewDecoder(strings.NewReader(strings.ReplaceAll(text, bom, " "))); err == nil && decoder.More(); {
			if err := decoder.Decode(new(json.RawMessage)); err != nil {
				t.Fatalf("accepted what is not JSON: %v", err)
			}
		}
	})
}

func BenchmarkReadBundle(b *testing.B) {
	text := []byte(bundle(entry("urn:uuid:a", ann), entry("urn:uuid:b", at("urn:uuid:a"))))
	b.ReportAllocs()
	for b.Loop() {
		if err := ReadBundle("in", text, intake.New(b.Context(), "FHIR", everything(), &discard{})); err != nil {
			b.Fatal(err)
		}
	}
}
