package xgboost

import (
	"errors"
	"fmt"
	"math"
	"slices"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/plugins/xgboost/internal/modelfile"
)

var links = map[string]pluginv1.Link{
	"binary:logistic":      pluginv1.Link_LINK_LOGIT,
	"reg:logistic":         pluginv1.Link_LINK_LOGIT,
	"binary:hinge":         pluginv1.Link_LINK_STEP,
	"binary:logitraw":      pluginv1.Link_LINK_IDENTITY,
	"reg:linear":           pluginv1.Link_LINK_IDENTITY,
	"reg:squarederror":     pluginv1.Link_LINK_IDENTITY,
	"reg:squaredlogerror":  pluginv1.Link_LINK_IDENTITY,
	"reg:pseudohubererror": pluginv1.Link_LINK_IDENTITY,
	"reg:absoluteerror":    pluginv1.Link_LINK_IDENTITY,
	"reg:quantileerror":    pluginv1.Link_LINK_IDENTITY,
	"reg:expectileerror":   pluginv1.Link_LINK_IDENTITY,
	"rank:pairwise":        pluginv1.Link_LINK_IDENTITY,
	"rank:ndcg":            pluginv1.Link_LINK_IDENTITY,
	"rank:map":             pluginv1.Link_LINK_IDENTITY,
	"count:poisson":        pluginv1.Link_LINK_LOG,
	"reg:gamma":            pluginv1.Link_LINK_LOG,
	"reg:tweedie":          pluginv1.Link_LINK_LOG,
	"survival:cox":         pluginv1.Link_LINK_LOG,
	"survival:aft":         pluginv1.Link_LINK_LOG,
	"multi:softprob":       pluginv1.Link_LINK_SOFTMAX,
	"multi:softmax":        pluginv1.Link_LINK_SOFTMAX,
}

// objective returns the model's link, and each output's base_score as a margin.
func objective(file *modelfile.Model) (pluginv1.Link, []float64, error) {
	name, version := file.Objective, file.Version
	link, ok := links[name]
	if !ok {
		return 0, nil, fmt.Errorf("objective %.60q is not supported", name)
	}
	if file.Outputs > 1 && (name == "reg:expectileerror" || name == "reg:quantileerror" && !version.Before(3)) {
		return 0, nil, fmt.Errorf("objective %s with several outputs is not supported, as XGBoost 3 may adjust them to keep them in order; fit one model for each", name)
	}
	baseLink := link
	switch {
	case version.Before(1):
		baseLink = pluginv1.Link_LINK_IDENTITY
	case name == "binary:logitraw" && slices.Equal(version, modelfile.Version{1, 3}):
		return 0, nil, errors.New("base_score of binary:logitraw changed its meaning in XGBoost 1.3.1, and a binary file does not tell 1.3.0 from it; save the model as JSON")
	case name == "binary:logitraw" && version.Before(1, 3, 1):
		baseLink = pluginv1.Link_LINK_LOGIT
	}
	base := make([]float64, file.Outputs)
	for k, score := range file.BaseScore {
		// In float32, as XGBoost does it: that shows when score is near 1.
		margin := score
		switch baseLink {
		case pluginv1.Link_LINK_LOGIT:
			if !version.Before(3, 2) && score >= 0 && score <= 1 {
				score = max(1e-6, min(score, 1-1e-6))
			}
			margin = -float32(math.Log(float64(float32(1/score) - 1)))
		case pluginv1.Link_LINK_LOG:
			margin = float32(math.Log(float64(score)))
		}
		if base[k] = float64(margin); math.IsNaN(base[k]) || math.IsInf(base[k], 0) {
			return 0, nil, fmt.Errorf("base_score %v is out of range for objective %s", score, name)
		}
	}
	if file.Booster == "gblinear" && slices.Min(base) != slices.Max(base) {
		// gblinear was fitted with the first base_score for every output, and predicts so.
		if !version.Before(3, 5) {
			return 0, nil, fmt.Errorf("gblinear with a base_score for each output is not supported from XGBoost %v; fit it with one base_score", version)
		}
		base = slices.Repeat(base[:1], len(base))
	}
	return link, base, nil
}

// applyLink turns rows of width margins into outputs.
func applyLink(link pluginv1.Link, width int, margins, outputs []float64) {
	switch link {
	case pluginv1.Link_LINK_LOGIT:
		for i, m := range margins {
			outputs[i] = numeric.Expit(m)
		}
	case pluginv1.Link_LINK_LOG:
		for i, m := range margins {
			outputs[i] = math.Exp(m)
		}
	case pluginv1.Link_LINK_STEP:
		for i, m := range margins {
			outputs[i] = 0
			if m > 0 {
				outputs[i] = 1
			}
		}
	case pluginv1.Link_LINK_SOFTMAX:
		for i := 0; i < len(margins); i += width {
			softmax(margins[i:i+width], outputs[i:i+width])
		}
	default:
		copy(outputs, margins)
	}
}

func softmax(margins, outputs []float64) {
	largest, sum := slices.Max(margins), 0.0
	for k, m := range margins {
		outputs[k] = math.Exp(m - largest)
		sum += outputs[k]
	}
	for k := range outputs {
		outputs[k] /= sum
	}
}
