package fhir

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/accrual/accrual/internal/records/intake"
)

func TestEveryContainerGivesTheSameRecords(t *testing.T) {
	condition := at("Patient/ann")
	plain := ann + "\n" + condition
	both := bundle(entry("", condition), entry("", ann))
	var tree any
	if err := json.Unmarshal([]byte(bundle(entry("", bundle(entry("", condition))), `{"search":{}}`, entry("", ann))), &tree); err != nil {
		t.Fatal(err)
	}
	// Sorted names put entry before resourceType.
	nested, _ := json.MarshalIndent(tree, "", "\t")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	log := `{"eventId":"download_request","eventDetail":{"resourceType":"Patient"}}` + "\n"
	for name, files := range map[string]map[string]string{
		"bulk": {
			"a/1.ndjson.gz": zipped(condition + "\n"), "b/2": ann, "log.ndjson": log + log + log[:30], "manifest.json": `{"output":[{"type":"Patient"}]}`,
			"errors.ndjson": res("OperationOutcome"), "empty.ndjson": "", "readme.txt": "{not JSON", "index.html": "<html>", ".hidden": bob,
		},
		"windows":      {"a.json": bom + ann + "\r\n\r\n" + bom + condition + "\r\n"},
		"utf-16":       {"a.json": wide},
		"joined":       {"a.json": ann + condition},
		"array":        {"a.json": "[" + ann + " ,\n" + condition + "]"},
		"bundle":       {"a.txt": both},
		"bundle lines": {"a.ndjson": bundle() + "\n" + bundle(entry("", ann)) + "\n" + bundle(entry("", condition))},
		"nested":       {"a.json": string(nested)},
		"escapes":      {"a.json": strings.NewReplacer("/", `\/`, `"id"`, `"\u0069d"`).Replace(plain)},
		"large":        {"a.json": strings.Replace(both, `"id"`, `"x":"`+strings.Repeat("x", 5*bufferSize)+`","id"`, 1)},
	} {
		t.Run(name, func(t *testing.T) {
			r := readPath(t, everything(), folder(t, files))
			same(t, r.sorted(), "ann", raOfAnn)
			r.warns(t)
		})
	}
}

func TestDetect(t *testing.T) {
	dir := folder(t, map[string]string{"patients.csv": "id\n1\n", "model.json": `{"learner":{"entry":[1]}}`, "a.xml": "<ClaML/>", "b.gz": "\x1f\x8b"})
	if files, err := Detect(dir); files != nil || err != nil {
		t.Errorf("got %q and %v from other files", files, err)
	}
	_, err := Detect(folder(t, map[string]string{"a.xml": `<?xml version="1.0"?><Bundle xmlns="http://hl7.org/fhir">`}))
	fails(t, err, "a.xml: this is XML")
	if files, err := Detect(folder(t, map[string]string{"a.json": "// exported\n" + ann, "b.json.gz": "\x1f\x8b"})); len(files) != 2 {
		t.Errorf("got %q and %v, want both broken files, for Read to refuse", files, err)
	}
	_, err = tryText(everything(), "<Bundle/>")
	fails(t, err, "in:1: this is XML")
	if _, err = Detect(filepath.Join(dir, "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for an absent path", err)
	}
	same(t, readPath(t, everything(), filepath.Join(folder(t, map[string]string{"a": res("OperationOutcome") + ann}), "a")).ids, "ann")
}

func TestBrokenFilesAreRefused(t *testing.T) {
	packed := zipped(ann + "\n" + bob + "\n")
	for _, c := range [][2]string{
		{ann[:25], "2.ndjson:1: the JSON is cut short"},
		{ann + "\n" + bob[:len(bob)-1], "2.ndjson:2: the JSON is cut short"},
		{ann + "\n" + `{"id":` + "\n" + bob + "\n" + bob, "2.ndjson:2: the JSON is cut short"},
		{ann + "\n" + bob[:20] + "\n" + bob, "2.ndjson:2: the JSON is broken: the line ends inside a string"},
		{"{\n \"entry\": [\n  {\"resource\": " + bob + "},\n  {\n \"a\" 1}", "2.ndjson:5: the JSON is broken: a colon is missing"},
		{strings.TrimSuffix(bundle(entry("", bob)), "}"), "2.ndjson:1: the JSON is cut short"},
		{ann + "\n" + res("Device", `"a":[1,]`), "2.ndjson:2: the JSON is broken"},
		{"PK\x03\x04", "2.ndjson:1: the JSON is broken: a resource must begin with {"},
		{packed[:len(packed)-5], "the compressed file is cut short"},
		{res("Patient", `"a":`+strings.Repeat("[", maxDepth)), "nested more than 128 deep"},
		{strings.Repeat(`{"entry":[{"resource":`, maxDepth), "nested more than 128 deep"},
		{res("Patient", `"a":[`+strings.Repeat("0,", maxValues)+"0]"), "more than 4194304 values"},
	} {
		files, err := Detect(folder(t, map[string]string{"1.ndjson": ann + "\n\n", "2.ndjson": c[0]}))
		if err == nil {
			_, err = record(everything(), func(in *intake.Intake) error { return Read(files, in, nil) })
		}
		fails(t, err, c[1])
	}
	huge := bytes.Repeat([]byte("a"), maxBytes+1)
	copy(huge, `{"a":"`)
	_, err := record(everything(), func(in *intake.Intake) error { return ReadBundle("in", huge, in) })
	fails(t, err, "in:1: the resource is larger than 128 MiB")
}

