package pipeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/recipe"
)

// Final returns the stages of r that give the score, and the one weighted sum that
// a blend and a calibration make of them. With neither, the weights are nil.
func Final(r *recipe.Recipe, blend *recipe.Blend, calibration *recipe.Calibration) (stages []int, weights []float64, intercept float64) {
	if blend == nil {
		if stages = []int{len(r.Stages) - 1}; calibration == nil {
			return stages, nil, 0
		}
		return stages, []float64{calibration.Slope}, calibration.Intercept
	}
	line := cmp.Or(calibration, &recipe.Calibration{Slope: 1})
	for i, name := range blend.Stages {
		stages = append(stages, slices.IndexFunc(r.Stages, func(s recipe.Stage) bool { return s.Name == name }))
		weights = append(weights, line.Slope*blend.Weights[i])
	}
	return stages, weights, line.Slope*blend.Intercept + line.Intercept
}

// Sum adds up the weighted margins of some of the stages: log-odds, or the logs of counts.
func Sum(task recipe.Task, stages []Scores, some []int, weights []float64, intercept float64) Scores {
	rows := len(stages[some[0]].Margins)
	out := Scores{Outputs: make([]float64, rows), Margins: make([]float64, rows)}
	for row := range rows {
		margin := intercept
		for i, s := range some {
			margin += weights[i] * stages[s].Margins[row]
		}
		if out.Margins[row] = margin; task == recipe.Counts {
			out.Outputs[row] = math.Exp(margin)
		} else {
			out.Outputs[row] = numeric.Expit(margin)
		}
	}
	return out
}
