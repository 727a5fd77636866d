package xgboost

import (
	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
)

// linear is the booster of gblinear, and its own tuned engine. A missing value
// adds nothing, just as a zero does.
type linear struct {
	features int
	base     []float64
	// weights is features by outputs, and then each output's bias.
	weights []float32
}

func (l *linear) tuned() (engine, error) { return l, nil }

func (l *linear) Kernel() string { return engineGo }

func (l *linear) intercept(k int) float64 {
	return l.base[k] + float64(l.weights[l.features*len(l.base)+k])
}

// term is what value v of feature j adds to output k.
func (l *linear) term(v float32, j, k int) float64 {
	if isNaN(v) {
		return 0
	}
	return float64(v) * float64(l.weights[j*len(l.base)+k])
}

func (l *linear) Margins(x []float32, out []float64) {
	for i := range out {
		r, k := i/len(l.base), i%len(l.base)
		sum := l.intercept(k)
		for j, v := range x[r*l.features : (r+1)*l.features] {
			sum += l.term(v, j, k)
		}
		out[i] = sum
	}
}

// explain gives XGBoost's contributions: Shapley values against a row of zeros.
func (l *linear) explain(x []float32, out []float64) error {
	width := l.features + 1
	for i := range len(out) / width {
		r, k := i/len(l.base), i%len(l.base)
		for j, v := range x[r*l.features : (r+1)*l.features] {
			out[i*width+j] = l.term(v, j, k)
		}
		out[i*width+l.features] = l.intercept(k)
	}
	return nil
}

func (l *linear) inspect() *pluginv1.Inspection {
	in := &pluginv1.Inspection{ColumnsUsed: make([]bool, l.features)}
	for k := range l.base {
		for j := range l.features {
			w := l.term(1, j, k)
			in.ColumnsUsed[j] = in.ColumnsUsed[j] || w != 0
			in.Coefficients = append(in.Coefficients, w)
		}
		in.Coefficients = append(in.Coefficients, l.intercept(k))
	}
	return in
}