func TestSpillingChangesNothing(t *testing.T) {
	const n = 3000
	var lines, want []string
	for i := range n {
		id, subject := fmt.Sprintf(`"id":"%d"`, i), fmt.Sprintf(`"subject":{"reference":"urn:uuid:%d"}`, i)
		lines = append(lines, res("Patient", id),
			res("Condition", id, subject, ra, onset, `"meta":{"versionId":"2"}`), res("Condition", id, subject, ra, `"meta":{"versionId":"1"}`),
			res("DocumentReference", subject, `"date":"2020"`, fmt.Sprintf(`"content":[{"attachment":{"url":"Binary/%d"}}]`, i)),
			res("Binary", id, data("text/plain", fmt.Sprint("text ", i))))
		want = append(want, fmt.Sprint(i), fmt.Sprint(i, " icd10|M05.9 2020-01-02"), fmt.Sprint(i, " 2020 text ", i))
	}
	slices.Sort(want)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	text := zipped(strings.Join(lines, "\n"))
	files := []File{{Path: filepath.Join(folder(t, map[string]string{"a": text}), "a")}}
	for _, limit := range []int{4096, held} {
		var total int64
		r, err := record(everything(), func(in *intake.Intake) error { return readFiles(files, in, func(n int64) { total += n }, limit) })
		if err != nil || !slices.Equal(r.sorted(), want) || total != int64(len(text)) {
			t.Errorf("limit %d: %d of %d records, progress %d of %d, error %v", limit, len(r.sorted()), len(want), total, len(text), err)
		}
		r.warns(t, "skipped 3000 resources of which there is a later version")
	}

	ctx, cancel := context.WithCancel(t.Context())
	var total int64
	err := Read(append(files, files...), intake.New(ctx, "FHIR", everything(), &recorder{}), func(n int64) { total += n; cancel() })
	if !errors.Is(err, context.Canceled) || total > int64(len(text)) {
		t.Errorf("after a cancel, read %d bytes and got %v", total, err)
	}
}

func TestScanningAllocatesNothingForAResource(t *testing.T) {
	allocations := func(n int) float64 {
		text := []byte(ann)
		for i := range n {
			id := fmt.Sprintf(`"id":"%d","meta":{"versionId":"1","lastUpdated":"2021-01-01T00:00:00Z"}`, i)
			text = append(text, res("Condition", id, ofAnn, ra, onset)+res("Observation", id, ofAnn, ra, `"issued":"2020","valueQuantity":{"value":1.5,"unit":"g"}`)...)
		}
		return testing.AllocsPerRun(1, func() {
			if err := ReadBundle("in", text, intake.New(t.Context(), "FHIR", everything(), &discard{})); err != nil {
				t.Error(err)
			}
		})
	}
	if more := allocations(4000) - allocations(2000); more > 40 {
		t.Errorf("4000 more resources took %v more allocations", more)
	}
}

type discard struct{ recorder }

func (*discard) Events([]intake.Event) error { return nil }

func TestADamagedBundleIsNotPassedOver(t *testing.T) {
	for _, text := range []string{`{"resourceTy`, `{"entry":[{"fullUrl":"urn:`, strings.Repeat("\x00", 4096)} {
		_, err := Detect(folder(t, map[string]string{"1.json": ann, "2.json": text}))
		fails(t, err, "2.json: the JSON is")
		if files, err := Detect(folder(t, map[string]string{"2.json": text})); files != nil || err != nil {
			t.Errorf("got %q and %v where nothing is FHIR", files, err)
		}
	}
	if files, err := Detect(folder(t, map[string]string{"1.ndjson": ann, "1.ndjson.md5": "d41d8cd9  1.ndjson\n"})); len(files) != 1 || err != nil {
		t.Errorf("got %q and %v beside a checksum", files, err)
	}
}

func TestWarningsNameNoPatientsFile(t *testing.T) {
	for name, kept := range map[string]bool{
		"Condition.000.ndjson": true, "1.Claim.ndjson": true, "bundle.json": true,
		"Ann12_Smith34_5f2c.json": false, "Patient-17.json": false, "Condition_4711.ndjson": false, "Smith/Condition.ndjson": false,
	} {
		dir := folder(t, map[string]string{"0.txt": "x", name: ann + "\n" + res("Claim") + at("Patient/bob")})
		want := dir + " file 2"
		if kept {
			want = filepath.Join(dir, name)
		}
		readPath(t, everything(), dir).warns(t, want+":2: did not read", want+":2: skipped 1 event")
	}
	dir := folder(t, map[string]string{"Smith.json": ann + res("Claim"), "Twin.json": res("Patient", `"id":"ann"`, `"gender":"male"`)})
	readPath(t, everything(), filepath.Join(dir, "Smith.json")).warns(t, "input:1: did not read")
	files, _ := Detect(dir)
	_, err := record(everything(), func(in *intake.Intake) error { return Read(files, in, nil) })
	fails(t, err, "Twin.json:1: an earlier patient")
}

func TestArchivesAndEmptyFilesAreReported(t *testing.T) {
	files := map[string]string{"a.zip": "PK\x03\x04", "b.json": "", "c.tar.gz": zipped("x")}
	if found, err := Detect(folder(t, files)); found != nil || err != nil {
		t.Errorf("got %q and %v where nothing is FHIR", found, err)
	}
	files["d.json"] = ann
	readPath(t, everything(), folder(t, files)).warns(t, "file 1: did not read 2 files in an archive format", "file 2: found nothing in 1 file")
}
