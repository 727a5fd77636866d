package xgboost

import (
	"errors"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/plugins/internal/trees"
	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/plugins/xgboost/internal/modelfile"
)

// checkDense refuses a model whose default directions differ from split to split.
func checkDense(file *modelfile.Model, _ []*pluginv1.Input) error {
	seen := map[bool]bool{}
	for _, t := range file.Trees {
		for _, n := range t.Nodes {
			if n.Feature != trees.Leaf && !n.Categorical {
				seen[n.MissingLeft] = true
			}
		}
	}
	if len(seen) > 1 {
		return &sdk.FieldError{Field: "zero_is_missing", Err: errors.New("the model was trained with missing values, which may have been zeros; write a model.yaml with `zero_is_missing: true` or `false`")}
	}
	return nil
}
