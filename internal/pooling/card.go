package pooling

import (
	"fmt"
	"maps"
	"math"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/pipeline"
)

func poolCards(lines []*line) *accrualv1.ModelCard {
	card := &accrualv1.ModelCard{
		Shareable: true, Lineage: &accrualv1.Lineage{},
		Stages: []*accrualv1.StageCard{{Name: lines[0].Recipe.Stages[0].Name, Plugin: linearPlugin, StoredRows: new(uint64(0))}},
	}
	lineage, support := card.GetLineage(), map[string]uint32{}
	for _, l := range lines {
		// No card of a real model comes near the limit, and the sums must not wrap.
		l.card.Subjects = min(l.card.GetSubjects(), math.MaxUint32/MaxSources)
		card.Subjects, card.Patients, card.Positives = card.GetSubjects()+l.card.GetSubjects(), card.GetPatients()+l.card.GetPatients(), card.GetPositives()+l.card.GetPositives()
		card.Shareable, card.TrainingSets = card.GetShareable() && l.card.GetShareable(), append(card.TrainingSets, l.card.GetTrainingSets()...)
		lineage.Parents, lineage.Earlier = append(lineage.Parents, l.Digest), append(lineage.Earlier, pipeline.Ancestors(l.card)...)
		if c := l.Recipe.Cutoff; c != nil && c.Sensitivity != nil {
			lineage.TargetSensitivity = new(max(lineage.GetTargetSensitivity(), *c.Sensitivity))
		}
		for _, s := range l.card.GetSupport() {
			support[s.GetFeature()] += s.GetPatients()
		}
	}
	slices.Sort(lineage.Earlier)
	lineage.Earlier = slices.Compact(lineage.GetEarlier())
	lineage.Changes = []string{fmt.Sprintf("the coefficients of %d models are averaged, each weighted by its training subjects", len(lines))}
	for _, name := range slices.Sorted(maps.Keys(support)) {
		card.Support = append(card.Support, &accrualv1.Support{Feature: name, Patients: support[name]})
	}
	card.Statistics = poolStatistics(lines)
	return card
}

// poolStatistics describes the training subjects of all the models together. A figure
// that one of them suppresses stays unset.
func poolStatistics(lines []*line) (pooled []*accrualv1.FeatureStatistics) {
	type sums struct {
		// counted, gapped and measured count the cards that give each sort of figure.
		counted, gapped, measured                 int
		patients                                  uint32
		subjects, missing, known, values, squares float64
	}
	all := map[string]*sums{}
	for _, l := range lines {
		for _, s := range l.card.GetStatistics() {
			if all[s.GetFeature()] == nil {
				all[s.GetFeature()], pooled = &sums{}, append(pooled, &accrualv1.FeatureStatistics{Feature: s.GetFeature()})
			}
			t, n := all[s.GetFeature()], float64(l.card.GetSubjects())
			if s.Patients != nil {
				t.counted, t.patients = t.counted+1, t.patients+s.GetPatients()
			}
			if s.MissingShare != nil {
				t.gapped, t.subjects, t.missing = t.gapped+1, t.subjects+n, t.missing+n*s.GetMissingShare()
			}
			if known, mean, spread := n*(1-s.GetMissingShare()), s.GetMean(), s.GetStandardDeviation(); s.Mean != nil && s.StandardDeviation != nil {
				t.measured, t.known, t.values, t.squares = t.measured+1, t.known+known, t.values+known*mean, t.squares+(known-1)*spread*spread+known*mean*mean
			}
		}
	}
	for _, s := range pooled {
		t := all[s.GetFeature()]
		if t.counted == len(lines) {
			s.Patients = &t.patients
		}
		if t.gapped == len(lines) {
			s.MissingShare = new(t.missing / t.subjects)
		}
		if mean := t.values / t.known; t.measured == len(lines) && t.known > 1 {
			s.Mean, s.StandardDeviation = &mean, new(math.Sqrt(max(0, t.squares-t.known*mean*mean)/(t.known-1)))
		}
	}
	return pooled
}
