package xgboost

import (
	"errors"
	"flag"
	"path/filepath"
	"slices"
	"testing"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/plugins/sdk"
)

var survey = flag.String("survey", "testdata/*.zip", "archives from make_fixtures.py, for TestSparseTrainingIsTold")

func TestSparseTrainingIsTold(t *testing.T) {
	for _, kinds := range []bool{true, false} {
		total, wrong := map[bool]int{}, map[bool]int{}
		for _, path := range must(filepath.Glob(*survey)) {
			for _, f := range readArchive(path) {
				if f.Sparse == nil || *f.Sparse && f.Harm == 0 {
					continue
				}
				source := sdk.Source{Data: f.data}
				if kinds {
					source.Inputs = f.inputs()
				}
				_, err := New().Load(t.Context(), source)
				field, refused := errors.AsType[*sdk.FieldError](err)
				if total[*f.Sparse]++; refused != *f.Sparse || refused && field.Field != "zero_is_missing" {
					wrong[*f.Sparse]++
					t.Errorf("%s %s, kinds known %v: error %v", path, f.name, kinds, err)
				}
			}
		}
		t.Logf("kinds known %v: missed %d of %d sparse models, refused %d of %d dense ones", kinds, wrong[true], total[true], wrong[false], total[false])
		if total[true] == 0 || total[false] == 0 {
			t.Error("the archives lack sparse or dense models")
		}
	}
}

func TestSparseRefusalNamesFeatures(t *testing.T) {
	f := find("3.4.2/counts_hist_0_sparse.ubj")
	_ = wantRefusal(t, sdk.Source{Data: f.data}, `"f0"`)
	_ = wantRefusal(t, sdk.Source{Data: f.data, Inputs: f.inputs()}, `"column_a"`)
	_ = wantRefusal(t, sdk.Source{Data: f.data}, "model.yaml whose stage has `zero_is_missing: true`")
}

func TestDeclarationIsObeyed(t *testing.T) {
	f := find("3.4.2/counts_hist_0_sparse.ubj")
	m := load(t, sdk.Source{Data: f.data, ZeroIsMissing: new(false)})
	_, asDense := score(t, m, f.batch(m))
	_, asSparse := score(t, load(t, sdk.Source{Data: f.data, ZeroIsMissing: new(true)}), f.batch(m))
	if slices.Equal(asDense, asSparse) {
		t.Error("zero_is_missing changed no margin")
	}
}

func TestKindsBindByName(t *testing.T) {
	// Missing values alone go right of 80.00001: a count of up to 40, or an age.
	data := edit(t, stump, "[5E-1,", "[8.000001E1,", `"feature_names":[]`, `"feature_names":["visits","age"]`)
	count, number := pluginv1.Kind_KIND_COUNT, pluginv1.Kind_KIND_NUMBER
	data = edit(t, string(data), "[0],", "[0,0],", `"num_trees":"1"`, `"num_trees":"2"`, `"trees":[`, `"trees":[`+stumpOn("3E1")+`,`)
	load(t, sdk.Source{Data: data, Inputs: []*pluginv1.Input{{Name: "age", Kind: count}, {Name: "visits", Kind: number}}})
	_ = wantRefusal(t, sdk.Source{Data: data, Inputs: []*pluginv1.Input{{Name: "age", Kind: number}, {Name: "visits", Kind: count}}}, `"visits"`)
}
