package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const space = " \t\r\n"

// XGBoost and Python write NaN and Infinity bare, which JSON forbids. These
// stand in for them, at the same length so that offsets in errors stay true.
const (
	nanStandIn      = `"?"`
	infinityStandIn = "1e999999"
)

func (f *file) readJSON(text []byte) error {
	err := f.readDocument(newJSONDecoder(text))
	// A file that is cut within NaN or Infinity would pass for bad syntax.
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok && bad.ByteOffset >= int64(len(text)-len("Infinity")) && !bytes.HasSuffix(text, []byte("}")) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// jsonDecoder is a decoder over jsontext.
type jsonDecoder struct {
	*jsontext.Decoder
	data []byte
}

func newJSONDecoder(data []byte) jsonDecoder {
	data = legalize(data)
	// To find a repeated key, jsontext would keep every key of a skipped object.
	return jsonDecoder{jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)), data}
}

// legalize returns data, or a copy with stand-ins for NaN and Infinity.
func legalize(data []byte) []byte {
	if !bytes.Contains(data, []byte("NaN")) && !bytes.Contains(data, []byte("Infinity")) {
		return data
	}
	data = bytes.Clone(data)
	quoted := false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case c == 'N' && !quoted && bytes.HasPrefix(data[i:], []byte("NaN")):
			i += copy(data[i:], nanStandIn) - 1
		case c == 'I' && !quoted && bytes.HasPrefix(data[i:], []byte("Infinity")):
			i += copy(data[i:], infinityStandIn) - 1
		}
	}
	return data
}

func (d jsonDecoder) expect(kind jsontext.Kind, want string) (jsontext.Token, error) {
	token, err := d.ReadToken()
	if err == nil && token.Kind() != kind {
		err = fmt.Errorf("byte %d: found %v where %s should be", d.InputOffset(), token.Kind(), want)
	}
	return token, err
}

func (d jsonDecoder) Text() (string, error) {
	token, err := d.expect('"', "a string")
	if err != nil {
		return "", err
	}
	return token.String(), nil
}

func (d jsonDecoder) elements(opening, closing jsontext.Kind, want string, visit func() error) error {
	_, err := d.expect(opening, want)
	for err == nil && d.PeekKind() != closing {
		err = visit()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

func (d jsonDecoder) Object(member func(key string) error) error {
	return d.elements('{', '}', "an object", func() error {
		key, err := d.Text()
		if err != nil {
			return err
		}
		return member(key)
	})
}

func (d jsonDecoder) Array(element func() error) error {
	return d.elements('[', ']', "an array", element)
}

func (d jsonDecoder) Number() (float64, error) {
	value, err := d.ReadValue()
	if err != nil {
		return 0, err
	}
	return parseNumber(value)
}

// Numbers splits the array itself, which is much faster than reading tokens.
func (d jsonDecoder) Numbers() (int, func(dst []float64) error, error) {
	value, err := d.ReadValue()
	if err != nil {
		return 0, nil, err
	}
	end := int(d.InputOffset())
	if value.Kind() != '[' {
		return 0, nil, fmt.Errorf("byte %d: found %v where an array should be", end, value.Kind())
	}
	// From data, as value lasts only until the next read.
	text := bytes.TrimSpace(d.data[end-len(value)+1 : end-1])
	n := bytes.Count(text, []byte(",")) + min(len(text), 1)
	return n, func(dst []float64) error { return parseNumbers(dst, text) }, nil
}

func (d jsonDecoder) Skip() error {
	_, err := d.ReadValue()
	return err
}

func (d jsonDecoder) End() error {
	end := d.InputOffset()
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("byte %d: data follows the end of the document", end)
	}
	return nil
}
