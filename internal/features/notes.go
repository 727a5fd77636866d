package features

import (
	"slices"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/notes"
	"github.com/accrual/accrual/internal/records/intake"
)

// findings is what a note holds of a plan's terms and bags.
type findings struct {
	mentions []notes.Mention
	bags     []notes.Bag
}

// scan is safe for concurrent use.
func (p *Plan) scan(text []byte) findings {
	scanner := p.scanners.Get().(*notes.Scanner)
	mentions, bags := scanner.Scan(text)
	found := findings{slices.Clone(mentions), slices.Clone(bags)}
	p.scanners.Put(scanner)
	return found
}

// scans reports whether a note's text matters to any of its patient's subjects.
func (a *accumulator) scans(n *intake.Note) bool {
	for subject, to := a.subjectsOf(n.Patient); subject < to; subject++ {
		if a.frameAt(subject).sees(n.Date) {
			return a.job.plan.scanners.New != nil
		}
	}
	return false
}

// addNote counts a note and what was found in it, for each of its patient's subjects.
func (a *accumulator) addNote(n *intake.Note, found findings) error {
	plan := a.job.plan
	c := concept{covered: plan.ofKind[codes.Text]}
	a.job.seen |= c.covered
	r := on(n.Date)
	for subject, to := a.subjectsOf(n.Patient); subject < to; subject++ {
		f := a.frameAt(subject)
		if !a.admit(subject, f, n.Date, &c) {
			continue
		}
		if err := a.spend(len(found.mentions) + len(found.bags)); err != nil {
			return err
		}
		r.passed = false
		a.trail.point(notes.Mention{Set: wholeNote})
		a.add(subject, f, plan.noteFeatures, &r)
		for _, b := range found.bags {
			a.trail.point(notes.Mention{Set: wholeSentence, Span: b.Sentence, Sentence: b.Sentence})
			a.add(subject, f, plan.bagFeatures[b.Set:][:1], &r)
		}
		for _, m := range found.mentions {
			feature := plan.termFeatures[m.Set:][:1]
			if r.passed = !plan.features[feature[0]].Counts(m.Assertion); !r.passed || a.trail != nil {
				a.trail.point(m)
				a.add(subject, f, feature, &r)
			}
		}
	}
	return nil
}
