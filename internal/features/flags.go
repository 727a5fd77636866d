package features

import (
	"context"
	"slices"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records/intake"
)

// Flag is a feature that is 1 for a subject. Flags sort as their features do.
type Flag uint32

// NewFlag returns the flag of the feature at a position.
func NewFlag(feature int, marked bool) Flag {
	if marked {
		return Flag(feature<<1 | 1)
	}
	return Flag(feature << 1)
}

// Feature returns the feature's position.
func (f Flag) Feature() int { return int(f >> 1) }

// Marked reports whether an event that counted is of a concept that marks the feature.
func (f Flag) Marked() bool { return f&1 != 0 }

// Flags emits each subject's flags in order, in a slice that it then reuses. Each
// feature must have codes, one column and the value present. marks lists the
// features that each of the Concepts marks. A subject takes time for its events
// alone, however many features there are.
func (a *Archive) Flags(ctx context.Context, features []recipe.Feature, marks [][]int32, asOf dates.Date, emit func([]Flag) error) error {
	plan, err := Compile(&recipe.Recipe{Subject: a.subjects.job.plan.subject, Features: features})
	if err != nil {
		return err
	}
	job, err := plan.NewJob(Options{AsOf: asOf})
	if err != nil {
		return err
	}
	all, marked := newProbe(job), newProbe(job)
	for i, source := range a.concepts {
		if err := ctx.Err(); err != nil {
			return err
		}
		c := *plan.resolve(source)
		all.concepts = append(all.concepts, c)
		c.features = slices.DeleteFunc(slices.Clone(c.features), func(f int32) bool { return !slices.Contains(marks[i], f) })
		marked.concepts = append(marked.concepts, c)
	}
	subjects := roster{people: a.subjects.people, visits: slices.Clone(a.subjects.visits)}
	var flags []Flag
	for subject := range subjects.seal(job) {
		if err := ctx.Err(); err != nil {
			return err
		}
		events := a.events[subjects.patientOf(subject)]
		if subjects.firstVisit != nil && subjects.visits[subject].date == 0 {
			events = nil
		}
		all.sum(subjects.frameAt(int32(subject)), events)
		marked.sum(subjects.frameAt(int32(subject)), events)
		flags = flags[:0]
		for _, e := range events {
			for _, f := range all.concepts[e.concept].features {
				if all.take(f) {
					flags = append(flags, NewFlag(int(f), marked.take(f)))
				}
			}
		}
		slices.Sort(flags)
		if err := emit(flags); err != nil {
			return err
		}
	}
	return nil
}

// probe is an accumulator of one row, which serves one subject after another.
type probe struct {
	accumulator
	concepts []concept
}

func newProbe(j *Job) *probe {
	p := &probe{accumulator: j.newAccumulator()}
	p.rows, p.frames = make([]byte, p.stride), make([]frame, 1)
	return p
}

// sum counts a subject's events. The last subject's must all have been taken.
func (p *probe) sum(f *frame, events []archivedEvent) {
	clear(p.rows[:firstCounter])
	p.frames[0], p.carries = *f, nil
	var e intake.Event
	for _, held := range events {
		e.Start, e.End = held.start, held.end
		p.addEvent(&p.concepts[held.concept], &e)
	}
}

// take reports whether a feature has counted anything, and sets it back to 0.
func (p *probe) take(feature int32) bool {
	counter := int(firstCounter) + int(p.job.plan.columns[feature].slot)
	if p.total(0, counter) == 0 {
		return false
	}
	if p.rows[counter] = 0; p.carries != nil {
		delete(p.carries, counter)
	}
	return true
}
