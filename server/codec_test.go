package server

import (
	"testing"

	"google.golang.org/protobuf/proto"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

// The count must never be below what decoding then allocates.
func FuzzCountParts(f *testing.F) {
	seed, err := proto.Marshal(&accrualv1.ScoreBatchRequest{Patients: []*accrualv1.Patient{{Events: []*accrualv1.Event{{}, {Code: "M05"}}}, {}}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, wire []byte) {
		req := &accrualv1.ScoreBatchRequest{}
		counted := countParts(req.ProtoReflect().Descriptor(), wire)
		_ = req.UnmarshalVTUnsafe(wire) // A fault leaves what came before it.
		decoded := len(req.GetPatients()) + len(req.GetRows())
		for _, p := range req.GetPatients() {
			decoded += len(p.GetEvents())
		}
		if counted < decoded {
			t.Errorf("counted %d parts, and %d were decoded", counted, decoded)
		}
	})
}
