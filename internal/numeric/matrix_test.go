package numeric_test

import (
	"math"
	"slices"
	"testing"

	"github.com/accrual/accrual/internal/numeric"
)

func TestAnyOutOfRangeFindsInfinityAtEveryPlace(t *testing.T) {
	// The finite ones lie one bit either side of infinity's pattern.
	ordinary := []float32{0, -1, math.MaxFloat32, -math.MaxFloat32, float32(math.NaN()), math.Float32frombits(0x7f800001), math.Float32frombits(0xff800001)}
	for n := range 40 {
		values := make([]float32, n)
		for i := range values {
			values[i] = ordinary[(i+n)%len(ordinary)]
		}
		if (numeric.Matrix{Float32: values}).AnyOutOfRange() {
			t.Errorf("found infinity in %v", values)
		}
		for i := range values {
			spoilt := slices.Clone(values)
			spoilt[i] = float32(math.Inf(1 - 2*(i/2%2)))
			if !(numeric.Matrix{Float32: spoilt}).AnyOutOfRange() {
				t.Errorf("missed infinity in %v", spoilt)
			}
		}
	}
}

func TestNarrowTakesOnlyWhatAFloat32Holds(t *testing.T) {
	got, exact := numeric.Narrow(nil, []float64{0.5, -(1 << 24), math.Inf(1), math.NaN()})
	if !exact || !slices.Equal(got[:3], []float32{0.5, -(1 << 24), float32(math.Inf(1))}) || !math.IsNaN(float64(got[3])) {
		t.Errorf("got %v, %v", got, exact)
	}
	for _, v := range []float64{0.1, 1<<24 + 1, 1e39, 1e-50} {
		if _, exact := numeric.Narrow(nil, []float64{1, v}); exact {
			t.Errorf("narrowed %v", v)
		}
	}
}
