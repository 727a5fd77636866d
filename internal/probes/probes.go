// Package probes makes up subjects that exercise a recipe's features, windows, note
// rules, cohort and gates. It sees the recipe and a fixed seed, and never a patient.
package probes

import (
	"maps"
	"math"
	"math/rand/v2"
	"strconv"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
)

const (
	seed = 1
	// everyday is how many subjects are drawn at random.
	everyday = 12
)

// day is that of every probe. On a leap day, a window of years has no plain start.
var day = dates.Of(2020, 2, 29)

// Column is one feature of a ready table.
type Column struct {
	Name string
	// Levels is nil, or the only values that it may take.
	Levels []float64
}

// New returns subjects for r, as yet without results. columns are for subject row.
func New(r *recipe.Recipe, columns []Column) *accrualv1.Probes {
	m := &maker{Rand: rand.New(rand.NewPCG(seed, 0)), recipe: r, scales: map[string]recipe.Preparation{}, set: &accrualv1.Probes{AsOf: day.String()}}
	for _, s := range r.Stages {
		for _, p := range s.Prepare {
			m.scales[p.Input] = p
		}
	}
	switch r.Subject {
	case recipe.Row:
		m.rows(columns)
	case recipe.Site:
		m.sites()
	case recipe.Visit:
		// Nothing after the as-of date is read, however far a visit looks ahead.
		m.set.AsOf = dates.Of(2100, 1, 1).String()
		fallthrough
	default:
		m.patients()
	}
	return m.set
}

type maker struct {
	*rand.Rand
	recipe *recipe.Recipe
	scales map[string]recipe.Preparation
	set    *accrualv1.Probes
}

func (m *maker) add(p *accrualv1.Probe) { m.set.Probes = append(m.set.Probes, p) }

func (m *maker) id() string { return "probe-" + strconv.Itoa(len(m.set.GetProbes())+1) }

func pick[T any](m *maker, from []T) T { return from[m.IntN(len(from))] }

// number is near the scale at which a stage prepares the column, or else of any usual size.
func (m *maker) number(column string) float64 {
	switch p, ok := m.scales[column]; {
	case ok && (p.Center != 0 || p.Scale != 1):
		return Round(p.Center+p.Scale*(2*m.Float64()-0.5), 4)
	case ok && !math.IsInf(p.Max, 0):
		return Round(p.Max*1.2*m.Float64(), 4)
	}
	return float64(m.IntN(200)+1) / pick(m, []float64{1, 10, 100})
}

// Round keeps so many significant digits.
func Round(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // It reads whatever it writes.
	return v
}

// within returns the value nearest to v that a bound allows.
func within(b recipe.Bound, v float64) float64 { return min(max(v, b.AtLeast), b.AtMost) }

// aims gives the bounds at which each random subject aims, by column.
func (m *maker) aims() []map[string]recipe.Bound {
	aims := make([]map[string]recipe.Bound, everyday)
	for _, g := range m.recipe.Gates {
		bounds := g.Bounds()
		if aims = append(aims, bounds, bounds); g.When == nil {
			continue
		}
		// A near miss tries the bound, and the gates that come after.
		for _, b := range []recipe.Bound{g.When[0], g.When[len(g.When)-1]} {
			miss := maps.Clone(bounds)
			miss[b.Column] = outside(b.AtLeast, b.AtMost)
			aims = append(aims, miss)
		}
	}
	return aims
}

// outside bounds a value to one step beyond these ends.
func outside(atLeast, atMost float64) recipe.Bound {
	v := atMost + 1
	if atLeast > 0 || math.IsInf(atMost, 0) {
		v = math.Ceil(atLeast) - 1
	}
	return recipe.Bound{AtLeast: v, AtMost: v}
}

func (m *maker) rows(columns []Column) {
	for i, aim := range append(make([]map[string]recipe.Bound, everyday), m.aims()...) {
		p := &accrualv1.Probe{Features: map[string]float64{}, Exposure: new(float64(1 + m.IntN(24)))}
		for _, c := range columns {
			// The first row has every feature, and most have no missing value, which not every stage takes.
			v := m.number(c.Name)
			switch lot := m.IntN(8); {
			case c.Levels != nil:
				v = pick(m, c.Levels)
			case i == 0 || c.Name == m.recipe.Exposure:
			case lot == 0 && i%4 == 3:
				v = math.NaN()
			case lot < 5 && i%4 != 2:
				v = float64(lot / 3)
			}
			if b, ok := aim[c.Name]; ok {
				v = within(b, m.number(c.Name))
			}
			if v != 0 {
				p.Features[c.Name] = v
			}
		}
		m.add(p)
	}
}
