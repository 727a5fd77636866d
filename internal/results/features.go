package results

import (
	"io"
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// Features writes a table of an id and numbers. Like [Predictions], it writes
// nothing before the first Write.
type Features struct {
	w     io.Writer
	width int
	// keys holds each column's JSON key with its punctuation. It is nil for CSV.
	keys    [][]byte
	pending []byte
}

// NewFeatures prepares a table with these columns after the id.
func NewFeatures(w io.Writer, columns []string, asJSON bool) *Features {
	f := &Features{w: w, width: len(columns)}
	if !asJSON {
		f.pending = appendLine(nil, append([]string{"id"}, columns...))
		return f
	}
	for _, name := range columns {
		f.keys = append(f.keys, append(appendQuoted([]byte{','}, name), ':'))
	}
	return f
}

// Write writes a line for each id, from values that hold one row after another.
// A missing value is an empty cell, or null.
func (f *Features) Write(ids []string, values []float64) error {
	text := f.pending
	for i, id := range ids {
		row := values[i*f.width : (i+1)*f.width]
		if f.keys != nil {
			text = f.appendJSON(text, id, row)
			continue
		}
		text = appendText(text, id)
		for _, v := range row {
			text = appendNumber(append(text, ','), v)
		}
		text = append(text, '\n')
	}
	f.pending = text[:0]
	_, err := f.w.Write(text)
	return err
}

func (f *Features) appendJSON(text []byte, id string, row []float64) []byte {
	text = appendQuoted(append(text, `{"id":`...), id)
	for j, v := range row {
		if text = append(text, f.keys[j]...); math.IsNaN(v) {
			text = append(text, "null"...)
		}
		text = appendNumber(text, v)
	}
	return append(text, "}\n"...)
}

func appendQuoted(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s) // The readers refuse invalid UTF-8.
	return text
}
