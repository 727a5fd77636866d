package chart

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/accrual/accrual/internal/simulate/scenario"
)

// writer writes a patient's notes. It reads the life and never changes it.
type writer struct {
	dice
	life  *life
	visit *visit
	text  []byte
	// about and drug fill {term} and {drug}.
	about *scenario.Condition
	drug  *scenario.Drug
	// used holds the texts of this note so far, each by its first part.
	used []*scenario.Part
}

func (w *writer) write(v *visit) {
	h := w.life.Hospital
	if h.Notes == nil || w.chance(h.MissedNotes) {
		return
	}
	w.visit, w.text, w.about, w.drug = v, w.text[:0], v.reason.believed, nil
	w.used = w.used[:0]
	w.expand(h.Notes)
	w.mistype()
	if text := bytes.TrimSpace(w.text); len(text) > 0 {
		w.life.batch.Notes = append(w.life.batch.Notes, Note{v.Visit, string(text)})
	}
}

func (w *writer) put(s string) { w.text = append(w.text, s...) }

func (w *writer) expand(choice *scenario.Choice) {
	if choice == nil {
		return
	}
	parts := w.choose(choice.Texts)
	for i := range parts {
		start := len(w.text)
		w.fill(&parts[i])
		if parts[i].Capital && start < len(w.text) && isLower(w.text[start]) {
			w.text[start] -= 'a' - 'A'
		}
	}
}

// choose picks a text, and tries not to repeat one that came shortly before.
func (w *writer) choose(texts [][]scenario.Part) []scenario.Part {
	const tries, recent = 3, 12
	for try := 1; ; try++ {
		parts := pick(w.dice, texts)
		if len(parts) == 0 {
			return nil
		}
		if try == tries || !slices.Contains(w.used[max(0, len(w.used)-recent):], &parts[0]) {
			w.used = append(w.used, &parts[0])
			return parts
		}
	}
}

func (w *writer) fill(p *scenario.Part) {
	switch p.Slot {
	case scenario.Literal:
		w.put(p.Literal)
	case scenario.OneOf:
		w.expand(p.Choice)
	case scenario.Number:
		w.text = strconv.AppendInt(w.text, int64(p.Low+w.IntN(p.High-p.Low+1)), 10)
	case scenario.Term:
		w.put(w.term())
	case scenario.DrugName:
		w.put(w.drugName())
	case scenario.Age:
		w.text = strconv.AppendInt(w.text, int64(w.life.age(w.visit.Day)), 10)
	case scenario.Man:
		w.bySex("woman", "man")
	case scenario.He:
		w.bySex("she", "he")
	case scenario.His:
		w.bySex("her", "his")
	case scenario.Clinic:
		w.put(w.visit.Clinic)
	default:
		w.section(p.Slot)
	}
}

func (w *writer) bySex(female, male string) {
	if w.life.Female {
		w.put(female)
	} else {
		w.put(male)
	}
}

func (w *writer) term() string {
	switch c := w.about; {
	case len(c.Short) > 0 && w.chance(w.life.Hospital.Abbreviations):
		return pick(w.dice, c.Short)
	case len(c.Terms) > 0:
		return pick(w.dice, c.Terms)
	default:
		return c.Name
	}
}

func (w *writer) drugName() string {
	switch d := w.drug; {
	case d == nil:
		return "medication"
	case d.Short != "" && w.chance(w.life.Hospital.Abbreviations):
		return d.Short
	case d.Brand != "" && w.chance(0.35):
		return d.Brand
	default:
		return d.Name
	}
}

// mistype swaps, doubles or drops a letter in about the hospital's share of words.
func (w *writer) mistype() {
	const lettersPerWord, stretch = 6, 60
	for from := 0; from+stretch < len(w.text); from += stretch {
		if !w.chance(w.life.Hospital.Typos * stretch / lettersPerWord) {
			continue
		}
		at := from + w.IntN(stretch)
		if !isLower(w.text[at]) || !isLower(w.text[at+1]) {
			continue
		}
		switch w.IntN(3) {
		case 0:
			w.text[at], w.text[at+1] = w.text[at+1], w.text[at]
		case 1:
			w.text = slices.Insert(w.text, at, w.text[at])
		default:
			w.text = slices.Delete(w.text, at, at+1)
		}
	}
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
