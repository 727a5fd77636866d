package features

import (
	"cmp"
	"slices"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/notes"
	"github.com/accrual/accrual/internal/numeric/parallel"
)

// So many notes are scanned side by side, which is most of the work of reading them.
const waitingBytes, waitingNotes = 2 << 20, 4096

// waitingNote has not been counted yet. index is its place in its patient's message.
type waitingNote struct {
	patient, index int32
	date           dates.Date
	text           []byte
	mentions       []notes.Mention
	bags           []notes.Bag
}

// addNote copies a note's text. The note has been counted once addWaiting has been called.
func addNote[T string | []byte](a *accumulator, w waitingNote, text T) {
	if a.scans(&w) {
		a.text = append(a.text, text...)
		w.text = a.text[len(a.text)-len(text):]
	}
	if a.waiting = append(a.waiting, w); !a.job.allCores || len(a.text) >= waitingBytes || len(a.waiting) >= waitingNotes {
		a.addWaiting()
	}
}

func (a *accumulator) addWaiting() {
	if len(a.text) > 0 {
		waiting, plan := a.waiting, a.job.plan
		parallel.For(len(waiting), func(i int) { waiting[i].scan(plan) })
	}
	for i := range a.waiting {
		n := &a.waiting[i]
		if err := a.countNote(n); err != nil {
			a.faults[n.patient] = cmp.Or(a.faults[n.patient], err)
		}
	}
	a.waiting, a.text = a.waiting[:0], a.text[:0]
}

func (n *waitingNote) scan(p *Plan) {
	if len(n.text) > 0 {
		scanner := p.scanners.Get().(*notes.Scanner)
		mentions, bags := scanner.Scan(n.text)
		n.mentions, n.bags = slices.Clone(mentions), slices.Clone(bags)
		p.scanners.Put(scanner)
	}
}

// scans reports whether a note's text matters to any of its patient's subjects.
func (a *accumulator) scans(n *waitingNote) bool {
	for subject, to := a.subjectsOf(n.patient); subject < to; subject++ {
		if a.frameAt(subject).sees(n.date) {
			return a.job.plan.scanners.New != nil
		}
	}
	return false
}

// countNote counts a note and what is in it, for each of its patient's subjects.
func (a *accumulator) countNote(n *waitingNote) error {
	if a.trail != nil {
		a.trail.index = n.index
	}
	plan := a.job.plan
	c := concept{covered: plan.ofKind[codes.Text]}
	a.job.seen |= c.covered
	r := on(n.date)
	for subject, to := a.subjectsOf(n.patient); subject < to; subject++ {
		f := a.frameAt(subject)
		if !a.admit(subject, f, n.date, &c) {
			continue
		}
		if err := a.spend(len(n.mentions) + len(n.bags)); err != nil {
			return err
		}
		r.passed = false
		a.trail.point(notes.Mention{Set: wholeNote})
		a.add(subject, f, plan.noteFeatures, &r)
		for _, b := range n.bags {
			a.trail.point(notes.Mention{Set: wholeSentence, Span: b.Sentence, Sentence: b.Sentence})
			a.add(subject, f, plan.bagFeatures[b.Set:][:1], &r)
		}
		for _, m := range n.mentions {
			feature := plan.termFeatures[m.Set:][:1]
			if r.passed = !plan.features[feature[0]].Counts(m.Assertion); !r.passed || a.trail != nil {
				a.trail.point(m)
				a.add(subject, f, feature, &r)
			}
		}
	}
	return nil
}
