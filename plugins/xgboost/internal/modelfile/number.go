package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// parseNumbers fills dst from the inside of a valid JSON array.
func parseNumbers(dst []float64, text []byte) error {
	for i := range dst {
		v, end, ok := parseShort(text)
		if !ok || end < len(text) && text[end] != ',' {
			item, _, _ := bytes.Cut(text, []byte(","))
			var err error
			if v, err = parseNumber(bytes.TrimSpace(item)); err != nil {
				return err
			}
			end = len(item)
		}
		dst[i], text = v, text[min(end+1, len(text)):]
	}
	return nil
}

// parseNumber reads a whole number exactly, and any other as the float32 that
// XGBoost holds: rounding to float64 first could land one step away.
func parseNumber(text []byte) (float64, error) {
	switch string(text) {
	case nanStandIn:
		return math.NaN(), nil
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	bits := 64
	if slices.ContainsFunc(text, func(c byte) bool { return c == '.' || c > '9' }) {
		bits = 32
	}
	v, err := strconv.ParseFloat(string(text), bits)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("found %.40q where a number should be", string(text))
	}
	return v, nil
}

// parseShort is parseNumber, several times faster, for a number as XGBoost
// writes it at the start of text. It gives up on any that it cannot get exact.
func parseShort(text []byte) (v float64, end int, ok bool) {
	// A float64 holds so many digits, and this power of ten, exactly.
	const mostDigits, largestPower = 15, 22
	sign, start := minus(text, 0)
	mantissa, end := digits(text, start, 0)
	whole, count, power := end, end-start, 0
	if end < len(text) && text[end] == '.' {
		mantissa, end = digits(text, end+1, mantissa)
		power = whole + 1 - end
		count -= power
	}
	if end < len(text) && text[end] == 'E' {
		direction, from := minus(text, end+1)
		var exponent int64
		if exponent, end = digits(text, from, 0); end == from || end > from+2 {
			return 0, 0, false
		}
		power += direction * int(exponent)
	}
	switch v = float64(mantissa); {
	case count == 0 || count > mostDigits || max(power, -power) > largestPower:
		return 0, 0, false
	case end == whole:
		return v * float64(sign), end, true
	case power < 0:
		v /= math.Pow10(-power)
	default:
		v *= math.Pow10(power)
	}
	// Rounding twice errs only by way of a point midway between two float32s.
	const dropped = 1<<29 - 1
	return float64(float32(v)) * float64(sign), end, math.Float64bits(v)&dropped != dropped/2+1
}

// minus returns the sign at text[i], and where the digits start.
func minus(text []byte, i int) (sign, next int) {
	if i < len(text) && text[i] == '-' {
		return -1, i + 1
	}
	return 1, i
}

// digits appends to n the digits from text[i] on, and returns where they end.
func digits(text []byte, i int, n int64) (int64, int) {
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n, i
}
