package probes

import (
	"maps"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/notes"
	"github.com/accrual/accrual/internal/recipe"
)

// In a sentence, @ stands for a term.
var plainly = map[notes.Assertion]string{
	notes.Affirmed: "Has @.", notes.Negated: "No @.", notes.Uncertain: "Possible @.",
	notes.Hypothetical: "Return if @.", notes.SomeoneElse: "Mother has @.",
}

// ruleSentences try the kinds of shipped rule.
var ruleSentences = []string{
	"Denies @.", "Probable @.", "Call if @ occurs.", "Family history of @.",
	"@ was ruled out.", "@ is suspected.", "@ will be considered.", "@ runs in the family.",
	"Non @.", "@ free.", "Refused @.", "@ was declined.", "Will start @.", "@ is planned.",
	"@ vaccine.", "@ and other screenings.", "No fever, cough or @.", "No fever and has @.",
	"No change in @.", "Not only @.", "No fever but @.", "No fever, and she has @.", "No pain due to @.", "No cough (has @).",
	"Father had @.", "@ in her sister.", "Has an aunt who had @.", "Daughter reports that the patient has @.", "Has @ per her son.",
	"Brother is well, and the patient has @.", "Sister is ill. She has @.",
	"@: no", "@: yes", "@: unknown", "[ ] @", "[x] @",
	"Allergies:\n@", "Differential diagnosis:\n@", "Return precautions:\n@", "Family history:\n@", "Family history:\nnone\nAssessment:\n@",
	"Not seen by Dr. X for @.", "No evidence of\n@.", "No fever. @.", "Has @s.",
}

func sentence(form, term string) string { return strings.ReplaceAll(form, "@", term) }

// write adds a paragraph to the patient's note of that date.
func write(p *accrualv1.Patient, date dates.Date, text string) {
	i := slices.IndexFunc(p.GetNotes(), func(n *accrualv1.Note) bool { return n.GetDate() == date.String() })
	if i < 0 {
		p.Notes = append(p.Notes, &accrualv1.Note{Date: date.String(), Text: text})
	} else {
		p.Notes[i].Text += "\n\n" + text
	}
}

// maxRulePatients share the sentences, when the features of terms are too few to have one each.
const maxRulePatients = 16

// noteRules tries each kind of shipped rule, and each of the recipe's own, on a term.
func (c *charts) noteRules() {
	features := slices.DeleteFunc(slices.Clone(c.features), func(f recipe.Feature) bool { return f.Terms.Terms == nil })
	if len(features) == 0 {
		return
	}
	forms, own := slices.Clone(ruleSentences), c.recipe.Notes.Extra
	for _, kind := range slices.Sorted(maps.Keys(own)) {
		for _, phrase := range own[kind][:min(len(own[kind]), maxRecords)] {
			forms = append(forms, phrase+" @.", "@ "+phrase+".")
		}
	}
	var patients []*accrualv1.Patient
	for i, form := range forms {
		k := i / len(features)
		if k == len(patients) && k < maxRulePatients {
			patients = append(patients, c.patient(nil))
		}
		// A heading reaches no further than its own note.
		p := patients[k%maxRulePatients]
		p.Notes = append(p.Notes, &accrualv1.Note{Date: day.String(), Text: sentence(form, pick(c.maker, features[i%len(features)].Terms.Terms))})
	}
}
