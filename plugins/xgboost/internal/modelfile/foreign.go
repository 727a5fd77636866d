package modelfile

import (
	"bytes"
	"errors"
	"fmt"
)

const (
	saveInPython = `save it with model.save_model("model.ubj")`
	saveInR      = `load it in R and save it with xgb.save(model, "model.ubj")`
	dump         = "the output of dump_model, which lacks the objective and base_score; " + saveInPython
)

// signatures are the openings of files that people mistake for a model.
var signatures = []struct {
	prefixes []string
	what     string
}{
	{[]string{"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05", "ccopy_reg\n", "cxgboost"}, "a Python pickle or joblib file; load it in Python and " + saveInPython},
	{[]string{"\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda"}, "compressed with zlib, as by joblib; load it in Python and " + saveInPython},
	{[]string{"X\n\x00\x00", "B\n\x02\x00", "B\n\x03\x00", "A\n2\n", "A\n3\n", "RDX2\n", "RDX3\n"}, "an R .rds or .RData file; " + saveInR},
	{[]string{"\x1f\x8b"}, "compressed with gzip; unpack it or, if it is an R .rds or .RData file, " + saveInR},
	{[]string{"BZh", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "PK\x03\x04"}, "compressed or an archive; unpack it or, if it is an R .rds or .RData file, " + saveInR},
	{[]string{"tree\n", "tree\r\n"}, "a LightGBM model, which the xgboost plugin does not read"},
	{[]string{"booster[", "0:[", "0:leaf", "bias:", "["}, dump},
	{[]string{"bs64"}, "in XGBoost's retired base64 format; load it in the version that made it and " + saveInPython},
	{[]string{"\xff\xfe{", "\xfe\xff\x00{"}, "UTF-16 text; save it as UTF-8"},
	{[]string{"version https://git-lfs"}, "a Git LFS pointer; fetch the model with `git lfs pull`"},
}

// foreign says what data is, given that it is not a model. text is data less
// any leading space.
func foreign(data, text []byte) error {
	if len(text) == 0 {
		return errors.New("the file is empty; copy it again, or " + saveInPython)
	}
	for _, s := range signatures {
		for _, prefix := range s.prefixes {
			if bytes.HasPrefix(text, []byte(prefix)) {
				return errors.New("the file is " + s.what)
			}
		}
	}
	return fmt.Errorf("the file (%d bytes) is not an XGBoost model, or is truncated; %s", len(data), saveInPython)
}
