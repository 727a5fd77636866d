package xgboost

import (
	"fmt"
	"strings"

	"github.com/accrual/accrual/plugins/sdk"
)

const declare = "write a model.yaml whose stage has `zero_is_missing: true` if it was (scipy.sparse, dgCMatrix, LIBSVM or missing=0), or `zero_is_missing: false` if not"

// doubt is a column whose zeros may have been missing values in training.
type doubt struct {
	column int
	name   string
}

type doubts []doubt

// check refuses a batch with a zero in one of the columns.
func (ds doubts) check(in sdk.Batch, features int) error {
	for r := 0; len(ds) > 0 && r < in.Rows; r++ {
		row := in.Float32[r*features:][:features]
		for _, d := range ds {
			if row[d.column] == 0 {
				return &sdk.FieldError{Field: "zero_is_missing", Err: fmt.Errorf(
					"a zero in %.60q cannot be scored: the model may have been trained on a sparse matrix, where a zero is a missing value, and the file does not say; %s", d.name, declare)}
			}
		}
	}
	return nil
}

// String names the first few.
func (ds doubts) String() string {
	const listed = 5
	var names []string
	for _, d := range ds[:min(listed, len(ds))] {
		names = append(names, fmt.Sprintf("%.60q", d.name))
	}
	text := strings.Join(names, ", ")
	if len(ds) > listed {
		text += fmt.Sprintf(" and %d more", len(ds)-listed)
	}
	return text
}
