package records

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/records/fhir"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/mapping"
	"github.com/accrual/accrual/internal/records/omop"
	"github.com/accrual/accrual/internal/records/plain"
	"github.com/accrual/accrual/internal/records/table"
)

// format is a way to read patient records.
type format struct {
	// name is for the account, and sign says what it was recognised by.
	name, sign string
	read       func(*intake.Intake) error
	// files lists a file once for each time that it may be read.
	files func() []string
}

const expected = "a folder with patients.csv (plain tables), person.csv (OMOP), patient_dimension.csv and observation_fact.csv (i2b2), " +
	"FHIR resources as JSON or NDJSON, or other tables with a mapping.yaml or --mapping"

func (in *Input) detect() error {
	info, err := os.Stat(in.path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return in.detectFile()
	}
	tables, err := table.OpenFolder(in.path)
	if err != nil {
		return err
	}
	found, err := in.tableFormats(tables)
	if err != nil {
		return err
	}
	if in.options.Mapping == "" {
		// Beside tables, a JSON file that cannot be read is more likely not FHIR.
		resources, err := in.fhirFormat()
		if err != nil && len(found) == 0 {
			return err
		}
		found = append(found, resources...)
	}
	if len(found) == 0 {
		holds := "no tables"
		if names := tables.Names(); len(names) > 0 {
			holds = "the tables " + table.List(names)
		}
		lacks := plain.Folder{Path: in.path, Tables: tables}.Lacks(plain.Patients)
		return fmt.Errorf("%s: it holds %s, and patient records are %s", lacks, holds, expected)
	}
	return in.choose(found)
}

func (in *Input) detectFile() error {
	source := table.File(in.path)
	in.one = &source
	if !source.Pipe {
		if tables, err := table.OpenFolder(in.path); err == nil {
			found, err := in.tableFormats(tables)
			if err != nil {
				return err
			}
			return in.choose(found)
		}
	}
	if in.options.Mapping != "" {
		return fmt.Errorf("%s is one file, but a mapping applies to a folder or a workbook", in.path)
	} else if source.Pipe {
		return nil
	}
	found, err := in.fhirFormat()
	if len(found) > 0 {
		in.format, in.one = found[0], nil
	}
	return err
}

func (in *Input) choose(found []*format) error {
	var signs []string
	for _, f := range found {
		in.format, signs = f, append(signs, fmt.Sprintf("%s (%s)", f.name, f.sign))
	}
	if len(found) > 1 {
		return fmt.Errorf("%s holds both %s: keep each export in a folder of its own", in.path, strings.Join(signs, " and "))
	}
	return nil
}

func (in *Input) fhirFormat() ([]*format, error) {
	files, err := fhir.Detect(in.path)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	var paths []string
	for _, file := range files {
		if file.Unread == "" {
			paths = append(paths, file.Path)
		}
	}
	return []*format{{
		name: "FHIR", sign: filepath.Base(paths[0]),
		read:  func(take *intake.Intake) error { return fhir.Read(files, take, in.options.Progress) },
		files: func() []string { return paths },
	}}, nil
}

// tableFormats lists the formats that some tables may have. A mapping settles it.
func (in *Input) tableFormats(tables *table.Folder) (found []*format, _ error) {
	path := in.options.Mapping
	if path == "" {
		entries, _ := os.ReadDir(in.path)
		for _, entry := range entries {
			if name := strings.ToLower(entry.Name()); name == "mapping.yaml" || name == "mapping.yml" {
				path = filepath.Join(in.path, entry.Name())
				break
			}
		}
	}
	names := tables.Names()
	facts := slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "observation_fact") })
	if path != "" || facts && slices.Contains(names, "patient_dimension") {
		name, sign := "mapped tables", filepath.Base(path)
		if path == "" || strings.EqualFold(path, mapping.I2B2) {
			name, sign = "i2b2", "the table patient_dimension"
		}
		m, err := mapping.Load(cmp.Or(path, mapping.I2B2))
		if err != nil {
			return nil, err
		}
		if found = append(found, in.plainFormat(name, sign, m.Layout(in.path, tables))); path != "" {
			return found, nil
		}
	}
	if slices.Contains(names, "patients") {
		f := in.plainFormat("plain tables", "the table patients", plain.Folder{Path: in.path, Tables: tables})
		read := f.read
		f.read = func(take *intake.Intake) error {
			var known []string
			for _, section := range plain.Sections {
				known = append(known, section.String())
			}
			in.sayStrays(names, known, nil, take.Account)
			return read(take)
		}
		found = append(found, f)
	}
	if slices.Contains(names, "person") {
		found = append(found, &format{
			name: "OMOP", sign: "the table person",
			read: func(take *intake.Intake) error {
				in.sayStrays(names, omop.Tables(), omop.Namesakes, take.Account)
				return omop.Read(in.path, tables, in.options.Options, take)
			},
			files: func() []string { return omop.Files(tables) },
		})
	}
	return found, nil
}

func (in *Input) plainFormat(name, sign string, layout plain.Layout) *format {
	return &format{
		name: name, sign: sign,
		read: func(take *intake.Intake) error { return plain.Read(layout, in.options.Options, take) },
		files: func() (files []string) {
			for _, section := range plain.Sections {
				// A table that cannot be found is an error only once it is needed.
				parts, _ := layout.Parts(section)
				for _, part := range parts {
					files = append(files, part.Source.Name)
				}
			}
			return files
		},
	}
}

// sayStrays reports the tables, such as events_labs, that look like a part of a
// known table and are not read as one. Namesakes are tables in their own right.
func (in *Input) sayStrays(names, known, namesakes []string, account *Account) {
	for _, whole := range known {
		stem := strings.TrimSuffix(whole, "s")
		strays := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return name == whole || !strings.HasPrefix(name, stem) || slices.Contains(namesakes, name)
		})
		if len(strays) > 0 {
			account.Say("%s: did not read %s: name the parts of a table %s_1, %s_2 and so on", in.path, table.List(strays), whole, whole)
		}
	}
}
