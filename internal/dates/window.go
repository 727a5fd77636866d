package dates

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Window is a span that ends on the as-of date. The zero Window is all time.
type Window struct {
	length int
	unit   byte
}

// ParseWindow reads "all", or a whole number of days, weeks, months or years:
// 30d, 6w, 6m, 2y.
func ParseWindow(text string) (Window, error) {
	s := strings.ToLower(strings.TrimSpace(text))
	if s == "all" {
		return Window{}, nil
	}
	if last := len(s) - 1; last > 0 && strings.IndexByte("dwmy", s[last]) >= 0 {
		if n, err := strconv.ParseUint(s[:last], 10, 16); err == nil {
			return Window{int(n), s[last]}, nil
		}
	}
	return Window{}, fmt.Errorf("%.40q is not a window: write all, or a whole number and d, w, m or y, such as 6m", text)
}

// All reports whether the window has no start.
func (w Window) All() bool { return w.unit == 0 }

func (w Window) String() string {
	if w.All() {
		return "all"
	}
	return strconv.Itoa(w.length) + string(w.unit)
}

// Start returns the window's first day, or 0 for all time. Where months or
// years lead to a day that does not exist, it is that month's last day.
func (w Window) Start(asOf Date) Date {
	year, month, d := asOf.parts()
	n := w.length
	switch w.unit {
	case 'w':
		n *= 7
		fallthrough
	case 'd':
		return max(Of(1, 1, 1), OfTime(time.Date(year, time.Month(month), d-n, 0, 0, 0, 0, time.UTC)))
	case 'y':
		n *= 12
		fallthrough
	case 'm':
		months := max(12, year*12+month-1-n)
		year, month = months/12, months%12+1
		return Of(year, month, min(d, daysIn(year, month)))
	}
	return 0
}

// End returns the last day of a span of this length that looks forward from a
// day. The zero Window looks no further than the day itself.
func (w Window) End(from Date) Date {
	if w.All() {
		return from
	}
	return min(Window{-w.length, w.unit}.Start(from), Of(9999, 12, 31))
}
