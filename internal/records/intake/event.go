package intake

import (
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
)

// eventBatch is how many events are matched to patients together: enough for
// cache misses to overlap, and few enough to stay in the cache.
const (
	eventBatch = 256
	batchIDs   = 1 << 20
)

// waiting is the events that wait for their patients, whose long ids lie end to
// end in ids.
type waiting struct {
	events []Event
	owners []owner
	hashes []uint32
	ids    []byte

	noID, orphans, undated *Tally
	byStatus               [codes.NoCode + 1]*Tally
}

type owner struct {
	line, idEnd int
	tag         tag
}

func (in *Intake) startEvents() {
	a := in.Account
	in.noID = a.Tally("event", "skipped %s with no patient")
	in.orphans = a.Tally("event", orphanText)
	in.byStatus[codes.NoSystem] = a.Tally("event", "did not count %s with no system, which is never guessed from a code")
	in.byStatus[codes.NoCode] = a.Tally("event", "did not count %s with no code")
	in.byStatus[codes.Malformed] = a.Tally("event", "did not count %s whose code does not fit its system")
	in.byStatus[codes.RuledOut] = a.Tally("event", "did not count %s marked as excluded or suspected")
	in.undated = a.Tally("event", undatedText)
}

// Event adds an event of the patient with this id, and sets its Patient.
func (in *Intake) Event(patientID []byte, e Event, line int) error {
	if state := &in.states[e.Concept]; state.Skip {
		if !state.listed {
			in.list(e.Concept)
		}
		return nil
	}
	if len(patientID) == 0 {
		in.Count(in.noID, line)
		return nil
	}
	if len(patientID) > shortKey {
		in.ids = append(in.ids, patientID...)
	}
	o := owner{line, len(in.ids), tagOf(patientID)}
	in.events, in.owners, in.hashes = append(in.events, e), append(in.owners, o), append(in.hashes, o.tag.hash())
	if len(in.events) == eventBatch || len(in.ids) > batchIDs {
		return in.Flush()
	}
	return nil
}

// Flush passes on the events that are waiting. It must follow the last one.
func (in *Intake) Flush() error {
	if len(in.events) == 0 {
		return in.ctx.Err()
	}
	in.patients.warm(in.hashes)
	kept, from := in.events[:0], 0
	for i, e := range in.events {
		o := &in.owners[i]
		e.Patient = in.patients.find(in.ids[from:o.idEnd], o.tag)
		if from = o.idEnd; e.Patient < 0 {
			in.Count(in.orphans, o.line)
			continue
		}
		state := &in.states[e.Concept]
		if !state.listed {
			in.list(e.Concept)
		}
		if state.status != codes.Valid {
			in.Count(in.byStatus[state.status], o.line)
		}
		if e.Start == 0 && (e.End == 0 || e.End == dates.Never) {
			in.Count(in.undated, o.line)
		}
		kept = append(kept, e)
	}
	in.Account.Events += len(kept)
	in.events, in.owners, in.hashes, in.ids = in.events[:0], in.owners[:0], in.hashes[:0], in.ids[:0]
	if err := in.sink.Events(kept); err != nil {
		return err
	}
	return in.ctx.Err()
}
