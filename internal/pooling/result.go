// Package pooling combines what several hospitals found: their evaluations, which hold
// aggregates only, and their linear models.
package pooling

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/evaluate"
	"github.com/accrual/accrual/internal/pipeline"
)

const (
	resultFormat  = "accrual-result"
	resultVersion = 1
	// least is the fewest patients that a count in a result rests on.
	least = evaluate.FewestPatients

	// MaxSiteBytes bounds a hospital's name.
	MaxSiteBytes = 100
	// MaxResultBytes bounds a result's file.
	MaxResultBytes = 1 << 20
)

// Table counts the subjects and the patients in each set of cells.
type Table struct {
	subjects, patients [evaluate.Everyone + 1]int
	decided            bool
}

// Tabulate counts a run, which numbers its patients.
func Tabulate(run evaluate.Run) Table {
	t, seen := Table{decided: run.Flagged != nil}, map[uint32]evaluate.Cells{}
	var subjects, patients [evaluate.Everyone + 1]int
	for i, label := range run.Labels {
		cell := evaluate.CellOf(label, t.decided && run.Flagged[i])
		subjects[cell]++
		seen[run.Patients[i]] |= cell
	}
	for _, in := range seen {
		patients[in]++
	}
	for set := range evaluate.Everyone + 1 {
		for in := range evaluate.Everyone + 1 {
			if set&in != 0 {
				t.subjects[set], t.patients[set] = t.subjects[set]+subjects[in], t.patients[set]+patients[in]
			}
		}
	}
	return t
}

// large reports whether each set has enough patients to be counted.
func (t *Table) large(sets ...evaluate.Cells) bool {
	for _, set := range sets {
		if t.patients[set] < least {
			return false
		}
	}
	return true
}

// Disclose fills in the figures that may leave the hospital. The margins of the table
// leave it one degree of freedom, so one cell gives all four, and all go or none.
func (t *Table) Disclose(r *accrualv1.HospitalResult, auc *accrualv1.Measure) error {
	if !t.large(evaluate.Positives, evaluate.Negatives) {
		return fmt.Errorf("a result to send back needs %d patients of each class, or every figure would be suppressed: review more charts", least)
	}
	count := func(set evaluate.Cells) *uint32 { return new(uint32(t.subjects[set])) }
	r.Format, r.Version, r.Subjects, r.Positives = resultFormat, resultVersion, count(evaluate.Everyone), count(evaluate.Positives)
	if t.decided && t.large(evaluate.Flagged, evaluate.Everyone&^evaluate.Flagged) {
		r.Flagged = count(evaluate.Flagged)
	}
	if t.decided && t.large(evaluate.TrueNegative, evaluate.FalsePositive, evaluate.FalseNegative, evaluate.TruePositive) {
		r.Missed = count(evaluate.FalseNegative)
	}
	// Any number from 0 to 10 must fit the margins, and leave the other cells large.
	r.FewMissed = t.decided && t.subjects[evaluate.FalseNegative] < least && fewMayBeMissed(r)
	// Scores that are only the decision have an AUC of the mean of sensitivity and specificity.
	share := func(part, whole evaluate.Cells) float64 {
		return float64(t.subjects[part]) / float64(t.subjects[whole])
	}
	value, low, high := evaluate.Figures(auc)
	if t.decided && r.Missed == nil && math.Abs(share(evaluate.TruePositive, evaluate.Positives)+share(evaluate.TrueNegative, evaluate.Negatives)-2*value) < 2e-3 || math.IsNaN(value+low+high) {
		return nil
	}
	r.Auc, r.AucLow, r.AucHigh = new(math.Round(1e3*value)/1e3), new(math.Floor(1e3*low)/1e3), new(math.Ceil(1e3*high)/1e3)
	return nil
}

func fewMayBeMissed(r *accrualv1.HospitalResult) bool {
	n, positives, left := int64(r.GetSubjects()), int64(r.GetPositives()), int64(r.GetFlagged())
	return positives >= 2*least-1 && left >= positives+least && n-left >= 2*least-1
}

// Marshal returns a result's file.
func Marshal(r *accrualv1.HospitalResult) ([]byte, error) {
	text, err := pipeline.Format(r, jsontext.Multiline(true))
	return append(text, '\n'), err
}

// Parse reads a result's file, and checks that its figures can all be true.
func Parse(text []byte) (*accrualv1.HospitalResult, error) {
	r := &accrualv1.HospitalResult{}
	if len(text) > MaxResultBytes {
		return nil, fmt.Errorf("it is over %d MiB, and so is not what evaluate --result writes", MaxResultBytes>>20)
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	switch err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(text, r); {
	case err != nil:
		return nil, fmt.Errorf("it is not what evaluate --result writes: %.200w", err)
	case r.GetFormat() != resultFormat:
		return nil, fmt.Errorf(`it lacks "format": %q, and so is not what evaluate --result writes`, resultFormat)
	case r.GetVersion() != resultVersion:
		return nil, fmt.Errorf("it has format version %d, and this release reads version %d", r.GetVersion(), resultVersion)
	}
	if err := cmp.Or(protojson.Unmarshal(text, r), validate(r)); err != nil {
		return nil, fmt.Errorf("the result is damaged: %.200w", err)
	}
	return r, nil
}

func validate(r *accrualv1.HospitalResult) error {
	n, positives, left, missed := int64(r.GetSubjects()), int64(r.GetPositives()), int64(r.GetFlagged()), int64(r.GetMissed())
	switch {
	case r.GetSite() == "" || len(r.GetSite()) > MaxSiteBytes || !strings.HasPrefix(r.GetModel().GetDigest(), bundle.DigestPrefix):
		return errors.New("it needs a site's name and a model's digest")
	case min(positives, n-positives) < least || r.Flagged != nil && min(left, n-left) < least:
		return errors.New("its subjects, positives and flagged do not fit together")
	case r.Missed != nil && (r.GetFewMissed() || min(missed, positives-missed, left-positives+missed, n-left-missed) < least), r.GetFewMissed() && !fewMayBeMissed(r):
		return errors.New("the number missed does not fit its other counts")
	case !(r.GetSubjectsPerPatient() >= 1 && r.GetSubjectsPerPatient() <= float64(n)):
		return errors.New("subjects_per_patient must be from 1 to its subjects")
	case r.Auc != nil && !(r.AucLow != nil && 0 <= r.GetAucLow() && r.GetAucLow() <= r.GetAucHigh() && r.GetAucHigh() <= 1 && 0 <= r.GetAuc() && r.GetAuc() <= 1):
		return errors.New("its AUC needs an interval, within 0 to 1")
	}
	return nil
}
