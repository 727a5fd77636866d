// Package dates holds calendar days, their spellings, and the windows that look
// back from an as-of date. It knows no time zones: a day is the one written.
package dates

import "time"

// Date is a calendar day, or a month or year when the record says no more.
// Zero is an unknown date. Whole days compare with < and >; take First or Last
// of a date that may be partial.
type Date int32

// Never is later than every date.
const Never Date = 10000 << 9

// Of returns the date with these parts, unchecked. A month or day of 0 is unknown.
func Of(year, month, day int) Date { return Date(year<<9 | month<<5 | day) }

// Today returns the day on the local clock.
func Today() Date { return OfTime(time.Now()) }

// OfTime returns the day that t shows.
func OfTime(t time.Time) Date {
	year, month, day := t.Date()
	return Of(year, int(month), day)
}

func (d Date) parts() (year, month, day int) { return int(d >> 9), int(d >> 5 & 15), int(d & 31) }

// Partial reports whether d is a month or a year.
func (d Date) Partial() bool { return d&31 == 0 && d != 0 && d != Never }

// First returns the earliest day that d can stand for.
func (d Date) First() Date {
	if !d.Partial() {
		return d
	}
	year, month, _ := d.parts()
	return Of(year, max(month, 1), 1)
}

// Last returns the latest day that d can stand for.
func (d Date) Last() Date {
	if !d.Partial() {
		return d
	}
	year, month, _ := d.parts()
	if month == 0 {
		month = 12
	}
	return Of(year, month, daysIn(year, month))
}

// YearsUntil returns the whole years from d to a later day. Someone born on
// 29 February turns a year older on 1 March of a common year.
func (d Date) YearsUntil(later Date) int { return int(later-d.First()) >> 9 }

// String gives d in ISO 8601, as far as it is known.
func (d Date) String() string {
	y, m, day := d.parts()
	text := [...]byte{
		digit(y / 1000), digit(y / 100), digit(y / 10), digit(y), '-',
		digit(m / 10), digit(m), '-', digit(day / 10), digit(day),
	}
	switch {
	case d == 0:
		return ""
	case m == 0:
		return string(text[:4])
	case day == 0:
		return string(text[:7])
	}
	return string(text[:])
}

func digit(n int) byte { return '0' + byte(n%10) }

var monthDays = [...]int{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func daysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return monthDays[month]
}

// day returns the date with these parts, or 0 if the calendar has none.
func day(y, m, d int) Date {
	if y < 1000 || m < 1 || m > 12 || d < 1 || d > monthDays[m] && d > daysIn(y, m) {
		return 0
	}
	return Of(y, m, d)
}
