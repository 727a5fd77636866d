package xgboost

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/accrual/accrual/plugins/sdk"
)

// nested puts a UBJSON value at a path of keys, where "[" is an array.
func nested(path, value string) string {
	key, rest, deeper := strings.Cut(path, ".")
	if deeper {
		value = nested(rest, value)
	}
	if key == "[" {
		return "[" + value + "]"
	}
	return "{U" + string(rune(len(key))) + key + value + "}"
}

func TestLongValuesAreRefusedBeforeTheyGrow(t *testing.T) {
	const size, model = 17 << 20, "learner.gradient_booster.model."
	counted := string(binary.BigEndian.AppendUint32([]byte("l"), size)) + strings.Repeat("\x00", size)
	files := map[string]func() string{
		"labels": func() string {
			return nested(model+"cats.enc.[.offsets", "[U\x00]U\x06values[$i#"+counted)
		},
		"unpacked":      func() string { return nested(model+"tree_info", "["+strings.Repeat("F", size)+"]") },
		"feature_names": func() string { return nested("learner.feature_names.[", "S"+counted) },
		"attribute":     func() string { return nested("learner.attributes.scikit_learn", "S"+counted) },
		"JSON array":    func() string { return `{"version":[` + strings.Repeat("0,", size/2) + "0]}" },
		"base_score": func() string {
			return `{"learner":{"learner_model_param":{"base_score":"` + strings.Repeat("0,", size/2) + `0"}}}`
		},
	}
	for _, path := range []string{
		"cats.enc.[.offsets", "cats.enc.[.values", "tree_info", "iteration_indptr", "weight_drop", "weights",
		"trees.[.left_children", "trees.[.categories", "trees.[.categories_nodes",
	} {
		files[path] = func() string { return nested(model+path, "[$i#"+counted) }
	}
	for name, file := range files {
		wantCheapRefusal(t, name, file(), "limit")
	}
}

func TestSkippedKeysAreNotKept(t *testing.T) {
	var keys strings.Builder
	for i := range 1 << 18 {
		fmt.Fprintf(&keys, `"%x":0,`, i)
	}
	wantCheapRefusal(t, "keys", `{"Config":{`+keys.String()+`"":0}}`, "not a saved model")
}

func wantCheapRefusal(t *testing.T, name, file, text string) {
	t.Helper()
	source := sdk.Source{Data: []byte(file)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_ = wantRefusal(t, source, text)
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 2*uint64(len(file)) {
		t.Errorf("%s: a file of %d bytes took %d", name, len(file), spent)
	}
}
