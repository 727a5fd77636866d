package xgboost

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/plugins/xgboost/internal/modelfile"
)

// What a stage's engine may be.
const (
	engineAuto   = "auto"
	engineGo     = "go"
	engineLeaves = "leaves"
)

// stage is how a model is to be scored.
type stage struct {
	engine        string
	zeroIsMissing bool
	// missing is a value other than 0 that stands for a missing one, or NaN.
	missing float32
	// rate keeps base_score under an exposure.
	rate bool
}

func readStage(source sdk.Source, file *modelfile.Model, link pluginv1.Link) (stage, error) {
	s := stage{engine: cmp.Or(source.Engine, engineAuto), missing: file.Missing}
	if s.engine != engineAuto && s.engine != engineGo && s.engine != engineLeaves {
		return s, &sdk.FieldError{Field: "engine", Err: fmt.Errorf("%q is not auto, go or leaves", s.engine)}
	}
	if err := s.readParams(source.Params, link); err != nil {
		return s, err
	}
	if file.Missing == 0 {
		s.zeroIsMissing, s.missing = true, nan
	}
	if source.ZeroIsMissing != nil {
		s.zeroIsMissing = *source.ZeroIsMissing
	} else if !s.zeroIsMissing {
		return s, checkDense(file, source.Inputs)
	}
	return s, nil
}

func (s *stage) readParams(text []byte, link pluginv1.Link) error {
	if len(text) == 0 {
		return nil
	}
	var params map[string]any
	if err := json.Unmarshal(text, &params); err != nil {
		return &sdk.FieldError{Field: "params", Err: err}
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		var err error
		switch value := params[name]; {
		case name != "exposure":
			err = errors.New("a fitted XGBoost model takes no such parameter; its only one is exposure")
		case value != "offset" && value != "rate":
			err = errors.New("it must be offset (fitted with base_margin = log exposure) or rate (fitted on rates)")
		case link != pluginv1.Link_LINK_LOG:
			err = errors.New("only an objective with a log link, such as count:poisson, takes an exposure")
		default:
			s.rate = value == "rate"
			continue
		}
		return &sdk.FieldError{Field: "params." + name, Err: err}
	}
	return nil
}
