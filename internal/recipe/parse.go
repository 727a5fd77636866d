package recipe

import (
	"cmp"
	"encoding/hex"
	"fmt"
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
	root, err := readYAML(data)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", filename, err)
	}
	d := decoder{read: read}
	r := d.recipe(root)
	if d.err != nil {
		return nil, fmt.Errorf("%s:%w", filename, d.err)
	}
	return r, nil
}

func (d *decoder) recipe(n *node) *Recipe {
	// The format comes first: a newer one explains any unknown key.
	r := &Recipe{Format: d.format(n.get("format"))}
	d.keys(n, "a recipe", "format", "name", "version", "description", "subject", "features", "cohort", "hierarchies", "notes", "exposure", "stages", "blend", "cutoff", "reference")
	r.Name = d.name(n.get("name"), "name", CheckName)
	r.Version = cmp.Or(d.name(n.get("version"), "version", CheckName), "1")
	if text := n.get("description"); text != nil && text.shape != null {
		r.Description = strings.TrimSpace(d.text(text, "description"))
	}
	r.Subject = d.subject(n)
	if r.Subject != Patient && r.Subject != Visit {
		d.without(n, "subject "+string(r.Subject), "cohort", "hierarchies", "notes")
	}
	d.loadHierarchies(n.get("hierarchies"))
	r.Notes = d.notes(n.get("notes"))
	r.Features = d.features(n.get("features"), r.Subject)
	r.Cohort = d.cohort(n.get("cohort"), r)

	var columns []string
	for _, c := range r.Columns() {
		columns = append(columns, c.Name)
	}
	r.Exposure = d.name(n.get("exposure"), "exposure", checkText)
	if r.Exposure != "" && r.Subject != Row && !slices.Contains(columns, r.Exposure) && (r.Subject != Site || r.Exposure != Months) {
		d.fail(n.get("exposure"), "exposure %q is not one of the features%s", r.Exposure, suggest.Hint(r.Exposure, columns))
	}
	d.stages(n.get("stages"), r, columns)
	r.Blend = d.choice(n.get("blend"), "blend", BlendLogitMean)
	r.Cutoff = d.cutoff(n.get("cutoff"))
	r.Reference = d.path(n.get("reference"), "reference")
	if len(r.Stages) > 0 {
		d.required(n, "a recipe with stages", "name")
	} else if len(r.Features) == 0 {
		d.fail(n, "the recipe has neither features nor stages")
	}
	return r
}

func (d *decoder) format(n *node) int {
	if n == nil {
		return 1
	}
	format, err := strconv.Atoi(d.text(n, "format"))
	if err != nil || format < 1 {
		d.fail(n, "format must be a whole number from 1 to %d", Format)
	} else if format > Format {
		d.fail(n, "format %d is newer than this release reads (%d): upgrade Accrual", format, Format)
	}
	return format
}

func (d *decoder) subject(root *node) Subject {
	n, features := root.get("subject"), root.get("features")
	s := Subject(d.choice(n, "subject", string(Patient), string(Visit), string(Site), string(Row)))
	switch {
	case s == "" && features == nil:
		return Row
	case s == "":
		return Patient
	case s == Row && features != nil:
		d.fail(n, "subject row takes a table's columns as they are: remove features, or change the subject")
	case s != Row && features == nil:
		d.fail(n, "subject %s needs features: add them, or write subject: row for a ready table", s)
	}
	return s
}

func (d *decoder) stages(n *node, r *Recipe, columns []string) {
	offered := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == r.Exposure })
	items := d.list(n, "stages")
	if len(items) > maxStages {
		d.fail(n, "the recipe has more than %d stages", maxStages)
	}
	for _, item := range items {
		s := d.stage(item)
		switch {
		case d.err != nil:
			return
		case slices.Contains(columns, s.Name) || s.Name == r.Exposure:
			d.fail(item, "stage %q has the name of a column: rename it", s.Name)
		case slices.Contains(offered, s.Name):
			d.fail(item, "two stages are named %q: rename one", s.Name)
		case slices.Contains(s.Inputs, r.Exposure):
			d.fail(item.get("inputs"), "%q is the exposure, and cannot also be an input", r.Exposure)
		case r.Subject != Row:
			if _, err := Match(s.Inputs, offered); err != nil {
				d.fail(item.get("inputs"), "stage %q: %v", s.Name, err)
			}
		}
		offered = append(offered, s.Name)
		r.Stages = append(r.Stages, s)
	}
}

func (d *decoder) stage(n *node) Stage {
	d.keys(n, "a stage", "name", "plugin", "file", "sha256", "inputs", "params", "engine", "zero_is_missing")
	s := Stage{
		Name:   d.name(d.required(n, "a stage", "name"), "a stage's name", checkText),
		Plugin: d.name(d.required(n, "a stage", "plugin"), "plugin", CheckName),
		File:   d.path(n.get("file"), "file"),
		SHA256: strings.TrimPrefix(strings.ToLower(d.text(n.get("sha256"), "sha256")), "sha256:"),
		Engine: d.name(n.get("engine"), "engine", checkText),
	}
	if pin := n.get("sha256"); pin != nil {
		if sum, err := hex.DecodeString(s.SHA256); err != nil || len(sum) != 32 {
			d.fail(pin, "sha256 must be 64 hexadecimal digits")
		} else if s.File == "" {
			d.fail(pin, "sha256 pins a file, but the stage has none")
		}
	}
	for _, input := range d.list(n.get("inputs"), "inputs") {
		s.Inputs = append(s.Inputs, d.name(input, "an input", checkText))
	}
	if params := n.get("params"); params != nil {
		if s.Params, _ = params.untyped().(map[string]any); s.Params == nil {
			d.fail(params, "params must be a mapping, such as {trees: 500}")
		}
	}
	if word := d.choice(n.get("zero_is_missing"), "zero_is_missing", "true", "false"); word != "" {
		s.ZeroIsMissing = new(word == "true")
	}
	return s
}

// path reads a path that stays below the recipe's folder on every system.
func (d *decoder) path(n *node, what string) string {
	if n == nil {
		return ""
	}
	p := path.Clean(strings.ReplaceAll(d.text(n, what), `\`, "/"))
	if p == "." || !fs.ValidPath(p) || strings.ContainsFunc(p, func(r rune) bool { return r == ':' || r < ' ' }) {
		d.fail(n, "%s %.200q must lie in the recipe's folder or below it: move it there, and give a relative path", what, n.text)
	}
	return p
}

func (d *decoder) cutoff(n *node) *Cutoff {
	if n == nil {
		return nil
	}
	d.keys(n, "cutoff", "score", "sensitivity")
	c := &Cutoff{Score: d.number(n.get("score"), "score"), Sensitivity: d.number(n.get("sensitivity"), "sensitivity")}
	if c.Score == nil && c.Sensitivity == nil {
		d.fail(n, "cutoff needs a score or a sensitivity")
	} else if s := c.Sensitivity; s != nil && (*s <= 0 || *s > 1) {
		d.fail(n.get("sensitivity"), "sensitivity must be above 0 and at most 1: write 98%% as 0.98")
	}
	return c
}
