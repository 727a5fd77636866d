package cells

import (
	"bytes"
	"errors"
	"math"
	"strings"

	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// Results reads laboratory results.
type Results struct {
	in            *intake.Intake
	decimal       string
	words, bounds *intake.Tally
}

// NewResults returns the Results of an intake.
func NewResults(in *intake.Intake, o table.Options) Results {
	return Results{
		in: in, decimal: strings.ToLower(o.Decimal),
		words:  in.Account.Tally("result", "took no value from %s with something other than a number"),
		bounds: in.Account.Tally("result", "took the limit as the value of %s given as above or below one"),
	}
}

// Word counts a result that is not a number.
func (s *Results) Word(line int) { s.in.Count(s.words, line) }

// Bound counts a result whose value is only a limit.
func (s *Results) Bound(line int) { s.in.Count(s.bounds, line) }

// Read sets an event's value from a cell. A result such as <5 has the value 5:
// leaving it out would hide the very lowest and highest results.
func (s *Results) Read(r *table.Reader, column int, e *intake.Event) error {
	cell := r.Cell(column)
	if table.Missing(cell) {
		return nil
	}
	value, err := math.NaN(), error(nil)
	switch first := cell[0]; {
	case first == '<', first == '>', bytes.HasPrefix(cell, []byte("≤")), bytes.HasPrefix(cell, []byte("≥")):
		if value, err = s.limit(string(bytes.TrimLeft(cell, "<>=≤≥ "))); err != nil {
			return r.Fault(column, err)
		} else if !math.IsNaN(value) {
			s.Bound(r.Line())
		}
	case first|0x20-'a' >= 26:
		if value, err = r.Number(column); errors.Is(err, table.ErrNumber) {
			value = math.NaN()
		} else if err != nil {
			return err
		}
	}
	if math.IsNaN(value) {
		s.Word(r.Line())
	} else {
		e.Value, e.HasValue = value, true
	}
	return nil
}

var errMark = errors.New("may have a decimal mark or grouped thousands: pass --decimal point or --decimal comma")

// limit reads the number after < or >, or returns NaN.
func (s *Results) limit(text string) (float64, error) {
	at := strings.LastIndexAny(text, ".,")
	if at >= 0 {
		whole, mark := text[:at], text[at]
		groups := strings.IndexByte(whole, mark) >= 0
		if len(text)-at == 4 && at > 0 && at <= 3 && text[0] != '0' && !strings.ContainsAny(whole, ".,") {
			if s.decimal == "" {
				return 0, errMark
			}
			groups = (mark == ',') == (s.decimal == "point")
		}
		if whole = strings.NewReplacer(".", "", ",", "").Replace(whole); !groups {
			whole += "."
		}
		text = whole + text[at+1:]
	}
	if value, ok := table.ParseNumber(text); ok {
		return value, nil
	}
	return math.NaN(), nil
}
