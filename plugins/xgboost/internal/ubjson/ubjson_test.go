package ubjson_test

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/plugins/xgboost/internal/ubjson"
)

// arrays are spellings of [1, -2], from the specification's container formats.
var arrays = []string{
	"[U\x01i\xfe]",
	"[#i\x02TI\xff\xfe",
	"[$i#U\x02\x01\xfe",
	"[$I#i\x02\x00\x01\xff\xfe",
	"[$l#i\x02\x00\x00\x00\x01\xff\xff\xff\xfe",
	"[$d#i\x02\x3f\x80\x00\x00\xc0\x00\x00\x00",
	"[L\x00\x00\x00\x00\x00\x00\x00\x01D\xc0\x00\x00\x00\x00\x00\x00\x00]",
}

func numbers(d *ubjson.Decoder) ([]float64, error) {
	n, read, err := d.Numbers()
	if err != nil {
		return nil, err
	}
	values := make([]float64, n)
	return values, read(values)
}

func TestNumbers(t *testing.T) {
	for _, data := range arrays {
		d := ubjson.NewDecoder([]byte(data))
		if got, err := numbers(d); err != nil || d.End() != nil || !slices.Equal(got, []float64{1, -2}) {
			t.Errorf("%q = %v, %v", data, got, err)
		}
		for n := range len(data) {
			if _, err := numbers(ubjson.NewDecoder([]byte(data[:n]))); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%q: error %v", data[:n], err)
			}
		}
	}
}

func TestObject(t *testing.T) {
	for _, data := range []string{"{i\x01aSi\x01xi\x01bSi\x00}", "{#i\x02i\x01aSi\x01xi\x01bSi\x00", "{$S#i\x02i\x01ai\x01xi\x01bi\x00"} {
		d, got := ubjson.NewDecoder([]byte(data)), map[string]string{}
		err := d.Object(func(key string) (err error) {
			got[key], err = d.Text()
			return err
		})
		if err != nil || d.End() != nil || !maps.Equal(got, map[string]string{"a": "x", "b": ""}) {
			t.Errorf("%q = %v, %v", data, got, err)
		}
	}
}

func TestSkipRefuses(t *testing.T) {
	for _, data := range []string{
		"?", "Si\xff", "[$i]", "[$Z#i\x7f", "[$L#L\x20\x00\x00\x00\x00\x00\x00\x00",
		strings.Repeat("[", ubjson.MaxDepth+1) + strings.Repeat("]", ubjson.MaxDepth+1),
	} {
		if ubjson.NewDecoder([]byte(data)).Skip() == nil {
			t.Errorf("%q was accepted", data)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	for _, data := range arrays {
		f.Add([]byte(data))
		f.Add([]byte("{i\x01a" + data + "i\x01b[ZCxHi\x011]}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		skipper, reader := ubjson.NewDecoder(data), ubjson.NewDecoder(data)
		skipErr := skipper.Skip()
		values, err := numbers(reader)
		if err == nil && (skipErr != nil || len(values) > len(data) || (skipper.End() == nil) != (reader.End() == nil)) {
			t.Errorf("Numbers read %d values where Skip gave %v", len(values), skipErr)
		}
	})
}
