package recipe

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/yamltree"
)

// Pared is a model with only what scoring reads of its lists.
type Pared struct {
	Text  []byte
	Files map[string][]byte
	// renamed holds the new name of each list that was not a CSV file.
	renamed map[string]string
}

// Pare writes each list again with only the columns and concepts that r reads. It
// drops comments, variants and the stages' pins, and puts cutoff, unless it is nil, in
// place of r's.
func (r *Recipe) Pare(files map[string][]byte, cutoff *Cutoff) (*Pared, error) {
	d, tables := decoder{read: Files(files)}, map[string][][]string{}
	d.File = r.file
	for _, key := range []string{"features", "cohort"} {
		n := cmp.Or(r.root.Get(key), &node{})
		for _, feature := range append([]*node{n}, n.Items...) {
			d.pareCodes(feature.Get("code_list"), tables)
			d.pareTerms(feature, tables)
		}
	}
	for _, n := range cmp.Or(r.root.Get("hierarchies"), &node{}).Items {
		name, data := d.file(n, "a hierarchy")
		if rows, err := codes.HierarchyRows(name, data); err != nil {
			d.Fail(n, "%v", err)
		} else if rows != nil {
			tables[name] = rows
		}
	}
	lists := map[string][]byte{}
	for name, rows := range tables {
		var text bytes.Buffer
		if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
			return nil, err
		}
		lists[name] = text.Bytes()
	}
	if r.CodeMap != nil {
		lists[d.path(r.root.Get("code_map"), "code_map")] = r.CodeMap.CSV()
	}
	p := &Pared{Files: maps.Clone(files), renamed: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		delete(p.Files, name)
		to := name
		for !strings.EqualFold(path.Ext(to), ".csv") || p.Files[to] != nil {
			to += ".csv"
		}
		p.Files[to], p.renamed[name] = lists[name], to
	}
	root := p.copy(r.root.Filter(func(key string) bool { return key != "variants" }), "", "")
	if cutoff != nil {
		root.Set("cutoff", cutoff.node())
	}
	p.Text = root.Document()
	return p, d.Err
}

func (d *decoder) pareCodes(n *node, tables map[string][][]string) {
	name, data := d.file(n, "code_list")
	if name == "" || tables[name] != nil {
		return
	}
	entries, err := codes.ReadList(name, data)
	if err != nil {
		d.Fail(n, "%v", err)
	}
	tables[name] = [][]string{{"system", "code"}}
	for _, e := range entries {
		tables[name] = append(tables[name], []string{string(e.System), e.Code})
	}
}

func (d *decoder) pareTerms(feature *node, tables map[string][][]string) {
	n := feature.Get("term_list")
	if n == nil {
		return
	}
	name, concepts := d.path(n, "term_list"), d.List(feature.Get("concepts"), "concepts")
	if tables[name] == nil {
		tables[name] = [][]string{{"concept", "term"}}
	}
	if concepts == nil {
		concepts = []*node{{}} // The feature takes every row.
	}
	for _, concept := range concepts {
		one := new(node).Set("term_list", n)
		if concept.Text != "" {
			one.Set("concepts", concept)
		}
		if !slices.ContainsFunc(tables[name][1:], func(row []string) bool { return row[0] == concept.Text }) {
			for _, term := range d.termList(one) {
				tables[name] = append(tables[name], []string{concept.Text, term})
			}
		}
	}
}

// copy gives the lists their new names. n is the value of key, in the value of above.
func (p *Pared) copy(n *node, key, above string) *node {
	if n.Shape == yamltree.Scalar && (key == "code_list" || key == "term_list" || key == "code_map" || above == "hierarchies") {
		var d decoder
		return yamltree.Of(cmp.Or(p.renamed[d.path(n, key)], n.Text))
	}
	out := *n
	out.Keys, out.Items = nil, nil
	for i, item := range n.Items {
		if n.Shape != mapping {
			out.Items = append(out.Items, p.copy(item, key, above))
		} else if inner := n.Keys[i].Text; key != "stages" || inner != "sha256" {
			out.Keys, out.Items = append(out.Keys, n.Keys[i]), append(out.Items, p.copy(item, inner, key))
		}
	}
	return &out
}

// Source returns the recipe from which the model was trained without its comments, and
// with the lists' new names. It is empty if text is no recipe.
func (p *Pared) Source(text string) string {
	var d decoder
	if root := d.Read(yamlKind, []byte(text), nil); root != nil && root.Shape == mapping && d.Err == nil {
		return string(p.copy(root, "", "").Document())
	}
	return ""
}
