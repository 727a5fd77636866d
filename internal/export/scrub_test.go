package export

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/plugins/lightgbm"
	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/plugins/xgboost"
)

var must = insist.NoError

// The fixtures were written by XGBoost and LightGBM themselves.
func TestScrubbedFilesLoadAsTheyDid(t *testing.T) {
	plants := map[string][2]string{
		".json": {`"attributes":{}`, `"attributes":{"note":"MRN7001 \"}"}`},
		".ubj":  {"attributes{}", "attributes{" + string(ubjsonText(append(ubjsonText(nil, "note"), 'S'), "MRN7001}")) + "}"},
		".txt":  {"[data: ]", "[data: /MRN7001.csv]"},
	}
	planted, idle := map[string]int{}, 0
	for name, plugin := range map[string]sdk.Plugin{"xgboost": xgboost.New(), "lightgbm": lightgbm.New()} {
		archives, err := filepath.Glob("../../plugins/" + name + "/testdata/*[347].*.zip")
		must(t, err)
		for _, archive := range archives {
			r, err := zip.OpenReader(archive)
			must(t, err)
			t.Cleanup(func() { r.Close() })
			for _, f := range r.File {
				ext := path.Ext(f.Name)
				file, err := fs.ReadFile(r, f.Name)
				must(t, err)
				plant, ok := plants[ext]
				before, err := plugin.Load(t.Context(), sdk.Source{Data: file})
				if !ok || err != nil {
					continue
				}
				if hasIdleTrees(file, before.Info().GetDetails()) {
					idle++
				}
				if file = bytes.Replace(file, []byte(plant[0]), []byte(plant[1]), 1); bytes.Contains(file, []byte("MRN")) {
					planted[ext]++
				}
				scrubbed, known := scrub(name, file)
				after, err := plugin.Load(t.Context(), sdk.Source{Data: scrubbed})
				if err != nil || !known || bytes.Contains(scrubbed, []byte("MRN")) || !proto.Equal(after.Info(), before.Info()) {
					t.Errorf("%s of %s: known %v, error %v", f.Name, archive, known, err)
				}
			}
		}
	}
	if len(planted) != len(plants) || idle == 0 {
		t.Errorf("text was planted in %v, and %d files have trees past their best iteration", planted, idle)
	}
}

func TestScrub(t *testing.T) {
	for _, c := range []struct{ plugin, file, want string }{
		{"linear", `{"intercept": 0.10, "details": {"data": "MRN7001"}}`, `{"intercept":0.10}`},
		{"forest", "accrual-trees\n{\"details\":{\"a\":\"b\"},\"trees\":1}\n{\x00\n", "accrual-trees\n{\"trees\":1}\n{\x00\n"},
		{"lightgbm", "tree\nfeature_infos=[18:104] none -1:0:9417\n", "tree\nfeature_infos=[-inf:inf] none -1\n"},
		{"xgboost", `{"attributes":{"scikit_learn":"{\"missing\": NaN, \"note\": \"x\"}"}}`, `{"attributes":{"scikit_learn":"{\"missing\": NaN}"}}`},
		{"xgboost", "binf", ""},
		{"own", "{}", ""},
	} {
		if got, known := scrub(c.plugin, []byte(c.file)); known != (c.want != "") || known && string(got) != c.want {
			t.Errorf("%s: got %q, %v", c.plugin, got, known)
		}
	}
}

func FuzzScrub(f *testing.F) {
	f.Add([]byte(`{"attributes":{"a":"b"}}`))
	f.Add(slices.Concat(ubjsonText(nil, "attributes"), []byte("{"), ubjsonText(nil, "a"), ubjsonText([]byte("S"), "b"), []byte("}")))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, plugin := range []string{"xgboost", "lightgbm", "linear", "forest"} {
			if out, known := scrub(plugin, file); !known && !bytes.Equal(out, file) {
				t.Fatalf("%s changed a file that it does not know", plugin)
			}
		}
	})
}
