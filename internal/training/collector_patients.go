package training

import (
	"cmp"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
)

// labelled cuts patients down to what has a label, and gives each its as-of date.
func (in *collector) labelled(cohort int, patients []*accrualv1.Patient) (kept []*accrualv1.Patient, subjects int, err error) {
	labels := in.labels[cohort]
	for _, p := range patients {
		if in.visits {
			if p.GetVisits() != nil {
				p.Visits = slices.DeleteFunc(p.Visits, func(v *accrualv1.Visit) bool { return labels[v.GetId()] == nil })
			}
			if len(p.GetVisits()) > 0 {
				kept, subjects = append(kept, p), subjects+len(p.GetVisits())
			}
			continue
		}
		l := labels[p.GetId()]
		if l == nil {
			continue
		}
		if p.AsOf = cmp.Or(l.asOf, p.GetAsOf()); p.GetAsOf() == "" && in.asOf == 0 && dated(p) {
			if in.undated = true; in.needsAsOf {
				return nil, 0, fault.Invalid.Errorf("the records have dates, and %s has no as-of date: add an as_of column with the day of each chart review, "+
					"or give one day for all with --as-of (job.as_of in a request); otherwise the model would learn from what happened afterwards", l.place())
			}
		}
		kept, subjects = append(kept, p), subjects+1
	}
	return kept, subjects, nil
}

func dated(p *accrualv1.Patient) bool {
	return slices.ContainsFunc(p.GetEvents(), func(e *accrualv1.Event) bool { return e.GetDate() != "" || e.GetEndDate() != "" }) ||
		slices.ContainsFunc(p.GetNotes(), func(n *accrualv1.Note) bool { return n.GetDate() != "" })
}

func (in *collector) addPatients(cohort int, patients []*accrualv1.Patient) error {
	patients, subjects, err := in.labelled(cohort, patients)
	if err != nil || subjects == 0 {
		return err
	}
	first := len(in.arrivals)
	if err := in.enterPatients(cohort, patients); err != nil {
		return err
	}
	for _, v := range in.views {
		if v.plan == nil {
			return fault.Invalid.Errorf("%s takes a ready table of its features, not patients", v.recipe.Name)
		}
		if err := in.spend(subjects * len(v.columns)); err != nil {
			return err
		}
		if v.jobs[cohort] == nil {
			if v.jobs[cohort], err = v.plan.NewJob(features.Options{AsOf: in.demographics.AsOf(), CompleteSystems: in.systems[cohort]}); err != nil {
				return err
			}
		}
		t := v.jobs[cohort].Patients(patients)
		for i, s := range t.Subjects {
			a := &in.arrivals[first+i]
			if s.Err != nil {
				return fault.Invalid.Errorf("the subject of %s: %w", a.place(), s.Err)
			}
			v.tally.Add(s.Warnings, s.Excluded, "")
			a.excluded, v.incomplete = a.excluded || s.Excluded, append(v.incomplete, s.Incomplete)
		}
		v.arrived.addAll(t.Values, len(t.Subjects), len(v.columns))
	}
	for _, p := range in.pools {
		if err := p.Add(patients); err != nil {
			return fault.Invalid.Wrap(err)
		}
	}
	return nil
}

// enterPatients enters each subject, in the order that every plan gives them.
func (in *collector) enterPatients(cohort int, patients []*accrualv1.Patient) error {
	facts := make([]*accrualv1.Patient, len(patients))
	prints := make(map[string]uint64, len(patients))
	for i, p := range patients {
		facts[i] = &accrualv1.Patient{Id: p.GetId(), BirthDate: p.GetBirthDate(), Age: p.Age, Sex: p.GetSex(), AsOf: p.GetAsOf(), Visits: p.GetVisits()}
		if prints[p.GetId()] = patientPrint(p); p.GetId() == "" {
			return fault.Invalid.Errorf("the patient of the visit on %s has no id, which keeps a patient's visits in one fold", in.labels[cohort][p.GetVisits()[0].GetId()].place())
		}
	}
	t := in.demographics.Patients(facts)
	for i, id := range t.IDs {
		l := in.labels[cohort][id]
		if err := in.arrive(cohort, l); err != nil {
			return err
		}
		l.patient = strings.Clone(cmp.Or(t.Subjects[i].PatientID, id))
		l.print, in.latest = prints[l.patient], max(in.latest, t.Subjects[i].AsOf)
		l.age, l.sex = groupsOf(t.Values[3*i], t.Values[3*i+1], t.Values[3*i+2])
	}
	return nil
}
