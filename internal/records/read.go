package records

import (
	"context"
	"errors"
	"fmt"

	"github.com/accrual/accrual/internal/records/intake"
)

// Read sends a folder's patients and their events to sink. After an error, the
// account tells what had been found until then.
func (in *Input) Read(ctx context.Context, needs Needs, sink intake.Sink) (*Account, error) {
	take := intake.New(ctx, "plain tables", needs, sink)
	if in.IsTable() {
		return nil, fmt.Errorf("%s is one table, but patient records are a folder with patients.csv and events.csv", in.path)
	}
	source, err := in.find("patients")
	if err == nil {
		err = readPatients(source, in.options, take)
	}
	if err != nil || !take.WantsEvents() {
		return take.Account, err
	}
	source, err = in.find("events")
	if errors.Is(err, errNoTable) {
		take.Account.Say("%v", err)
		return take.Account, nil
	} else if err != nil {
		return take.Account, err
	}
	return take.Account, readEvents(source, in.options, take)
}
