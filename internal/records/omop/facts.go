package omop

import (
	"cmp"
	"slices"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/cells"
)

// The facts of a patient that lie outside the person table are read before it.

// death is a row of the death table. Its day is 0 if that is unknown.
type death struct {
	day         dates.Date
	order, line int
	place       func(line int) string
}

func (r *reader) deaths() (map[string]death, error) {
	deaths := map[string]death{}
	return deaths, r.each("death", []string{"person_id", "death_date", "death_datetime"}, func(t *rows) error {
		if err := t.require("person_id"); err != nil {
			return err
		}
		person, died, place := t.columns["person_id"], t.moment("death"), t.Place
		t.Dates(died.date, died.datetime)
		for t.Next() {
			day, err := t.day(died)
			if err = cmp.Or(err, t.cancelled()); err != nil {
				return err
			}
			d, repeated := deaths[string(t.id(person))]
			if !repeated {
				d = death{order: len(deaths), line: t.Line(), place: place}
			} else if day != d.day && day != 0 && d.day != 0 {
				// The later date keeps no living patient from a trial.
				t.count("death", "took the later date for %s with two")
			}
			d.day = max(d.day, day)
			deaths[string(t.id(person))] = d
		}
		return nil
	})
}

func (r *reader) sayOrphanDeaths(deaths map[string]death) {
	var orphans []death
	for id, d := range deaths {
		if r.in.Find([]byte(id)) < 0 {
			orphans = append(orphans, d)
		}
	}
	slices.SortFunc(orphans, func(a, b death) int { return a.order - b.order })
	for _, d := range orphans {
		r.in.Account.Tally("death", "skipped %s of patients who are not in the patient table").Add(d.place, d.line)
	}
}

// language is a patient's latest language.
type language struct {
	text string
	day  dates.Date
}

func (r *reader) languages() (map[string]language, error) {
	languages, o := map[string]language{}, r.options
	o.Progress = nil
	columns := []string{"person_id", "observation_source_value", "value_as_string", "observation_date", "observation_datetime"}
	return languages, r.preview("observation", o, columns, func(t *rows) error {
		person, source, value, noted := t.columns["person_id"], t.columns["observation_source_value"], t.columns["value_as_string"], t.moment("observation")
		t.Dates(noted.date, noted.datetime)
		err := t.require("person_id")
		for err == nil && t.Next() {
			if err = t.cancelled(); err != nil || !isLanguage(t.Cell(source)) {
				continue
			}
			l := language{text: string(cells.Text(t.Cell(value)))}
			l.day, err = t.day(noted)
			// The text breaks a tie, so that the order of rows does not matter.
			earlier := languages[string(t.id(person))]
			if l.text != "" && cmp.Or(cmp.Compare(l.day, earlier.day), cmp.Compare(l.text, earlier.text)) > 0 {
				languages[string(t.id(person))] = l
			}
		}
		return err
	})
}
