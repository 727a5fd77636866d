package dates

import (
	"errors"
	"strings"
)

type text interface{ ~string | ~[]byte }

// ISO reads 2019-03-04, 2019-03, 2019 or a timestamp. It returns 0 for
// anything else.
func ISO[T text](s T) Date {
	if len(s) < 4 {
		return 0
	}
	century, rest := pair(s[0], s[1]), pair(s[2], s[3])
	if century < 10 || rest < 0 {
		return 0
	}
	year := century*100 + rest
	switch {
	case len(s) >= 10 && s[4] == '-' && s[7] == '-' && (len(s) == 10 || isClock(s[10:])):
		return day(year, pair(s[5], s[6]), pair(s[8], s[9]))
	case len(s) == 7 && s[4] == '-':
		return day(year, pair(s[5], s[6]), 1) &^ 31
	case len(s) == 4:
		return Of(year, 0, 0)
	}
	return 0
}

// pair reads two digits, or returns -1.
func pair(a, b byte) int {
	if a-'0' > 9 || b-'0' > 9 {
		return -1
	}
	return int(a-'0')*10 + int(b-'0')
}

// isClock reports whether s can follow a date: a time of day, an offset or both.
func isClock[T text](s T) bool {
	i := 0
	for i < len(s) && (s[i] == ' ' || i == 0 && (s[i] == 'T' || s[i] == 't' || s[i] == ',' || s[i] == ':')) {
		i++
	}
	if i == 0 {
		return len(s) == 1 && s[0] == 'Z' || len(s) == 6 && (s[0] == '+' || s[0] == '-') && s[3] == ':'
	}
	hour := i
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	if i == hour || len(s) > 40 {
		return false
	}
	// Further dates, as in a span from one to another, are not a time.
	for dashes := 0; i < len(s); i++ {
		if s[i] == '-' {
			dashes++
		}
		if dashes > 1 || s[i] == '/' {
			return false
		}
	}
	return s[hour] != '-' && (len(s)-hour <= 2 || s[hour+1] == ':' || s[hour+2] == ':' || s[0] == 'T')
}

// Reading is what a written date means under each order of day and month. A
// field is 0 where that order gives no date, and both are equal where the
// order does not matter.
type Reading struct{ DayFirst, MonthFirst Date }

var (
	errDate      = errors.New("is not a date: write it as YYYY-MM-DD")
	errNoSuchDay = errors.New("is not a day of the calendar: correct it")
	errShortYear = errors.New("has no century: write the year with four digits")
	errSerial    = errors.New("looks like a spreadsheet's day number: format the column as YYYY-MM-DD and save it again")
)

// Spelt reads a date as people write it: ISO 8601, 20190304, 2019/03/04,
// 4.3.2019, 3/4/2019, 4 Mar 2019, March 4, 2019, 04MAR2019 or 03/2019, with or
// without a time. An error's text follows the value in a sentence.
func Spelt(s []byte) (Reading, error) {
	if d := ISO(s); d != 0 {
		return Reading{d, d}, nil
	}
	parts, n, rest := split(s)
	if len(rest) > 0 && !isClock(rest) {
		return Reading{}, errDate
	}
	a, b, c := parts[0], parts[1], parts[2]
	var d Date
	switch {
	case n == 1 && a.digits == 8:
		d = day(a.value/10000, a.value/100%100, a.value%100)
	case n == 1 && a.digits == 5, n == 2 && a.digits == 5:
		return Reading{}, errSerial
	case n == 2 && a.digits <= 2 && b.digits == 4:
		d = day(b.value, a.value, 1) &^ 31
	case n == 2 && a.digits == 4 && b.digits <= 2 && s[4] != '.':
		d = day(a.value, b.value, 1) &^ 31
	case n == 2 && a.digits == 4 && b.digits == 1 && b.value == 0:
		// A column of years that has passed through floating point.
		d = day(a.value, 1, 1) &^ 511
	case n != 3 || b.digits > 2 || c.digits == 0:
		return Reading{}, errDate
	case a.digits == 4 && c.digits <= 2:
		d = day(a.value, b.value, c.value)
	case a.digits > 2 || a.digits+b.digits == 0 || c.digits != 2 && c.digits != 4:
		return Reading{}, errDate
	case c.digits == 2:
		return Reading{}, errShortYear
	case a.digits == 0:
		d = day(c.value, a.value, b.value)
	case b.digits == 0:
		d = day(c.value, b.value, a.value)
	default:
		if r := (Reading{day(c.value, b.value, a.value), day(c.value, a.value, b.value)}); r != (Reading{}) {
			return r, nil
		}
	}
	if d == 0 {
		return Reading{}, errNoSuchDay
	}
	return Reading{d, d}, nil
}

// part is a number, or with no digits a month's name.
type part struct{ value, digits int }

// split takes up to three parts from the front of s.
func split(s []byte) (parts [3]part, n int, rest []byte) {
	for n < 3 && parts[0].digits != 8 {
		from := 0
		for n > 0 && from < min(2, len(s)) && strings.IndexByte("-/., ", s[from]) >= 0 {
			from++
		}
		var p part
		to := from
		for ; to < len(s) && s[to]-'0' <= 9 && p.digits < 9; to++ {
			p = part{p.value*10 + int(s[to]-'0'), p.digits + 1}
		}
		if p.digits == 0 {
			for to < len(s) && s[to]|0x20-'a' < 26 {
				to++
			}
			if p.value = monthNamed(s[from:to]); p.value == 0 {
				break
			}
		}
		parts[n], s = p, s[to:]
		n++
	}
	return parts, n, s
}

var monthNames = strings.Fields("january february march april may june july august september october november december")

func monthNamed(word []byte) int {
	for i, name := range monthNames {
		if len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(name[:len(word)], string(word)) {
			return i + 1
		}
	}
	return 0
}
