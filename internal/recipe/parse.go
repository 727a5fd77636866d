package recipe

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/suggest"
)

// ReadFile returns a file that a recipe names, by its slash-separated path below
// the recipe.
type ReadFile func(name string) ([]byte, error)

// Parse reads and checks a recipe, with the lists and hierarchies that it names.
// An error begins with filename and a line.
func Parse(filename string, data []byte, read ReadFile) (*Recipe, error) {
	d := decoder{read: read}
	d.File = filename
	root := d.Read(yamlKind, data, nil)
	if root == nil {
		d.Fail(nil, "the recipe is empty")
		return nil, d.Err
	}
	r := d.recipe(root)
	if d.Err != nil {
		return nil, d.Err
	}
	return r, nil
}

// learningKeys say how features become a decision, and are what a variant may change.
var learningKeys = []string{"select", "gates", "transforms", "inputs", "stages", "blend", "calibration", "cutoff", "folds", "draws"}

func (d *decoder) recipe(n *node) *Recipe {
	// The format comes first: a newer one explains any unknown key.
	r := &Recipe{Format: d.format(n.Get("format")), file: d.File, root: n}
	d.Keys(n, "a recipe", slices.Concat([]string{"format", "name", "version", "description", "subject", "features", "cohort", "hierarchies", "code_map", "notes", "task", "exposure", "covariates", "interval"},
		learningKeys, []string{"variants", "reference", "card", "probes", "signer"})...)
	r.Name = d.Name(n.Get("name"), "name", CheckName)
	r.Version = cmp.Or(d.Name(n.Get("version"), "version", CheckName), "1")
	if text := n.Get("description"); text != nil && text.Shape != null {
		r.Description = strings.TrimSpace(d.Text(text, "description"))
	}
	r.Subject = d.subject(n)
	if r.Subject != Patient && r.Subject != Visit {
		d.without(n, "subject "+string(r.Subject), "cohort", "hierarchies", "code_map", "notes")
	}
	d.loadHierarchies(n.Get("hierarchies"))
	r.Hierarchies = &d.hierarchies
	r.CodeMap = d.codeMap(n.Get("code_map"))
	r.Notes = d.notes(n.Get("notes"))
	r.Features = d.features(n.Get("features"), r.Subject)
	r.Cohort = d.cohort(n.Get("cohort"), r)

	r.Exposure = d.Name(n.Get("exposure"), "exposure", checkText)
	if columns := r.ColumnNames(); r.Exposure != "" && r.Subject != Row && !slices.Contains(columns, r.Exposure) && (r.Subject != Site || r.Exposure != Months) {
		d.Fail(n.Get("exposure"), "exposure %q is not one of the features%s", r.Exposure, suggest.Hint(r.Exposure, columns))
	}
	r.Task = d.task(n.Get("task"), r)
	if r.Covariates = d.Choice(n.Get("covariates"), "covariates", "all") != ""; r.Covariates && r.Subject != Site {
		d.Fail(n.Get("covariates"), "covariates are a site's: remove the key, or write subject: site")
	}
	r.Interval = d.interval(n.Get("interval"), r)
	d.learning(n, r)
	r.Reference, r.Card = d.path(n.Get("reference"), "reference"), d.path(n.Get("card"), "card")
	r.Probes, r.Signer = d.path(n.Get("probes"), "probes"), d.Name(n.Get("signer"), "signer", checkText)
	if len(r.Stages)+len(r.Gates) > 0 {
		d.Required(n, "a recipe with stages or gates", "name")
	} else if len(r.Features) == 0 {
		d.Fail(n, "the recipe has neither features nor stages")
	}
	d.variants(n.Get("variants"), r)
	return r
}

// learning reads the learningKeys.
func (d *decoder) learning(n *node, r *Recipe) {
	columns := r.ColumnNames()
	offered := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == r.Exposure })
	if r.Select = d.selection(n.Get("select"), r); r.Select != nil {
		if slices.Contains(columns, Selected) {
			d.Fail(n.Get("select"), "%q stands for the selected codes: rename the feature of that name", Selected)
		}
		if r.CodeMap != nil {
			d.Fail(n.Get("select"), "select does not go with code_map: train without it, and add it with accrual model adapt --map")
		}
		offered = append(offered, Selected)
	}
	if r.Covariates {
		offered = append(offered, Covariates)
	}
	r.Transforms = d.transforms(n.Get("transforms"), r, offered)
	r.Stages = nil
	d.stages(n, r, offered)
	r.Gates = d.gates(n.Get("gates"), r, columns)
	r.Blend, r.Calibration, r.Cutoff = d.blend(n.Get("blend"), r), d.calibration(n.Get("calibration")), d.cutoff(n.Get("cutoff"))
	r.Folds = d.whole(n.Get("folds"), "folds", 2, MaxFolds)
	if r.Task != Binary {
		d.without(n, "task "+string(r.Task), "calibration")
		if r.Task != Counts {
			d.without(n, "task "+string(r.Task), "blend")
		}
		if r.Cutoff != nil && r.Cutoff.Score == nil {
			d.Fail(n.Get("cutoff"), "with task %s, a cutoff can only be a score", r.Task)
		}
	}
	if len(r.Gates) > 0 && len(r.Stages) == 0 {
		d.without(n, "gates that decide everyone", "select", "transforms", "calibration", "cutoff")
	}
}

func (d *decoder) format(n *node) int {
	if n == nil {
		return 1
	}
	format, err := strconv.Atoi(d.Text(n, "format"))
	if err != nil || format < 1 {
		d.Fail(n, "format must be a whole number from 1 to %d", Format)
	} else if format > Format {
		d.Fail(n, "format %d is newer than this release reads (%d): upgrade Accrual", format, Format)
	}
	return format
}

func (d *decoder) subject(root *node) Subject {
	n, features := root.Get("subject"), root.Get("features")
	s := Subject(d.Choice(n, "subject", string(Patient), string(Visit), string(Site), string(Row)))
	if features == nil && s != Row {
		features = root.Get("select")
	}
	switch {
	case s == "" && features == nil:
		return Row
	case s == "":
		return Patient
	case s == Row && features != nil:
		d.Fail(n, "subject row takes a table's columns as they are: remove features, or change the subject")
	case s != Row && features == nil:
		d.Fail(n, "subject %s needs features: add them, or write subject: row for a ready table", s)
	}
	return s
}

// Files reads from memory.
func Files(files map[string][]byte) ReadFile {
	return func(name string) ([]byte, error) {
		if data, ok := files[name]; ok {
			return data, nil
		}
		return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
}
