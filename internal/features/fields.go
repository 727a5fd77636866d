package features

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// fieldColumn is a column that reads the field needs.Fields[field].
type fieldColumn struct {
	column, field int
	// equals is nil for a number.
	equals []string
}

// plainText prepares text for equals. It gives accents and wide letters one
// form, and drops spaces around, a closing point, and the .0 that a whole
// number gains when its column passes through floating point.
func plainText(text string) string {
	text = strings.TrimSuffix(strings.TrimSpace(norm.NFKC.String(text)), ".")
	if whole, ok := strings.CutSuffix(text, ".0"); ok && whole != "" && strings.Trim(whole, "-0123456789") == "" {
		return whole
	}
	return text
}

// flag is 1 when text is one of those that the column asks for.
func (c *fieldColumn) flag(text string) float64 {
	text = plainText(text)
	for _, want := range c.equals {
		if strings.EqualFold(text, want) {
			return 1
		}
	}
	return 0
}
