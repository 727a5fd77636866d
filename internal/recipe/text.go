package recipe

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/notes"
	"github.com/accrual/accrual/internal/records/table"
)

// notes reads how the recipe's features read text.
func (d *decoder) notes(n *node) notes.Options {
	if n == nil {
		return notes.Options{}
	}
	d.Keys(n, "notes", "rules", "stemmer", "add")
	o := notes.Options{
		Rules:   d.Choice(n.Get("rules"), "rules", notes.RuleSets()...),
		Stemmer: d.Choice(n.Get("stemmer"), "stemmer", notes.Stemmers()...),
	}
	if add := n.Get("add"); add != nil {
		d.Keys(add, "add", notes.RuleKinds()...)
		o.Extra = map[string][]string{}
		for i, key := range add.Keys {
			o.Extra[key.Text] = d.phrases(add.Items[i], key.Text)
		}
	}
	return o
}

func (d *decoder) phrases(n *node, what string) (phrases []string) {
	for _, item := range d.List(n, what) {
		phrases = append(phrases, d.Name(item, what, notes.CheckPhrase))
	}
	return phrases
}

// terms reads the keys of a feature that matches mentions.
func (d *decoder) terms(n *node, f *Feature) {
	f.Terms = notes.TermSet{
		Terms:  append(d.phrases(n.Get("terms"), "terms"), d.termList(n)...),
		Except: d.phrases(n.Get("except_terms"), "except_terms"),
	}
	d.count(n, len(f.Terms.Terms))
	for _, item := range d.List(n.Get("mentions"), "mentions") {
		assertion, _ := notes.ParseAssertion(d.Choice(item, "mentions", notes.Assertions()...))
		f.Mentions = append(f.Mentions, assertion)
	}
	if f.Mentions == nil {
		f.Mentions = []notes.Assertion{notes.Affirmed}
	}
}

func (d *decoder) termList(feature *node) (terms []string) {
	n := feature.Get("term_list")
	var concepts []string
	for _, item := range d.List(feature.Get("concepts"), "concepts") {
		if concepts = append(concepts, d.Name(item, "a concept", checkText)); n == nil {
			d.Fail(item, "concepts choose rows of a term_list: add one")
		}
	}
	name, data := d.file(n, "term_list")
	if n == nil || d.Err != nil {
		return nil
	}
	read := readTermTable
	if strings.EqualFold(path.Ext(name), ".rrf") {
		read = readUMLS
	}
	terms, err := read(name, data, concepts)
	if err != nil {
		d.Fail(n, "%v", err)
	}
	return terms
}

func readUMLS(name string, data []byte, concepts []string) (terms []string, err error) {
	if concepts == nil {
		return nil, fmt.Errorf("%s holds many concepts: list the feature's under concepts", name)
	}
	byConcept, err := notes.ReadUMLS(bytes.NewReader(data), concepts, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, found := range byConcept {
		terms = append(terms, found...)
	}
	slices.Sort(terms)
	return terms, nil
}

// readTermTable takes the rows of the given concepts, or else every row.
func readTermTable(name string, data []byte, concepts []string) (terms []string, err error) {
	names := []string{"term", "concept"}
	r, err := table.Open(table.Bytes(name, data), table.Options{}, names)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	c, err := r.Columns(names...)
	switch {
	case err != nil:
		return nil, err
	case c[0] < 0:
		return nil, r.Lacks("term", "")
	case c[1] < 0 && concepts != nil:
		return nil, r.Lacks("concept", ", by which the feature chooses its terms")
	}
	found := map[string]bool{}
	for _, concept := range concepts {
		found[strings.ToLower(concept)] = false
	}
	for r.Next() {
		term, concept := string(r.Cell(c[0])), strings.ToLower(string(r.Cell(c[1])))
		if _, wanted := found[concept]; term == "" || !wanted && concepts != nil {
			continue
		}
		if err := notes.CheckPhrase(term); err != nil {
			return nil, fmt.Errorf("%s: %w", r.Place(r.Line()), err)
		}
		terms, found[concept] = append(terms, term), true
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	for _, concept := range concepts {
		if !found[strings.ToLower(concept)] {
			return nil, fmt.Errorf("%s has no term of concept %q", name, concept)
		}
	}
	if terms == nil {
		return nil, fmt.Errorf("%s lists no terms", name)
	}
	return terms, nil
}
