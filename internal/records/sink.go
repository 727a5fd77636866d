package records

import (
	"context"
	"errors"
	"fmt"

	"github.com/accrual/accrual/internal/codes"
)

// Sink receives patient records. Patients and concepts are numbered from 0 in
// the order of the calls, and each comes before the events that refer to it.
// The reader reuses every argument except strings.
type Sink interface {
	Patient(*Patient)
	Concept(Concept)
	Events([]Event)
}

// Patient is a patient's own facts, as far as they are needed.
type Patient struct {
	ID           []byte
	Birth, Death Date
	// Age is NaN when it is unknown.
	Age float64
	// Fields follows Needs.Fields, with nothing in the place of age. A number
	// has a decimal point, and a sex its standard name.
	Fields []string
}

// Concept is one distinct way in which events are coded.
type Concept struct {
	// System and Code are as written.
	System, Code string
	Parsed       codes.Code
}

// Event is one occurrence of a concept.
type Event struct {
	Patient, Concept int32
	// End is dates.Never for a medication that is still taken.
	Start, End Date
}

// Read sends a folder's patients and their events to sink. After an error, the
// account tells what had been found until then.
func (in *Input) Read(ctx context.Context, needs Needs, sink Sink) (*Account, error) {
	account := &Account{systems: map[codes.System]bool{}}
	if in.IsTable() {
		return account, fmt.Errorf("%s is one table, but patient records are a folder with patients.csv and events.csv", in.path)
	}
	source, err := in.find("patients")
	if err != nil {
		return account, err
	}
	ids, err := readPatients(ctx, source, in.options, needs, sink, account)
	if err != nil || len(needs.Systems) == 0 {
		return account, err
	}
	source, err = in.find("events")
	if errors.Is(err, errNoTable) {
		account.say("%v", err)
		return account, nil
	} else if err != nil {
		return account, err
	}
	return account, readEvents(ctx, source, in.options, needs, ids, sink, account)
}

// checkEvery is how many rows are read between looks at the context.
const checkEvery = 4096
