package recipe

import (
	"cmp"
	"math"
	"slices"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
)

// Task tells what the labels are.
type Task string

// The tasks.
const (
	Binary     Task = "binary"
	Counts     Task = "count"
	Regression Task = "regression"
)

// Selected stands among a stage's inputs for the codes that training selects.
const Selected = "selected"

// Selection asks training to choose codes, each of which becomes a flag.
type Selection struct {
	// Top is how many to keep.
	Top int
	// ByFrequency keeps the commonest, and not those most associated with the label.
	ByFrequency bool
	Level       codes.Level
	// Systems is nil for every system of diagnoses and procedures.
	Systems []codes.System
	Window  dates.Window
}

// The ways to scale a column.
const (
	ScaleRange    = "range"
	ScaleStandard = "standard"
)

// Transform asks training to fit a [Preparation] of some columns.
type Transform struct {
	Inputs []string
	// Fill replaces a missing value. FillMedian asks for the training median.
	Fill       *float64
	FillMedian bool
	// Clip is nil, or the lowest and highest training quantiles to keep.
	Clip  []float64
	Scale string
}

// Tuning is a random search over a stage's params.
type Tuning struct {
	Draws int
	// Subjects is 0, or the size of the sample that the draws are tried on.
	Subjects int
	// ByAUC prefers the highest AUC, and not the least deviance.
	ByAUC  bool
	Params []Range
}

// Range is the values that tuning may draw for one parameter.
type Range struct {
	Name string
	// Choices is nil when the value lies from Low to High.
	Choices    []any
	Low, High  float64
	Log, Whole bool
}

// The limits on what training is asked to do.
const (
	MaxFolds    = 20
	maxDraws    = 1000
	maxSelected = 1000
)

func (d *decoder) task(n *node, r *Recipe) Task {
	task := Task(d.Choice(n, "task", string(Binary), string(Counts), string(Regression)))
	if r.Exposure == "" {
		return cmp.Or(task, Binary)
	}
	if n != nil && task != Counts {
		d.Fail(n, "an exposure goes with task %s: remove one", Counts)
	}
	return Counts
}

func (d *decoder) selection(n *node, r *Recipe) *Selection {
	if n == nil {
		return nil
	}
	d.Keys(n, "select", "top", "by", "level", "systems", "window")
	s := &Selection{
		Top:         cmp.Or(d.whole(n.Get("top"), "top", 1, maxSelected), 20),
		ByFrequency: d.Choice(n.Get("by"), "by", "association", "frequency") == "frequency",
		Level:       d.level(n.Get("level")),
	}
	for _, item := range d.List(n.Get("systems"), "systems") {
		s.Systems = append(s.Systems, d.system(item))
	}
	if window := n.Get("window"); window != nil {
		s.Window = d.window(window, "window")
	}
	if r.Subject != Patient && r.Subject != Visit {
		d.Fail(n, "select chooses among patients' codes, and subject %s has none", r.Subject)
	} else if !s.ByFrequency && r.Task != Binary {
		d.Fail(n, "association needs labels of 0 and 1: with task %s, write by: frequency", r.Task)
	}
	return s
}

func (d *decoder) transforms(n *node, r *Recipe, offered []string) (transforms []Transform) {
	for _, item := range d.List(n, "transforms") {
		d.Keys(item, "a transform", "inputs", "missing", "clip", "scale")
		t := Transform{
			Inputs: d.inputs(d.Required(item, "a transform", "inputs"), r, offered),
			Scale:  d.Choice(item.Get("scale"), "scale", ScaleRange, ScaleStandard),
		}
		if missing := item.Get("missing"); missing != nil && missing.Text == "median" {
			t.FillMedian = true
		} else {
			t.Fill = d.Number(missing, "missing, unless it is median,")
		}
		for _, bound := range d.List(item.Get("clip"), "clip") {
			t.Clip = append(t.Clip, *d.Number(bound, "clip"))
		}
		if len(t.Clip) == 1 {
			t.Clip = []float64{0, t.Clip[0]}
		}
		if t.Clip != nil && (len(t.Clip) != 2 || t.Clip[0] < 0 || t.Clip[0] >= t.Clip[1] || t.Clip[1] > 1) {
			d.Fail(item.Get("clip"), "clip takes a highest quantile, as in 0.975, or a lowest and a highest, as in [0.01, 0.99]")
		}
		if len(item.Keys) == 1 {
			d.Fail(item, "the transform does nothing: give it missing, clip or scale")
		}
		transforms = append(transforms, t)
	}
	return transforms
}

func (d *decoder) tuning(n *node, s *Stage, task Task) *Tuning {
	if n == nil {
		return nil
	}
	d.Keys(n, "tune", "draws", "subjects", "measure", "params")
	t := &Tuning{
		Draws:    d.whole(n.Get("draws"), "draws", 1, maxDraws),
		Subjects: d.whole(n.Get("subjects"), "subjects", 100, 1e9),
		ByAUC:    d.Choice(n.Get("measure"), "measure", "deviance", "auc") == "auc",
	}
	if t.ByAUC && task != Binary {
		d.Fail(n.Get("measure"), "auc needs labels of 0 and 1: with task %s, use deviance", task)
	}
	params := d.Required(n, "tune", "params")
	if params == nil || params.Shape != mapping || len(params.Keys) == 0 {
		d.Fail(cmp.Or(params, n), "tune's params must give the values of each parameter, such as {eta: {log: [0.01, 0.3]}}")
		return nil
	}
	for i, key := range params.Keys {
		if _, fixed := s.Params[key.Text]; fixed {
			d.Fail(key, "%s is both set in params and tuned: remove one", key.Text)
		}
		t.Params, s.places[key.Text] = append(t.Params, d.valueRange(key.Text, params.Items[i])), d.Place(key)
	}
	return t
}

func (d *decoder) valueRange(name string, n *node) Range {
	r := Range{Name: name}
	if n.Shape != mapping {
		for _, item := range d.List(n, name) {
			r.Choices = append(r.Choices, item.Untyped())
		}
		return r
	}
	d.Keys(n, "a range", "uniform", "log", "whole")
	if len(n.Keys) != 1 || len(n.Items[0].Items) != 2 {
		d.Fail(n, "%s needs a list of choices, or one of uniform, log and whole with its two ends, such as {log: [0.01, 0.3]}", name)
		return r
	}
	ends := n.Items[0].Items
	r.Low, r.High = *d.Number(ends[0], "an end"), *d.Number(ends[1], "an end")
	r.Log, r.Whole = n.Keys[0].Text == "log", n.Keys[0].Text == "whole"
	switch {
	case r.Low >= r.High:
		d.Fail(n, "the range of %s must go from its lower end to its higher", name)
	case r.Log && r.Low <= 0:
		d.Fail(n, "a log range lies above 0")
	case r.Whole && slices.ContainsFunc([]float64{r.Low, r.High}, func(v float64) bool { return v != math.Trunc(v) || math.Abs(v) > 1e9 }):
		d.Fail(n, "a whole range has whole numbers within ±1e9 at its ends")
	}
	return r
}
