package fhir

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/intake"
)

// replay sends the extracts to the intake, once every file has been read.
func (r *reader) replay() error {
	for _, step := range [...]func() error{
		r.settlePatientLinks, r.settleVersions, r.settleOtherLinks,
		r.replayPatients, r.replayVisits, r.replayEvents, r.in.Flush, r.replayNotes,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	r.reportUnread()
	return r.in.Flush()
}

func (r *reader) count(noun, format string, line int) {
	r.in.Count(r.in.Account.Tally(noun, format), line)
}

// remark counts the resource of an extract, once however many it gave.
func (r *reader) remark(e *extract, format string) {
	if e.marks&isPart == 0 {
		r.count("resource", format, e.line)
	}
}

// stands reports whether an extract is of the version that counts.
func (r *reader) stands(e *extract) bool {
	fate := r.fates[e.serial]
	if fate != kept {
		r.remark(e, fateTexts[fate])
	}
	return fate == kept
}

// admit returns the patient of an extract that counts, and settles its date.
func (r *reader) admit(e *extract) (id []byte, ok bool) {
	if !r.stands(e) {
		return nil, false
	}
	if e.verdict != counts {
		r.count("resource", verdictTexts[e.verdict], e.line)
		return nil, false
	}
	if id = e.owner.id; e.owner.link != 0 {
		if id = r.patientOf(e.owner.link); r.targets[e.owner.link].state == ambiguous {
			r.remark(e, "skipped %s whose reference fits more than one patient")
			return nil, false
		} else if id == nil {
			r.remark(e, "skipped %s whose reference fits no patient in the input")
			return nil, false
		}
	}
	if e.marks&isModified != 0 {
		r.remark(e, "counted %s with a modifierExtension, whose meaning is not read")
	}
	if e.marks&holdsRecords != 0 {
		r.remark(e, "did not read the events contained in %s")
	}
	if date, ok := r.reach(e.encounter); ok && e.start == 0 {
		e.start = dates.Date(date)
	}
	return id, true
}

// unread counts the resources of each type that is not read.
type unread struct {
	types     map[string]*int
	firstLine int
}

// maxTypes is more types than FHIR has.
const maxTypes = 200

func (r *reader) leave(name []byte) {
	if len(name) == 0 {
		r.count("JSON value", "skipped %s with no resourceType", r.began)
		return
	}
	if r.types == nil {
		r.types, r.firstLine = map[string]*int{}, r.began
	}
	n := r.types[string(name)]
	if n == nil {
		// What is not the name of a type could be anything, and is not repeated.
		if len(r.types) >= maxTypes || len(name) > 40 || name[0] > 'Z' || bytes.ContainsFunc(name, func(c rune) bool { return c|' ' < 'a' || c|' ' > 'z' }) {
			name = []byte("other")
		}
		if n = r.types[string(name)]; n == nil {
			n = new(int)
			r.types[string(name)] = n
		}
	}
	*n++
}

func (r *reader) reportUnread() {
	var parts []string
	total := 0
	for _, name := range slices.Sorted(maps.Keys(r.types)) {
		parts, total = append(parts, fmt.Sprintf("%d %s", *r.types[name], name)), total+*r.types[name]
	}
	if total > 0 {
		r.in.Account.Say("%s: did not read %s that the model has no use for: %s", r.labelledPlace(r.firstLine), intake.Plural(total, "resource"), strings.Join(parts, ", "))
	}
}
