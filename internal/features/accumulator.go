package features

import (
	"encoding/binary"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/huge"
	"github.com/accrual/accrual/internal/records/intake"
)

// counter is the position in a subject's row of a byte that counts records.
type counter uint8

// A subject's row: two dataSets, a byte that tells whether any of its counters
// has carried, the counters behind the warnings, and the plan's counters.
const (
	coveredAt = 0
	foreignAt = 4
	carriedAt = 8

	none counter = 0
)

// Of an event's problems, the one listed last here is reported.
const (
	noCode counter = carriedAt + 1 + iota
	noSystem
	unknownSystem
	malformed
	uncovered
	otherUnit
	usable
	future
	undated
	partial
	firstCounter
)

// accumulator sums up subjects' records in any order. A count takes one byte,
// so that a subject's row fits a cache line or two; the rare count above 255
// carries into a map.
type accumulator struct {
	job *Job
	roster
	// subjects is -1 until the roster is sealed.
	subjects int

	rows   []byte
	stride int
	// carries counts in 256s, by position in rows.
	carries map[int]int
	results []result
	// distinct holds each code that a counter of distinct codes has counted.
	distinct map[distinctCode]struct{}
	// trail is nil unless the job keeps evidence.
	trail *trail
	// limited is set for messages, and pairs is what they have spent.
	limited bool
	pairs   int
}

// result is a laboratory value. when is 0 until there is one.
type result struct {
	value float64
	when  int64
}

type distinctCode struct {
	at       int
	identity uint64
}

// record is an event, a note or a place in a note, as far as a tally needs it.
type record struct {
	// The record counts in a window that ends on or after first and starts by
	// last, and might belong in one that ends before firstLatest or starts by
	// lastLatest. An undated one has them all at 0, where only a window over all
	// time starts.
	first, firstLatest, last, lastLatest dates.Date
	// event and identities are an event's.
	event      *intake.Event
	identities []uint64
	// passed is a mention that is evidence but does not count.
	passed bool
}

func (j *Job) newAccumulator() accumulator {
	return accumulator{job: j, subjects: -1, stride: int(firstCounter) + len(j.plan.counters)}
}

// seal must come after the last patient and visit, and before anything else.
func (a *accumulator) seal() {
	if a.subjects < 0 {
		a.subjects = a.roster.seal(a.job)
		a.rows, a.results = huge.Make[byte](a.subjects*a.stride), make([]result, a.subjects*len(a.job.plan.results))
	}
}

// addEvent counts one event for each of its patient's subjects.
func (a *accumulator) addEvent(c *concept, e *intake.Event) {
	a.job.seen |= c.covered
	a.job.foreign |= c.foreign
	if e.HasValue {
		a.job.noteUnit(c)
	}
	end := e.End
	if !c.lasts {
		end = 0
	}
	for subject, to := a.subjectsOf(e.Patient); subject < to; subject++ {
		f, start := a.frameAt(subject), e.Start
		if start == 0 && end != dates.Never {
			start = end
		}
		if !a.admit(subject, f, start, c) || len(c.features) == 0 {
			continue
		}
		r := on(start)
		if r.event, r.identities = e, c.identities; start != 0 && end != 0 {
			r.last = max(r.first, end.Last())
			r.lastLatest = r.last
		}
		a.add(subject, f, c.features, &r)
	}
}

func on(day dates.Date) record {
	return record{first: day.First(), firstLatest: day.Last(), last: day.First(), lastLatest: day.Last()}
}

// admit reports whether a subject can use a record, and counts it if not.
func (a *accumulator) admit(subject int32, f *frame, day dates.Date, c *concept) bool {
	at := int(subject) * a.stride
	if !f.sees(day) {
		if c.covered != 0 {
			a.count(at, int(future))
		}
		return false
	}
	if c.problem != none {
		a.count(at, int(c.problem))
		include(a.rows[at+foreignAt:], c.foreign)
	}
	if c.covered == 0 {
		return false
	}
	a.count(at, int(usable))
	include(a.rows[at+coveredAt:], c.covered)
	return true
}

// add puts a record into each tally of some features whose window holds it.
func (a *accumulator) add(subject int32, f *frame, features []int32, r *record) {
	at, missed, doubtful := int(subject)*a.stride, false, false
	for i, feature := range features {
		for _, t := range a.job.plan.tallies[feature] {
			s := f.spans[t.window]
			if r.first > s.to {
				continue
			}
			if s.from > r.last {
				missed, doubtful = true, doubtful || s.from <= r.lastLatest
				continue
			}
			doubtful = doubtful || r.firstLatest > s.to
			if a.trail != nil {
				a.trail.add(subject, t.owner, r)
			}
			switch {
			case r.passed:
			case t.op == countAll || t.op == countDistinct && a.isNew(at+int(t.slot), r.identities[i]):
				a.count(at, int(firstCounter)+int(t.slot))
			case t.op != countDistinct && r.event.HasValue:
				a.results[int(subject)*len(a.job.plan.results)+int(t.slot)].keep(t.op, r)
			}
		}
	}
	switch {
	case r.passed:
	case r.first == 0 && missed:
		a.count(at, int(undated))
	case doubtful:
		a.count(at, int(partial))
	}
}

func (a *accumulator) isNew(at int, identity uint64) bool {
	if a.distinct == nil {
		a.distinct = map[distinctCode]struct{}{}
	}
	before := len(a.distinct)
	a.distinct[distinctCode{at, identity}] = struct{}{}
	return len(a.distinct) > before
}

// keep takes the higher of two last results of the same second, so that their
// order does not matter.
func (held *result) keep(op op, r *record) {
	v := result{r.event.Value, 1}
	if op == keepLast {
		v.when += int64(r.first)<<20 | int64(r.event.Second)
	}
	if v.when > held.when || v.when == held.when && (v.value < held.value) == (op == keepLowest) {
		*held = v
	}
}

func setAt(b []byte) dataSet { return dataSet(binary.LittleEndian.Uint32(b)) }

func include(b []byte, set dataSet) { binary.LittleEndian.PutUint32(b, uint32(setAt(b)|set)) }

// count adds one to a counter of the row that begins at at.
func (a *accumulator) count(at, counter int) {
	if a.rows[at+counter]++; a.rows[at+counter] == 0 {
		a.carry(at, counter)
	}
}

//go:noinline
func (a *accumulator) carry(at, counter int) {
	if a.carries == nil {
		a.carries = map[int]int{}
	}
	a.carries[at+counter]++
	a.rows[at+carriedAt] = 1
}

func (a *accumulator) total(subject, counter int) int {
	at := subject * a.stride
	n := int(a.rows[at+counter])
	if a.rows[at+carriedAt] != 0 {
		n += a.carries[at+counter] << 8
	}
	return n
}
