package group

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
)

// cursor reads what a Grouper wrote.
type cursor []byte

func (c *cursor) take(n int) []byte {
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) number() int32    { return int32(binary.LittleEndian.Uint32(c.take(4))) }
func (c *cursor) float() float64   { return math.Float64frombits(binary.LittleEndian.Uint64(c.take(8))) }
func (c *cursor) text() string     { return string(c.take(int(c.number()))) }
func (c *cursor) date() dates.Date { return dates.Date(c.number()) }

func (c *cursor) record() (kind byte, patient int32, rest cursor) {
	kind, patient = c.take(1)[0], c.number()
	return kind, patient, c.take(int(c.number()))
}

// builder makes the messages of one run of patients after another.
type builder struct {
	*Grouper
	// records holds those of the run of patients from first on, but for their own.
	// Those of its patient i begin at places[starts[i]:starts[i+1]].
	first          int32
	records        cursor
	places, starts []int
	// spelt saves writing a date out again.
	spelt map[dates.Date]string
	// events are allocated many at a time.
	events []accrualv1.Event
}

// Drain passes each patient's message to emit, in order, with a bound on its
// size in bytes. Messages are the receiver's to keep.
func (g *Grouper) Drain(emit func(p *accrualv1.Patient, size int) error) error {
	b := builder{Grouper: g, spelt: map[dates.Date]string{}}
	return g.patients.Drain(0, func(block []byte) error {
		for c := cursor(block); len(c) > 0; {
			_, patient, own := c.record()
			var others []int
			if g.others != nil {
				if patient%g.run == 0 {
					if err := b.load(patient); err != nil {
						return err
					}
				}
				others = b.places[b.starts[patient-b.first]:b.starts[patient-b.first+1]]
			}
			if err := emit(b.message(own, others)); err != nil {
				return err
			}
		}
		return nil
	})
}

// load sorts a run's records by patient.
func (b *builder) load(first int32) error {
	b.first, b.records, b.starts = first, b.records[:0], make([]int, min(b.run, b.count)+2)
	err := b.others.Drain(int(first/b.run), func(block []byte) error {
		b.records = append(b.records, block...)
		return nil
	})
	if err != nil {
		return err
	}
	for c := b.records; len(c) > 0; {
		_, patient, _ := c.record()
		b.starts[patient-first+2]++
	}
	for i := 1; i < len(b.starts); i++ {
		b.starts[i] += b.starts[i-1]
	}
	total := b.starts[len(b.starts)-1]
	b.places = slices.Grow(b.places[:0], total)[:total]
	// Placing a patient's records moves its start on, until it is the next one's.
	for c, next := b.records, b.starts[1:]; len(c) > 0; {
		at := len(b.records) - len(c)
		_, patient, _ := c.record()
		b.places[next[patient-first]] = at
		next[patient-first]++
	}
	return nil
}

func (b *builder) spell(d dates.Date) string {
	if d == 0 {
		return ""
	}
	text, ok := b.spelt[d]
	if !ok {
		text = d.String()
		b.spelt[d] = text
	}
	return text
}

// overhead bounds the tags, lengths, dates and numbers of any part of a message.
const overhead = 64

func (b *builder) message(own cursor, others []int) (m *accrualv1.Patient, size int) {
	size = overhead + len(own)
	m = &accrualv1.Patient{BirthDate: b.spell(own.date()), DeathDate: b.spell(own.date()), AsOf: b.spell(own.date()), Deceased: own.number() != 0}
	if age := own.float(); !math.IsNaN(age) {
		m.Age = &age
	}
	m.Id = own.text()
	for _, name := range b.needs.Fields {
		switch text := own.text(); name {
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
			size += overhead + len(name)
		}
	}
	for i, at := range others {
		record := b.records[at:]
		kind, _, c := record.record()
		switch size += overhead + len(c); kind {
		case visitRecord:
			date := b.spell(c.date())
			m.Visits = append(m.Visits, &accrualv1.Visit{Date: date, Id: string(c)})
		case noteRecord:
			date := b.spell(c.date())
			m.Notes = append(m.Notes, &accrualv1.Note{Date: date, Text: string(c)})
		default:
			if m.Events == nil {
				m.Events = make([]*accrualv1.Event, 0, len(others)-i)
			}
			e, text := b.event(c)
			m.Events, size = append(m.Events, e), size+text
		}
	}
	return m, size
}

// event also returns the length of the event's texts.
func (b *builder) event(c cursor) (e *accrualv1.Event, text int) {
	if len(b.events) == 0 {
		b.events = make([]accrualv1.Event, min(256, 16*b.count))
	}
	e, b.events = &b.events[0], b.events[1:]
	concept := b.concepts[c.number()]
	e.Name, e.Unit, e.Kind, e.Date = concept.Name, concept.Unit, accrualv1.EventKind(concept.Kind), b.spell(c.date())
	text = len(e.Name) + len(e.Unit)
	for i, coding := range concept.Codings {
		if text += 8 + len(coding.System) + len(coding.Code); i == 0 {
			e.System, e.Code = coding.System, coding.Code
		} else {
			e.AlsoCoded = append(e.AlsoCoded, &accrualv1.Coding{System: coding.System, Code: coding.Code})
		}
	}
	if end := c.date(); end == dates.Never {
		e.Ongoing = true
	} else {
		e.EndDate = b.spell(end)
	}
	if len(c) > 0 {
		if second := c.number(); second > 0 && len(e.Date) == len("2006-01-02") {
			e.Date += fmt.Sprintf("T%02d:%02d:%02d", second/3600, second/60%60, second%60)
		}
		e.Value = new(c.float())
	}
	return e, text
}
