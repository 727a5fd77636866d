package features_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

func TestAWideRowHasEachCountInItsColumn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for width := 1; width < 40; width++ {
		yaml := "cohort: [{codes: {icd10: A00-A99}, at_least: 0}]\nfeatures:\n"
		for j := range width {
			yaml += fmt.Sprintf("  - {name: c%d, codes: {icd10: A%02d}, value: %s}\n", j, j, []string{"count", "present", "distinct_codes"}[j%3])
		}
		var patients []*accrualv1.Patient
		var expected []float64
		for j := range width {
			row, codes := make([]float64, width), 1+random.IntN(2)
			// At 256 a counter's own byte is 0 again.
			times := []int{2, 256, 258}[random.IntN(3)]
			var events []string
			for k := range times {
				events = append(events, fmt.Sprintf("icd10|A%02d.%d", j, k%codes))
			}
			row[j] = float64([]int{times, 1, codes}[j%3])
			patients, expected = append(patients, patient(events...)), append(expected, row...)
		}
		if got := newJob(t, yaml).Patients(patients); !slices.Equal(got.Values, expected) {
			t.Fatalf("with %d columns, got\n%s\nwant %v", width, strings.Join(describe(got), "\n"), expected)
		}
	}
}
