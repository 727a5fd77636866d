package recipe

import (
	"cmp"
	"math"

	"github.com/accrual/accrual/internal/codes"
)

// Fit is what training adds to a recipe to make it a model.
type Fit struct {
	Name, Version string
	// Codes become features, after the recipe's own.
	Codes       []SelectedCode
	Stages      []Stage
	Blend       *Blend
	Calibration *Calibration
	Cutoff      *Cutoff
	Interval    *Interval
	Card        string
	// Unread marks, by position, the recipe's features that the model does without.
	Unread map[int]bool
}

// SelectedCode is a flag that training chose.
type SelectedCode struct {
	Name   string
	System codes.System
	Text   string
}

// keptKeys are those that a model takes over from its recipe as they are written.
var keptKeys = []string{"description", "subject", "task", "exposure", "hierarchies", "code_map", "notes", "features", "cohort"}

// Write returns the text of the model that r and a fit of it make.
func (r *Recipe) Write(fit *Fit) []byte {
	doc := new(node).Set("format", Format).Set("name", fit.Name).Set("version", fit.Version)
	for _, key := range keptKeys {
		if value := r.root.Get(key); value != nil {
			doc.Set(key, value)
		}
	}
	var features []*node
	for i, item := range cmp.Or(r.root.Get("features"), &node{}).Items {
		if !fit.Unread[i] {
			features = append(features, item)
		}
	}
	for _, c := range fit.Codes {
		f := new(node).Set("name", c.Name).Set("codes", new(node).Set(string(c.System), []string{c.Text})).Set("value", string(Present))
		if !r.Select.Window.All() {
			f.Set("windows", []string{r.Select.Window.String()})
		}
		features = append(features, f)
	}
	if features != nil {
		doc.Set("features", features)
	}
	// A wildcard in the cohort or in a gate could match a selected code, so their names are spelt out.
	if fit.Codes != nil && r.Cohort != nil {
		doc.Set("cohort", r.speltCohort())
	}
	var gates, stages []*node
	for _, g := range r.Gates {
		gates = append(gates, g.node())
	}
	if gates != nil {
		doc.Set("gates", gates)
	}
	for _, s := range fit.Stages {
		stages = append(stages, s.node())
	}
	if stages != nil {
		doc.Set("stages", stages)
	}
	if b := fit.Blend; b != nil {
		weights := new(node)
		for i, stage := range b.Stages {
			weights.Set(stage, b.Weights[i])
		}
		doc.Set("blend", new(node).Set("weights", weights).Set("intercept", b.Intercept))
	}
	if c := fit.Calibration; c != nil {
		doc.Set("calibration", new(node).Set("slope", c.Slope).Set("intercept", c.Intercept))
	}
	if fit.Cutoff != nil {
		doc.Set("cutoff", fit.Cutoff.node())
	}
	if i := fit.Interval; i != nil {
		n, spread := new(node), map[string]any{}
		if i.Evidence != "" {
			n.Set("evidence", i.Evidence)
		}
		for name, v := range i.Spread {
			spread[name] = v
		}
		doc.Set("interval", n.Set("spread", spread))
	}
	if fit.Card != "" {
		doc.Set("card", fit.Card)
	}
	return doc.Document()
}

func (g *Gate) node() *node {
	n, when := new(node).Set("name", g.Name), new(node)
	bounds := g.Bounds()
	for _, each := range g.When {
		b, bound := bounds[each.Column], new(node)
		if !math.IsInf(b.AtLeast, 0) {
			bound.Set("at_least", b.AtLeast)
		}
		if !math.IsInf(b.AtMost, 0) {
			bound.Set("at_most", b.AtMost)
		}
		n.Set("when", when.Set(b.Column, bound))
	}
	return n.Set("decide", string(g.Decide))
}

func (s *Stage) node() *node {
	n := new(node).Set("name", s.Name).Set("plugin", s.Plugin).Set("file", s.File)
	if s.SHA256 != "" {
		n.Set("sha256", s.SHA256)
	}
	if s.Engine != "" {
		n.Set("engine", s.Engine)
	}
	if s.ZeroIsMissing != nil {
		n.Set("zero_is_missing", *s.ZeroIsMissing)
	}
	if len(s.Params) > 0 {
		n.Set("params", s.Params)
	}
	if s.Inputs != nil {
		n.Set("inputs", s.Inputs)
	}
	var prepare []*node
	for _, p := range s.Prepare {
		entry, unchanged := new(node).Set("input", p.Input), Unprepared("")
		for i, v := range p.numbers() {
			if *v != *unchanged.numbers()[i] && !math.IsNaN(*v) {
				entry.Set(preparationKeys[i], *v)
			}
		}
		prepare = append(prepare, entry)
	}
	if prepare != nil {
		n.Set("prepare", prepare)
	}
	return n
}

func (c *Cutoff) node() *node {
	n := new(node).Set("score", *c.Score)
	if c.Method != Given {
		n.Set("method", string(c.Method))
	}
	if c.Sensitivity != nil {
		n.Set("sensitivity", *c.Sensitivity)
	}
	if c.CertifiedSensitivity != nil {
		n.Set("certified_sensitivity", *c.CertifiedSensitivity)
	}
	return n
}

// Bare returns the text of a recipe that was made for a bare file.
func (r *Recipe) Bare() []byte {
	return new(node).Set("name", r.Name).Set("version", r.Version).Set("subject", string(r.Subject)).Set("stages", []*node{r.Stages[0].node()}).Document()
}
