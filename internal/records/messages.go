package records

import (
	"context"
	"math"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
)

// A batch ends at either bound, so that it fits a gRPC message.
const (
	batchSubjects = 1000
	batchBytes    = 2 << 20
)

// Patients reads the whole folder and then emits its patients as messages, in
// the order of patients.csv, so the account is complete at the first call. Each
// batch is the receiver's to keep.
func (in *Input) Patients(ctx context.Context, needs Needs, emit func(batch []*accrualv1.Patient, account *Account) error) (*Account, error) {
	g := &grouper{names: needs.Fields}
	account, err := in.Read(ctx, needs, g)
	if err != nil {
		return account, err
	}
	for next := 0; next < len(g.patients); {
		var batch []*accrualv1.Patient
		for size := 0; next < len(g.patients) && len(batch) < batchSubjects; next++ {
			if size += g.patients[next].size; size > batchBytes && len(batch) > 0 {
				break
			}
			batch = append(batch, g.message(next))
		}
		if err := ctx.Err(); err != nil {
			return account, err
		}
		if err := emit(batch, account); err != nil {
			return account, err
		}
	}
	return account, nil
}

// grouper is a Sink that keeps each patient's events in a chain, at 16 bytes
// an event.
type grouper struct {
	names    []string
	patients []groupedPatient
	// fields holds len(names) for each patient.
	fields   []string
	concepts [][2]string
	// pages holds the links, in pieces so that growing copies none.
	pages [][]link
	links uint32
}

type groupedPatient struct {
	id           string
	birth, death Date
	age          float64
	last, events uint32
	// size is no less than the message's length in bytes.
	size int
}

type link struct {
	previous   uint32
	concept    int32
	start, end Date
}

const (
	pageLinks = 1 << 14
	// Bounds on the tags, lengths and dates of a message's parts, in bytes.
	patientOverhead, fieldOverhead, eventOverhead = 48, 16, 40
)

func (g *grouper) Patient(p *Patient) {
	size := patientOverhead + len(p.ID)
	for i, text := range p.Fields {
		size += fieldOverhead + len(g.names[i]) + len(text)
	}
	g.patients = append(g.patients, groupedPatient{id: string(p.ID), birth: p.Birth, death: p.Death, age: p.Age, size: size})
	g.fields = append(g.fields, p.Fields...)
}

func (g *grouper) Concept(c Concept) { g.concepts = append(g.concepts, [2]string{c.System, c.Code}) }

func (g *grouper) Events(events []Event) {
	for _, e := range events {
		if g.links%pageLinks == 0 {
			g.pages = append(g.pages, make([]link, pageLinks))
		}
		p, c := &g.patients[e.Patient], g.concepts[e.Concept]
		g.pages[g.links/pageLinks][g.links%pageLinks] = link{p.last, e.Concept, e.Start, e.End}
		p.last = g.links
		p.events++
		p.size += eventOverhead + len(c[0]) + len(c[1])
		g.links++
	}
}

func (g *grouper) message(n int) *accrualv1.Patient {
	p := g.patients[n]
	m := &accrualv1.Patient{Id: p.id, BirthDate: p.birth.String(), DeathDate: p.death.String()}
	if !math.IsNaN(p.age) {
		m.Age = new(p.age)
	}
	for i, name := range g.names {
		switch text := g.fields[n*len(g.names)+i]; name {
		case recipe.Age:
		case recipe.Sex:
			m.Sex = text
		case recipe.Language:
			m.Language = text
		default:
			if m.Attributes == nil {
				m.Attributes = map[string]string{}
			}
			m.Attributes[name] = text
		}
	}
	events := make([]accrualv1.Event, p.events)
	m.Events = make([]*accrualv1.Event, p.events)
	for i, at := len(events)-1, p.last; i >= 0; i-- {
		l, e := g.pages[at/pageLinks][at%pageLinks], &events[i]
		e.System, e.Code, e.Date = g.concepts[l.concept][0], g.concepts[l.concept][1], l.start.String()
		if e.Ongoing = l.end == dates.Never; !e.Ongoing {
			e.EndDate = l.end.String()
		}
		m.Events[i], at = e, l.previous
	}
	return m
}
