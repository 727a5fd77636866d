package recipe

import (
	"cmp"
	"encoding/hex"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/suggest"
)

const maxStages = 32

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

func (d *decoder) recipe(n *node) *Recipe {
	// The format comes first: a newer one explains any unknown key.
	r := &Recipe{Format: d.format(n.Get("format"))}
	d.Keys(n, "a recipe", "format", "name", "version", "description", "subject", "features", "cohort", "hierarchies", "notes", "exposure", "stages", "blend", "cutoff", "reference")
	r.Name = d.Name(n.Get("name"), "name", CheckName)
	r.Version = cmp.Or(d.Name(n.Get("version"), "version", CheckName), "1")
	if text := n.Get("description"); text != nil && text.Shape != null {
		r.Description = strings.TrimSpace(d.Text(text, "description"))
	}
	r.Subject = d.subject(n)
	if r.Subject != Patient && r.Subject != Visit {
		d.without(n, "subject "+string(r.Subject), "cohort", "hierarchies", "notes")
	}
	d.loadHierarchies(n.Get("hierarchies"))
	r.Notes = d.notes(n.Get("notes"))
	r.Features = d.features(n.Get("features"), r.Subject)
	r.Cohort = d.cohort(n.Get("cohort"), r)

	var columns []string
	for _, c := range r.Columns() {
		columns = append(columns, c.Name)
	}
	r.Exposure = d.Name(n.Get("exposure"), "exposure", checkText)
	if r.Exposure != "" && r.Subject != Row && !slices.Contains(columns, r.Exposure) && (r.Subject != Site || r.Exposure != Months) {
		d.Fail(n.Get("exposure"), "exposure %q is not one of the features%s", r.Exposure, suggest.Hint(r.Exposure, columns))
	}
	d.stages(n.Get("stages"), r, columns)
	r.Blend = d.Choice(n.Get("blend"), "blend", BlendLogitMean)
	r.Cutoff = d.cutoff(n.Get("cutoff"))
	r.Reference = d.path(n.Get("reference"), "reference")
	if len(r.Stages) > 0 {
		d.Required(n, "a recipe with stages", "name")
	} else if len(r.Features) == 0 {
		d.Fail(n, "the recipe has neither features nor stages")
	}
	return r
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

func (d *decoder) stages(n *node, r *Recipe, columns []string) {
	offered := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == r.Exposure })
	items := d.List(n, "stages")
	if len(items) > maxStages {
		d.Fail(n, "the recipe has more than %d stages", maxStages)
	}
	for _, item := range items {
		s := d.stage(item)
		switch {
		case d.Err != nil:
			return
		case slices.Contains(columns, s.Name) || s.Name == r.Exposure:
			d.Fail(item, "stage %q has the name of a column: rename it", s.Name)
		case slices.Contains(offered, s.Name):
			d.Fail(item, "two stages are named %q: rename one", s.Name)
		case slices.Contains(s.Inputs, r.Exposure):
			d.Fail(item.Get("inputs"), "%q is the exposure, and cannot also be an input", r.Exposure)
		case r.Subject != Row:
			if _, err := Match(s.Inputs, offered); err != nil {
				d.Fail(item.Get("inputs"), "stage %q: %v", s.Name, err)
			}
		}
		offered = append(offered, s.Name)
		r.Stages = append(r.Stages, s)
	}
}

func (d *decoder) stage(n *node) Stage {
	d.Keys(n, "a stage", "name", "plugin", "file", "sha256", "inputs", "params", "engine", "zero_is_missing")
	s := Stage{
		Name:   d.Name(d.Required(n, "a stage", "name"), "a stage's name", checkText),
		Plugin: d.Name(d.Required(n, "a stage", "plugin"), "plugin", CheckName),
		File:   d.path(n.Get("file"), "file"),
		SHA256: strings.TrimPrefix(strings.ToLower(d.Text(n.Get("sha256"), "sha256")), "sha256:"),
		Engine: d.Name(n.Get("engine"), "engine", checkText),
	}
	if pin := n.Get("sha256"); pin != nil {
		if sum, err := hex.DecodeString(s.SHA256); err != nil || len(sum) != 32 {
			d.Fail(pin, "sha256 must be 64 hexadecimal digits")
		} else if s.File == "" {
			d.Fail(pin, "sha256 pins a file, but the stage has none")
		}
	}
	for _, input := range d.List(n.Get("inputs"), "inputs") {
		s.Inputs = append(s.Inputs, d.Name(input, "an input", checkText))
	}
	if params := n.Get("params"); params != nil {
		if s.Params, _ = params.Untyped().(map[string]any); s.Params == nil {
			d.Fail(params, "params must be a mapping, such as {trees: 500}")
		}
	}
	if word := d.Choice(n.Get("zero_is_missing"), "zero_is_missing", "true", "false"); word != "" {
		s.ZeroIsMissing = new(word == "true")
	}
	return s
}

// path reads a path that stays below the recipe's folder on every system.
func (d *decoder) path(n *node, what string) string {
	if n == nil {
		return ""
	}
	p := path.Clean(strings.ReplaceAll(d.Text(n, what), `\`, "/"))
	if p == "." || !fs.ValidPath(p) || strings.ContainsFunc(p, func(r rune) bool { return r == ':' || r < ' ' }) {
		d.Fail(n, "%s %.200q must lie in the recipe's folder or below it: move it there, and give a relative path", what, n.Text)
	}
	return p
}

func (d *decoder) cutoff(n *node) *Cutoff {
	if n == nil {
		return nil
	}
	d.Keys(n, "cutoff", "score", "sensitivity")
	c := &Cutoff{Score: d.Number(n.Get("score"), "score"), Sensitivity: d.Number(n.Get("sensitivity"), "sensitivity")}
	if c.Score == nil && c.Sensitivity == nil {
		d.Fail(n, "cutoff needs a score or a sensitivity")
	} else if s := c.Sensitivity; s != nil && (*s <= 0 || *s > 1) {
		d.Fail(n.Get("sensitivity"), "sensitivity must be above 0 and at most 1: write 98%% as 0.98")
	}
	return c
}
