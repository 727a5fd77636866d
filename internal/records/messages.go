package records

import (
	"context"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/records/group"
)

// A batch ends at either bound, so that it fits a gRPC message.
const (
	batchSubjects = 1000
	batchBytes    = 2 << 20
)

// Patients reads the whole input, and then emits its patients as messages in the
// order in which it lists them, so the account is complete at the first call.
// Each batch is the receiver's to keep.
func (in *Input) Patients(ctx context.Context, needs Needs, emit func(batch []*accrualv1.Patient, account *Account) error) (*Account, error) {
	g := group.New(needs)
	defer g.Close()
	account, err := in.Read(ctx, needs, g)
	if err != nil {
		return account, err
	}
	var batch []*accrualv1.Patient
	total := 0
	flush := func() error {
		full := batch
		if batch, total = nil, 0; ctx.Err() != nil || full == nil {
			return ctx.Err()
		}
		return emit(full, account)
	}
	err = g.Drain(func(p *accrualv1.Patient, size int) (err error) {
		if len(batch) == batchSubjects || total+size > batchBytes {
			err = flush()
		}
		batch, total = append(batch, p), total+size
		return err
	})
	if err == nil {
		err = flush()
	}
	return account, err
}
