package dates_test

import (
	"strings"
	"testing"
	"time"

	"github.com/accrual/accrual/internal/dates"
)

func TestISOAgreesWithTheStandardCalendar(t *testing.T) {
	var last dates.Date
	for year := 1896; year <= 2104; year++ {
		for month := 0; month <= 13; month++ {
			for day := 1; day <= 32; day++ {
				text := dates.Of(year, max(month, 1), 1).String()[:5] + two(month) + "-" + two(day)
				_, err := time.Parse(time.DateOnly, text)
				d := dates.ISO(text)
				if (d != 0) != (err == nil) || d != 0 && (d.String() != text || d <= last) {
					t.Fatalf("%s gave %q after %s; time.Parse: %v", text, d, last, err)
				}
				last = max(last, d)
			}
		}
	}
}

func two(n int) string { return string([]byte{'0' + byte(n/10), '0' + byte(n%10)}) }

func TestPartialDates(t *testing.T) {
	for text, want := range map[string]string{
		"2019": "2019-01-01 2019-12-31", "2020-02": "2020-02-01 2020-02-29", "2100-02": "2100-02-01 2100-02-28", "2019-03-04": "2019-03-04 2019-03-04",
	} {
		if d := dates.ISO(text); d.String() != text || d.First().String()+" "+d.Last().String() != want {
			t.Errorf("%s is %s, from %s to %s; want %s", text, d, d.First(), d.Last(), want)
		}
	}
}

func TestSpelt(t *testing.T) {
	for want, texts := range map[string][]string{
		"2019-03-04|2019-03-04": {
			"2019-03-04", "2019-03-04T23:30:00-08:00", "2019-03-04T00:10:00+14:00", "2019-03-04 23:59:59.123", "2019-03-04Z", "2019-03-04T10",
			"20190304", "20190304T101500Z", "2019/03/04", "2019/3/4 9:05", "2019.03.04", "2019-3-4", "4 Mar 2019", "04-MAR-2019", "04MAR2019:10:00:00",
			"March 4, 2019", "Mar. 4 2019", "2019-Mar-04",
		},
		"2019-04-03|2019-03-04": {"03/04/2019", "3/4/2019 1:05 PM", "03.04.2019", "03-04-2019", "03.04.2019, 10:00"},
		"2019-03-13|":           {"13/03/2019"},
		"|2019-03-13":           {"3/13/2019"},
		"2019-03|2019-03":       {"2019-03", "03/2019", "2019/3", "March 2019"},
		"2019|2019":             {"2019", "2019.0"},
		"no century":            {"03/04/19", "4-Mar-19"},
		"day number":            {"43528", "43528.5"},
		"calendar":              {"2019-02-29", "13/13/2019", "2019-13", "0001-01-01", "20190431"},
		"not a date":            {"", "soon", "2019-03-04x", "2019-03-04 - 2019-05-06", "2019-03-04 2019-05-06", "2019-03-0412", "1551657600", "2019.5", "201", "Ma 4 2019"},
	} {
		for _, text := range texts {
			r, err := dates.Spelt([]byte(text))
			if got := r.DayFirst.String() + "|" + r.MonthFirst.String(); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
				t.Errorf("%q gave %s, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestYearsUntil(t *testing.T) {
	for _, c := range []struct {
		birth, on string
		want      int
	}{
		{"1950-06-30", "2020-06-30", 70}, {"1950-07-01", "2020-06-30", 69}, {"2020-06-30", "2020-06-30", 0},
		{"2000-02-29", "2021-02-28", 20}, {"2000-02-29", "2021-03-01", 21}, {"2000-02-29", "2024-02-29", 24},
		{"1950", "2020-01-01", 70}, {"1950-07", "2020-06-30", 69},
	} {
		if got := dates.ISO(c.birth).YearsUntil(dates.ISO(c.on)); got != c.want {
			t.Errorf("born %s, on %s: %d, want %d", c.birth, c.on, got, c.want)
		}
	}
}

func TestWindowStart(t *testing.T) {
	for _, c := range [][3]string{
		{"1y", "2024-06-30", "2023-06-30"}, {"1y", "2024-02-29", "2023-02-28"}, {"4y", "2024-02-29", "2020-02-29"},
		{"1m", "2024-03-31", "2024-02-29"}, {"6M", "2023-08-31", "2023-02-28"}, {"13m", "2024-01-15", "2022-12-15"},
		{"1d", "2024-03-01", "2024-02-29"}, {"365d", "2024-06-30", "2023-07-01"}, {"2w", "2024-01-07", "2023-12-24"},
		{"0d", "2024-01-07", "2024-01-07"}, {"all", "2024-01-07", ""}, {"9999y", "2024-01-07", "0001-01-07"},
	} {
		w, err := dates.ParseWindow(c[0])
		if got := w.Start(dates.ISO(c[1])).String(); err != nil || got != c[2] {
			t.Errorf("%s before %s starts on %s, %v; want %s", c[0], c[1], got, err, c[2])
		}
	}
	for _, text := range []string{"", "y", "1", "-1y", "+1y", "1.5y", "1 y", "1h", "70000d"} {
		if _, err := dates.ParseWindow(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzDate(f *testing.F) {
	for _, s := range []string{"2019-03-04T10:00:00+01:00", "3/4/2019 1:05 PM", "4 Mar 2019", "20190304", "2019-03"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := dates.Spelt([]byte(text))
		if (err == nil) == (r == dates.Reading{}) {
			t.Fatalf("%v with error %v", r, err)
		}
		for _, d := range []dates.Date{r.DayFirst, r.MonthFirst} {
			if _, err := time.Parse(time.DateOnly, d.Last().String()); d != 0 && (err != nil || dates.ISO(d.String()) != d) {
				t.Fatalf("%q gave %s", text, d)
			}
		}
	})
}

func FuzzWindow(f *testing.F) {
	f.Add("6m")
	f.Add("65535w")
	f.Fuzz(func(t *testing.T, text string) {
		w, err := dates.ParseWindow(text)
		if err != nil {
			return
		}
		asOf := dates.Of(2024, 2, 29)
		if again, _ := dates.ParseWindow(w.String()); again != w || w.Start(asOf) > asOf || (w.Start(asOf) <= 0) != w.All() {
			t.Fatalf("%q is %v, which starts on %s", text, w, w.Start(asOf))
		}
	})
}
