package recipe_test

import (
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/recipe"
)

func TestNameThatNormalisesToNoWord(t *testing.T) {
	_, err := recipe.Parse("r.yaml", []byte("features: [{name: m, names: [\uff9e]}]"), nil)
	if err == nil || !strings.Contains(err.Error(), "no letter") {
		t.Errorf("got %v", err)
	}
}
