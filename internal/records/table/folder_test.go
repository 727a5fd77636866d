package table_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/records/table"
)

func TestFolder(t *testing.T) {
	dir := t.TempDir()
	for file := range strings.FieldsSeq(`CONCEPT.CSV concept_ancestor.csv note_nlp.tsv ~$concept.xlsx .concept.csv README.md
		note_10.csv.gz note_9.csv.gz visit.1.csv visit.2.csv drug.snappy.parquet death.csv.txt icd_10.csv
		person.parquet/part-00001-a.snappy.parquet person.parquet/part-00000-b.snappy.parquet person.parquet/_SUCCESS person.parquet/.part-00000.crc
		twice.csv twice.parquet copy.csv copy_2.csv same_1.csv same_01.tsv hive/year=2019/a.parquet delta/_delta_log/0.json delta/a.parquet docs/a.pdf
		concept.zip zipped_1.csv zipped_2.csv.zip old.xls nested/a.csv nested/2024/b.csv bare/a.csv bare/data_0_1.gz`) {
		path := filepath.Join(dir, file)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	folder, err := table.OpenFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(folder.Names(), " "); got != "bare concept concept_ancestor copy death delta drug hive icd nested note note_nlp person same twice visit zipped" {
		t.Errorf("names: %s", got)
	}
	for name, want := range map[string]string{
		"Concept": "CONCEPT.CSV", "note": "note_9.csv.gz note_10.csv.gz", "visit": "visit.1.csv visit.2.csv", "drug": "drug.snappy.parquet",
		"death": "death.csv.txt", "icd_10": "icd_10.csv", "person": "part-00000-b.snappy.parquet part-00001-a.snappy.parquet", "docs": "", "absent": "",
	} {
		sources, err := folder.Find(name)
		var files []string
		for _, s := range sources {
			files = append(files, filepath.Base(s.Name))
		}
		if got := strings.Join(files, " "); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
	for name, want := range map[string]string{
		"twice": "twice.csv and twice.parquet", "copy": "copy.csv and copy_2.csv", "same": "keep one", "hive": "partitioned", "delta": "Delta",
		"zipped": "zipped_2.csv.zip would not", "old": "old.xls would not", "nested": "2024 would not", "bare": "data_0_1.gz would not",
	} {
		if _, err := folder.Find(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	if _, err := table.OpenFolder(filepath.Join(dir, "twice.csv")); err == nil || !strings.Contains(err.Error(), "neither a folder nor") {
		t.Errorf("a file: got %v", err)
	}
}
