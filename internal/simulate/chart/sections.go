package chart

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/accrual/accrual/internal/simulate/scenario"
)

// section writes the part of a note that depends on the patient.
func (w *writer) section(slot scenario.Slot) {
	start := len(w.text)
	switch slot {
	case scenario.History:
		w.history()
	case scenario.Problems:
		w.problems()
	case scenario.Medications:
		w.medications()
	case scenario.Family:
		w.family()
	case scenario.Denials:
		w.denials()
	case scenario.Results:
		w.results()
	default:
		w.assessment()
	}
	w.about, w.drug = w.visit.reason.believed, nil
	if len(w.text) == start {
		w.expand(w.life.Scenario.Wording.Nothing)
		// A template punctuates its lists. Other sections are whole sentences.
		if list := slot == scenario.Problems || slot == scenario.Medications || slot == scenario.Results; !list && len(w.text) > start {
			w.put(".")
		}
	}
	w.text = bytes.TrimSuffix(bytes.TrimSuffix(w.text, []byte(" ")), []byte(","))
}

// say writes a sentence about a condition.
func (w *writer) say(choice *scenario.Choice, about *scenario.Condition) {
	if choice != nil {
		w.about = about
		w.expand(choice)
		w.put(" ")
	}
}

// mention is say for phrases that need a name for the condition.
func (w *writer) mention(choice *scenario.Choice, about *scenario.Condition) {
	if len(about.Terms) > 0 {
		w.say(choice, about)
	}
}

// known reports whether an illness other than the visit's comes up in a section.
func (w *writer) known(ill *illness, times float64) bool {
	return ill != w.visit.reason && !ill.unrecorded && ill.start <= w.visit.Day && w.chance(ill.Noted*times)
}

// story tells of the illness as it is, or as what it is mistaken for.
func (w *writer) story(ill *illness) {
	stories := ill.Stories
	if w.chance(0.6) {
		stories = ill.believed.Stories
	}
	w.say(stories, ill.believed)
}

func (w *writer) history() {
	words, reason, day := &w.life.Scenario.Wording, w.visit.reason, w.visit.Day
	if !reason.workingUp() && w.chance(0.7) {
		w.mention(words.Affirmed, reason.believed)
	}
	w.story(reason)
	for i := range w.life.illnesses {
		switch ill := &w.life.illnesses[i]; {
		case !w.known(ill, 0.4):
		case !ill.holds(day):
			w.mention(words.Past, ill.believed)
		case len(ill.Terms) == 0 || w.chance(0.4):
			w.story(ill)
		default:
			w.mention(words.Affirmed, ill.believed)
		}
	}
	for _, c := range w.life.courses {
		ill := &w.life.illnesses[c.illness]
		if ill.unrecorded || c.start > day || ill != reason && w.chance(0.85) {
			continue
		}
		if w.drug = c.Drug; c.holds(day) && w.chance(0.6) {
			w.say(words.Taking, ill.believed)
		} else if c.end < day && w.chance(0.3) {
			w.say(words.Stopped, ill.believed)
		}
	}
}

func (w *writer) problems() {
	for i := range w.life.illnesses {
		if ill := &w.life.illnesses[i]; len(ill.believed.Terms) > 0 && w.known(ill, 1) {
			w.about = ill.believed
			w.put(w.term())
			w.put(", ")
		}
	}
}

func (w *writer) medications() {
	for _, c := range w.life.courses {
		// A list that is copied forward keeps a drug for a while after it stops.
		listed := c.holds(w.visit.Day) || c.holds(w.visit.Day-180) && w.chance(w.life.Hospital.StaleOrders)
		if listed && !w.life.illnesses[c.illness].unrecorded && w.chance(0.8) {
			w.drug = c.Drug
			w.put(w.drugName())
			if c.Dose != "" {
				w.put(" ")
				w.put(c.Dose)
			}
			w.put(", ")
		}
	}
}

func (w *writer) family() {
	for i := range w.life.Scenario.Conditions {
		// Hashing keeps a family's conditions the same from note to note.
		hash := (uint64(w.life.ID)*1009 + uint64(i)) * 0x9E3779B97F4A7C15
		hash = (hash ^ hash>>32) * 0x9E3779B97F4A7C15
		if c := &w.life.Scenario.Conditions[i]; float64(hash>>40) < c.Asked*(1<<24) && w.chance(0.7) {
			w.mention(w.life.Scenario.Wording.Relative, c)
		}
	}
}

func (w *writer) denials() {
	for i := range w.life.Scenario.Conditions {
		c := &w.life.Scenario.Conditions[i]
		if w.chance(c.Asked) && !slices.ContainsFunc(w.life.illnesses, func(ill illness) bool {
			return ill.believed == c && !ill.unrecorded && ill.start <= w.visit.Day
		}) {
			w.mention(w.life.Scenario.Wording.Negated, c)
		}
	}
}

func (w *writer) results() {
	for _, r := range w.life.results {
		w.put(r.Name)
		w.put(" ")
		w.text = strconv.AppendFloat(w.text, r.value, 'f', r.Decimals, 64)
		w.put(", ")
	}
}

func (w *writer) assessment() {
	words, reason := &w.life.Scenario.Wording, w.visit.reason
	if reason.workingUp() {
		w.mention(words.Uncertain, reason.suspected)
		w.mention(words.Uncertain, reason.believed)
		w.mention(words.Hypothetical, reason.suspected)
		return
	}
	if reason.suspected != nil && w.chance(0.3) {
		w.mention(words.Negated, reason.suspected)
	}
	w.drug = nil
	for _, c := range w.life.courses {
		if &w.life.illnesses[c.illness] == reason && c.holds(w.visit.Day) {
			w.drug = c.Drug
			break
		}
	}
	w.say(reason.believed.Plans, reason.believed)
	if len(reason.Treatments) > 0 && w.chance(0.2) {
		w.drug = pick(w.dice, pick(w.dice, reason.Treatments).Options)
		if !slices.ContainsFunc(w.life.courses, func(c course) bool { return c.Drug == w.drug && c.holds(w.visit.Day) }) {
			w.say(words.Considered, reason.believed)
		}
	}
}
