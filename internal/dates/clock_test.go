package dates_test

import (
	"testing"

	"github.com/accrual/accrual/internal/dates"
)

func TestClock(t *testing.T) {
	for text, want := range map[string]int32{
		"2019-03-04": 0, "": 0, "2019-03-04T00:00:00+02:00": 0, "2019-03-04T21:05:09.5-11:00": 21*3600 + 309, "2019-03-04 07:30": 27000,
		"3/4/2019 7:30 PM": 70200, "3/4/2019 12:01 am": 60, "4 Mar 2019 12:00:01pm": 43201, "04MAR2019:13:00:05": 46805,
	} {
		if got := dates.Clock(text); got != want {
			t.Errorf("%q gives %d, not %d", text, got, want)
		}
	}
}

func FuzzClock(f *testing.F) {
	f.Add("04MAR2019:13:00:05 pm")
	f.Fuzz(func(t *testing.T, text string) {
		if got := dates.Clock(text); got < 0 || got >= 24*3600 {
			t.Errorf("got %d", got)
		}
	})
}

func TestWindowEnd(t *testing.T) {
	for length, want := range map[string]string{"1d": "2024-02-01", "1m": "2024-02-29", "2w": "2024-02-14", "9000y": "9999-12-31", "all": "2024-01-31"} {
		if w, _ := dates.ParseWindow(length); w.End(dates.Of(2024, 1, 31)).String() != want {
			t.Errorf("%s ends on %s", length, w.End(dates.Of(2024, 1, 31)))
		}
	}
}
