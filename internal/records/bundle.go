package records

import (
	"context"
	"fmt"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/records/fhir"
	"github.com/accrual/accrual/internal/records/group"
	"github.com/accrual/accrual/internal/records/intake"
)

// FromBundle returns the one patient of a FHIR Bundle in JSON.
func FromBundle(ctx context.Context, bundle []byte, needs Needs) (patient *accrualv1.Patient, account *Account, err error) {
	const name = "fhir_bundle"
	g := group.New(needs)
	defer g.Close()
	in := intake.New(ctx, "FHIR", needs, g)
	if err := fhir.ReadBundle(name, bundle, in); err != nil {
		return nil, nil, err
	}
	if in.Account.Patients != 1 {
		return nil, nil, fmt.Errorf("%s holds %s with an id: send one Bundle for each patient, with the Patient in it", name, intake.Plural(in.Account.Patients, "patient"))
	}
	err = g.Drain(func(p *accrualv1.Patient, _ int) error {
		patient = p
		return nil
	})
	return patient, in.Account, err
}
