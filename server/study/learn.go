package study

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/review"
	"github.com/accrual/accrual/internal/training"
)

// lesson is what a refit reads of a study, at one moment.
type lesson struct {
	*definition
	history review.History
	// labelled and stored are the charts that are eligible or not. Each record is read
	// as of its label's date, or the model would learn from what happened afterwards.
	labelled []*chart
	stored   []record
	// heldOut is the chosen version's, for the charts that it learned from.
	heldOut map[int64]training.HeldOut
}

// outcome is what a refit found.
type outcome struct {
	// version is nil if nothing was fitted. model and heldOut are its files.
	version        *accrualv1.StudyVersion
	model, heldOut []byte
	// cutoff, which may be nil, is for the best version if certified is set.
	cutoff    *accrualv1.Cutoff
	certified bool
	problem   string
}

func (s *Service) readLesson(st *study) (l *lesson, err error) {
	l = &lesson{heldOut: map[int64]training.HeldOut{}}
	if l.definition, err = s.define(st); err != nil {
		return nil, err
	}
	if l.history, l.labelled, err = st.history(); err != nil {
		return nil, err
	}
	l.labelled = slices.DeleteFunc(l.labelled, func(c *chart) bool { return c.verdict != eligible && c.verdict != ineligible })
	if l.stored, err = st.records(true, `c.turn > 0 AND NOT c.excluded AND c.verdict IN ($2, $3) ORDER BY c.turn`, int32(eligible), int32(ineligible)); err != nil {
		return nil, err
	}
	dates := map[int64]string{}
	var lot int64
	var asOf string
	err = st.each(`SELECT lot, as_of FROM study_labels WHERE study = $1 ORDER BY lot, revision`, []any{&lot, &asOf}, func() error {
		dates[lot] = asOf
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range l.stored {
		l.stored[i].asOf = dates[l.stored[i].lot]
	}
	// The file has two results for each chart: by score, and then by rank.
	file, err := st.file(st.Chosen.Digest + heldOutFile)
	for pair := range slices.Chunk(appendDecoded(nil, file), 2) {
		l.heldOut[pair[0].lot] = training.HeldOut{Score: pair[0].score, ByRank: pair[len(pair)-1].score}
	}
	return l, err
}

// learn fits a version, judges it against the chosen one, and certifies the better. The
// outcome holds after an error too.
func (s *Service) learn(ctx context.Context, l *lesson) (o outcome, err error) {
	if err := l.dropFaulty(); err != nil || l.chosen == nil && len(l.stored) == 0 {
		return o, err
	} else if len(l.stored) == 0 {
		return outcome{certified: true, cutoff: l.certify(nil, l.chosen.Bundle)}, nil
	}
	job := training.NewJob(s.config.Plugins, &accrualv1.JobOptions{Seed: binary.LittleEndian.Uint64(l.secret) % 1e9}, false, nil)
	defer job.Close()
	live, learnedFrom, err := s.liveScores(ctx, job, l)
	if err != nil {
		return o, err
	}
	if o.certified = true; learnedFrom != "" {
		o.cutoff, o.problem = l.certify(nil, l.chosen.Bundle), fmt.Sprintf("%s has learned from %s, so their labels cannot certify it: give the study a recipe too", l.Model, learnedFrom)
	} else if l.chosen != nil {
		o.cutoff = l.certify(live, l.chosen.Bundle)
	}
	positives := 0
	for _, c := range l.labelled {
		if c.verdict == eligible {
			positives++
		}
	}
	onlyRules := l.draft == nil && len(l.start.recipe.Stages) == 0
	if min(positives, len(l.labelled)-positives) < training.MinClass || onlyRules || learnedFrom != "" && l.draft == nil {
		return o, nil
	}
	trained, err := l.fit(ctx, job)
	if err != nil {
		return o, err
	}
	fresh := make(map[int64]training.HeldOut, len(trained.HeldOut))
	var file []result
	for _, h := range trained.HeldOut {
		lot := l.lot(h.ID)
		fresh[lot], file = h, append(file, result{lot: lot, score: h.Score}, result{lot: lot, score: h.ByRank})
	}
	if learnedFrom != "" {
		live = nil // Its scores of its own training patients would beat any honest ones.
	}
	v := review.Judge(l.compare(live, fresh))
	v.Digest, v.Labels, v.Positives = trained.Model.Digest, uint32(len(l.labelled)), uint32(positives)
	if v.GetPromoted() {
		if o.model, err = trained.Model.Pack(); err != nil {
			return o, err
		}
		o.heldOut, o.cutoff, o.problem = encode(file), l.certify(fresh, trained.Model), ""
	}
	o.version = v
	return o, nil
}

// dropFaulty leaves out the records that cannot be read, which would fail every refit.
func (l *lesson) dropFaulty() error {
	if l.Rows {
		return nil
	}
	i, kept := 0, 0
	for some := range slices.Chunk(l.stored, readPatients) {
		list, err := patients(some)
		if err != nil {
			return err
		}
		subjects, _, err := l.examine(l.origins(), list, features.Options{})
		if err != nil {
			return err
		}
		for _, subject := range subjects {
			if i++; subject.Err == nil {
				l.labelled[kept], l.stored[kept] = l.labelled[i-1], l.stored[i-1]
				kept++
			}
		}
	}
	l.labelled, l.stored = l.labelled[:kept], l.stored[:kept]
	return nil
}

// feed gives a job the labels and the records.
func (l *lesson) feed(add func(*accrualv1.Charts) error) (err error) {
	charts := &accrualv1.Charts{}
	for i, c := range l.labelled {
		label := &accrualv1.Label{Id: l.stored[i].patient, Value: c.value(), Sampling: byRank}
		if c.drawn {
			label.Sampling = atRandom
		}
		charts.Labels = append(charts.Labels, label)
	}
	if !l.Rows {
		charts.CompleteSystems = l.needs().Systems
	}
	// The limits on features are for one message, and unpacked records take several times their size.
	for some := range slices.Chunk(l.stored, readPatients) {
		if err == nil && l.Rows {
			charts.Table, err = l.table(some, l.columns)
		} else if err == nil {
			charts.Patients, err = patients(some)
		}
		if err == nil {
			err, charts = add(charts), &accrualv1.Charts{}
		}
	}
	return err
}

func (l *lesson) fit(ctx context.Context, job *training.Job) (*training.Trained, error) {
	target, number := l.Settings.GetSensitivity(), strconv.Itoa(l.Versions+1)
	if l.draft == nil {
		return job.Adapt(ctx, l.start.Bundle, &accrualv1.AdaptOptions{Refit: true, Sensitivity: &target, Name: l.name, Version: number + "-local"}, l.feed)
	}
	r := *l.draft.recipe
	r.Name, r.Version, r.Cutoff = l.name, number, &recipe.Cutoff{Method: recipe.Certified, Sensitivity: &target}
	return job.Train(ctx, training.Draft{Bundle: l.draft.Bundle, Recipe: &r}, l.feed)
}

// liveScores returns scores of the chosen version that owe nothing to the charts' own
// labels, unless the study began from a model that has learned from some of the charts.
func (s *Service) liveScores(ctx context.Context, job *training.Job, l *lesson) (scores map[int64]training.HeldOut, learnedFrom string, err error) {
	if l.chosen == nil {
		return nil, "", nil
	}
	// An overlap may show only once there are many labels, by when the model has been adapted.
	if l.imported(l.Chosen) {
		m, err := s.acquire(ctx, l.start)
		if err != nil {
			return nil, "", err
		}
		defer m.Release()
		if learnedFrom, err = job.LearnedFrom(m.Model, l.feed); err != nil {
			return nil, "", err
		}
	}
	unseen := slices.DeleteFunc(slices.Clone(l.stored), func(r record) bool { _, ok := l.heldOut[r.lot]; return ok })
	results, _, err := s.score(ctx, l.definition, l.chosen, unseen)
	for _, r := range results {
		if !math.IsNaN(r.score) {
			l.heldOut[r.lot] = training.HeldOut{Score: r.score, ByRank: r.score}
		}
	}
	return l.heldOut, learnedFrom, err
}

// compare takes no live scores for random order.
func (l *lesson) compare(live, fresh map[int64]training.HeldOut) (out review.Comparison) {
	for _, c := range l.labelled {
		old, scored := live[c.lot]
		if h, ok := fresh[c.lot]; ok && (scored || live == nil) {
			out.Labels, out.InSample = append(out.Labels, c.value()), append(out.InSample, c.drawn)
			out.Live, out.Candidate = append(out.Live, old.Score), append(out.Candidate, h.Score)
		}
	}
	return out
}

// certify sets a model's cutoff on the eligible patients of the random sample alone.
func (l *lesson) certify(scores map[int64]training.HeldOut, model *bundle.Bundle) *accrualv1.Cutoff {
	var positives []training.HeldOut
	for _, c := range l.labelled {
		if h, ok := scores[c.lot]; ok && c.drawn && c.verdict == eligible {
			positives = append(positives, h)
		}
	}
	var imported *accrualv1.Cutoff
	if l.draft == nil || model.Digest == l.Start.Digest {
		imported = given(model.Recipe)
	}
	if positives == nil {
		return imported
	}
	c := training.Certify(positives, l.Settings.GetSensitivity())
	if c.GetCertifiedSensitivity() < c.GetTarget() {
		// Too few positives never raise an imported cutoff.
		c.Score = min(c.GetScore(), cmp.Or(imported, c).GetScore())
	}
	return c
}
