package features

import (
	"cmp"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/notes"
)

const (
	// maxEvidence bounds the records that are listed for one feature.
	maxEvidence = 100
	// contextBytes bounds a passage's text on either side of its span.
	contextBytes = 200
)

// In place of a term set, a clue may point to one of these.
const (
	wholeEvent = -1 - iota
	wholeNote
	wholeSentence
)

// trail keeps the records behind each feature of a batch of messages.
type trail struct {
	// index and mention are the record being added.
	index   int32
	mention notes.Mention
	clues   map[[2]int32]*clues // by subject and feature
	// listed counts the records that the evidence would list.
	listed int
}

type clues struct {
	list    []clue
	omitted uint32
	// last keeps a record from being listed again for another window.
	last clue
}

type clue struct {
	date    dates.Date
	index   int32
	mention notes.Mention
	passed  bool
}

// point says where in its message the next record lies. A nil trail ignores it.
func (t *trail) point(m notes.Mention) {
	if t != nil {
		t.mention = m
	}
}

func (t *trail) add(subject, feature int32, r *record) {
	c := clue{r.first, t.index, t.mention, r.passed}
	held := t.clues[[2]int32{subject, feature}]
	if held == nil {
		held = &clues{}
		t.clues[[2]int32{subject, feature}] = held
	} else if held.last == c {
		return
	}
	if len(held.list) < maxEvidence {
		t.listed++
	}
	if held.list, held.last = append(held.list, c), c; len(held.list) == 2*maxEvidence {
		held.trim()
	}
}

// trim keeps the newest, and of those that do not count only what there is room for.
func (c *clues) trim() {
	newest := func(a, b clue) int {
		return cmp.Or(cmp.Compare(b.date, a.date), cmp.Compare(a.index, b.index), cmp.Compare(a.mention.Span.Start, b.mention.Span.Start))
	}
	if len(c.list) > maxEvidence {
		slices.SortFunc(c.list, func(a, b clue) int {
			if a.passed == b.passed {
				return newest(a, b)
			} else if a.passed {
				return 1
			}
			return -1
		})
		c.list, c.omitted = c.list[:maxEvidence], c.omitted+uint32(len(c.list)-maxEvidence)
	}
	slices.SortFunc(c.list, newest)
}

// evidence lists what lies behind each of a subject's features.
func (t *trail) evidence(p *Plan, subject int32, m *accrualv1.Patient) (all []*accrualv1.Evidence) {
	for feature := range len(p.features) - len(p.cohort) {
		held := t.clues[[2]int32{subject, int32(feature)}]
		if held == nil {
			continue
		}
		held.trim()
		e := &accrualv1.Evidence{Feature: p.features[feature].Name, Omitted: held.omitted}
		for _, c := range held.list {
			if c.mention.Set == wholeEvent {
				e.Events = append(e.Events, &accrualv1.EventEvidence{Index: uint32(c.index), Event: m.GetEvents()[c.index]})
			} else {
				e.Passages = append(e.Passages, c.passage(m.GetNotes()[c.index]))
			}
		}
		all = append(all, e)
	}
	return all
}

func (c *clue) passage(note *accrualv1.Note) *accrualv1.Passage {
	span, sentence := c.mention.Span, c.mention.Sentence
	// A cut may fall within a character.
	part := func(from, to int32) string { return strings.ToValidUTF8(note.GetText()[from:to], "") }
	p := &accrualv1.Passage{
		Note: uint32(c.index), Date: note.GetDate(), Start: uint32(span.Start), End: uint32(span.End), Counted: !c.passed,
		Before: part(min(span.Start, max(sentence.Start, span.Start-contextBytes)), span.Start),
		Text:   part(span.Start, min(span.End, span.Start+2*contextBytes)),
		After:  part(span.End, max(span.End, min(sentence.End, span.End+contextBytes))),
	}
	if c.mention.Set >= 0 {
		p.Assertion = c.mention.Assertion.String()
	}
	return p
}
