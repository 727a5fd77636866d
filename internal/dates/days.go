package dates

import "time"

const secondsPerDay = 24 * 60 * 60

// DayNumber counts the days from 1 January 1970 to a midnight in UTC.
func DayNumber(t time.Time) int64 { return t.Unix() / secondsPerDay }

// Midnight is the inverse of [DayNumber].
func Midnight(number int64) time.Time { return time.Unix(number*secondsPerDay, 0).UTC() }

// AddDays goes back for a negative n, and stops at the years 1 and 9999.
func (d Date) AddDays(n int) Date { return Window{n, 'd'}.End(d) }
