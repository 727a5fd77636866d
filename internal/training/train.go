package training

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/evaluate"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records/intake"
)

// fewPatients of a class give a model and measures that are mostly chance.
const fewPatients = 30

// Trained is a model, and what training found.
type Trained struct {
	Model      *bundle.Bundle
	Card       *accrualv1.ModelCard
	Assessment *accrualv1.Assessment
	// Sites is nil unless the model is of sites.
	Sites *accrualv1.SiteValidation
	// HeldOut has each subject, when the model has a cutoff.
	HeldOut []HeldOut

	dependence []*accrualv1.Dependence
}

// Train fits a draft to all the labelled subjects. It cross-validates the whole of
// that work when the recipe has a cutoff or folds, or the job a report.
func (j *Job) Train(ctx context.Context, draft Draft, feed Feed) (*Trained, error) {
	data, err := j.collect(ctx, []Draft{draft}, feed)
	if err != nil {
		return nil, err
	}
	d, r, seed := data[0], draft.Recipe, j.options.GetSeed()
	rows := d.rows[0]
	if d.rows[1] != nil {
		return nil, fault.Invalid.Errorf("only a comparison takes a second cohort")
	}
	if err := d.checkLabels(r.Task, rows); err != nil {
		return nil, j.withLeftOut(err)
	}
	f, err := j.newFitter(ctx, draft, d)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(j.withLeftOut(f.checkEnough(rows)), j.checkShares(r)); err != nil {
		return nil, err
	}
	if n := d.census(rows); r.Task == recipe.Binary && min(n.ofClass[0], n.ofClass[1]) < j.minPatients {
		return nil, fault.Refused.Errorf("a shareable model needs %d patients of each class, and there are %d positive and %d negative", j.minPatients, n.ofClass[1], n.ofClass[0])
	}
	validated := r.Cutoff != nil || r.Folds > 0 || j.options.GetReport()
	var smaller [][]lesson
	if j.meter.plan(f.fits()); validated {
		smaller = f.halvings(rows, derive(seed, smallerFits))
		j.meter.plan(f.fits() * (f.folds + 2*len(smaller)))
	}

	j.meter.begin("fitting")
	probes := rows[:min(len(rows), probeRows)]
	final, err := f.fitRanked(ctx, rows, probes, derive(seed, finalFit), true)
	if err != nil {
		return nil, err
	}
	a := &accrualv1.Assessment{}
	if validated {
		j.meter.begin("cross-validating")
		if a, err = f.validate(ctx, rows, final, smaller); err != nil {
			return nil, err
		}
	}
	j.meter.begin("checking the model")
	return f.finish(ctx, final, rows, a)
}

// withLeftOut adds the labels that were not used to an error about too few, whose cause they may be.
func (j *Job) withLeftOut(err error) error {
	if fault.KindOf(err) == fault.Refused {
		for _, line := range j.leftOut {
			err = fmt.Errorf("%w (%s)", err, line)
		}
	}
	return err
}

func (f *fitter) validate(ctx context.Context, rows []uint32, final *fitted, smaller [][]lesson) (*accrualv1.Assessment, error) {
	seed, r := f.job.options.GetSeed(), f.recipe
	held, err := f.heldOut(ctx, rows, seed)
	if err != nil {
		return nil, err
	}
	a := &accrualv1.Assessment{
		Cutoff: f.setCutoff(rows, held, final, seed),
		Method: fmt.Sprintf("Each subject was scored by a fit on the other folds of %d, grouped by patient, with selection, scaling, tuning and calibration done afresh in each.", f.folds),
	}
	if a.GetCutoff() != nil && r.Cutoff.Method != recipe.Given {
		a.Method += " The cutoff was set on these same scores, so the sensitivity to rely on is the one that it vouches for."
	}
	run := f.data.run(r, f.gates, f.asRecipe(a.GetCutoff()), rows, held.scores)
	if a.Evaluation, err = measure(ctx, r.Task, []evaluate.Run{run}, f.job.measureOptions(r.Cutoff)); err != nil {
		return nil, err
	}
	for _, lessons := range smaller {
		p, err := f.learningPoint(ctx, lessons)
		if fault.KindOf(err) == fault.Refused {
			continue // So few subjects may leave a stage no input.
		} else if err != nil {
			return nil, err
		}
		a.LearningCurve = append(a.LearningCurve, p)
	}
	if smaller != nil {
		last, kept := f.point([]lesson{{rows: rows}}, a.GetEvaluation()), 1-1/float64(f.folds)
		last.Subjects, last.Positives = kept*last.GetSubjects(), kept*last.GetPositives()
		a.LearningCurve = append(a.LearningCurve, last)
	}
	return a, nil
}

// caution warns of labels that make the measures doubtful.
func (j *Job) caution(d *Data, task recipe.Task, rows []uint32) {
	n := d.census(rows)
	class, patients := "positive", n.ofClass[1]
	if n.ofClass[0] < patients {
		class, patients = "negative", n.ofClass[0]
	}
	if task == recipe.Binary && patients < fewPatients {
		j.warn(fmt.Sprintf("too few %ss to rely on: with %s the result is very uncertain; review more charts, until there are %d or more",
			class, intake.Plural(patients, class+" patient"), fewPatients))
	}
	if d.sampling(rows) == partlyRanked {
		j.warn("some charts were reviewed in the order of their scores, so the measures describe these labels and not the cohort")
	}
}

const partlyRanked = "partly ranked"

func (c *cohorts) sampling(rows []uint32) string {
	has := func(s accrualv1.Sampling) bool {
		return slices.ContainsFunc(rows, func(row uint32) bool { return c.subjects[row].sampling == s })
	}
	switch {
	case has(accrualv1.Sampling_SAMPLING_RANKED):
		return partlyRanked
	case has(accrualv1.Sampling_SAMPLING_UNSPECIFIED):
		return "taken as random"
	default:
		return "random"
	}
}
