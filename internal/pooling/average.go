package pooling

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
)

const linearPlugin = "linear"

var linkNames = map[pluginv1.Link]string{pluginv1.Link_LINK_LOGIT: "logit", pluginv1.Link_LINK_LOG: "log", pluginv1.Link_LINK_IDENTITY: "identity"}

// line is a linear model on its features' raw scale, with any calibration taken in.
type line struct {
	*bundle.Bundle
	card         *accrualv1.ModelCard
	link         pluginv1.Link
	intercept    float64
	coefficients map[string]float64
}

func readLine(ctx context.Context, b *bundle.Bundle, loader pipeline.Loader) (*line, error) {
	r := b.Recipe
	if len(r.Stages) != 1 || r.Stages[0].Plugin != linearPlugin || r.Subject == recipe.Site {
		return nil, fault.Refused.Errorf("only a model of patients, visits or rows that is one linear stage can be averaged")
	}
	m, err := pipeline.Load(ctx, b, loader)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	if m.Card.GetSubjects() == 0 {
		return nil, fault.Refused.Errorf("it has no card that gives its number of training subjects, by which it would be weighted")
	}
	weights, err := m.Coefficients(ctx)
	inspections, inspectErr := m.Inspect(ctx)
	if err := cmp.Or(err, inspectErr); err != nil || weights == nil {
		return nil, cmp.Or(err, fault.Refused.Errorf("its plugin does not give its coefficients"))
	}
	own := inspections[0].GetCoefficients()
	l := &line{Bundle: b, card: m.Card, link: m.Link(), intercept: own[len(own)-1], coefficients: map[string]float64{}}
	if _, slope, intercept := pipeline.Final(r, r.Blend, r.Calibration); slope != nil {
		l.intercept = slope[0]*l.intercept + intercept
	}
	for i, name := range m.Columns {
		if name != r.Exposure && (weights[i] != 0 || r.Subject == recipe.Row) {
			l.coefficients[name] = weights[i]
		}
	}
	for _, p := range r.Stages[0].Prepare {
		if w, ok := l.coefficients[p.Input]; ok {
			l.coefficients[p.Input], l.intercept = w/p.Scale, l.intercept-w*p.Center/p.Scale
		}
	}
	return l, nil
}

// differs names what keeps two models' coefficients from meaning the same, or is empty.
func (l *line) differs(other *line) string {
	a, b := l.Recipe, other.Recipe
	switch {
	case a.Subject != b.Subject || l.link != other.link || a.Exposure != b.Exposure:
		return "subject, task or exposure"
	case !reflect.DeepEqual(a.Features, b.Features) || !reflect.DeepEqual(a.Notes, b.Notes),
		a.Subject == recipe.Row && !slices.Equal(slices.Sorted(maps.Keys(l.coefficients)), slices.Sorted(maps.Keys(other.coefficients))):
		return "features"
	case !reflect.DeepEqual(a.Cohort, b.Cohort) || !reflect.DeepEqual(a.Gates, b.Gates):
		return "cohort or gates"
	}
	return ""
}

// Average is the mean of linear models.
type Average struct {
	// Model has no cutoff, no code map and no card yet, and the first model's name.
	Model    *bundle.Bundle
	Card     *accrualv1.ModelCard
	Warnings []string
}

// Models averages linear models of the same features, each weighted by its training subjects.
func Models(ctx context.Context, models []*bundle.Bundle, loader pipeline.Loader) (_ *Average, err error) {
	if len(models) < 2 || len(models) > MaxSources {
		return nil, fault.Invalid.Errorf("an average takes from 2 to %d models", MaxSources)
	}
	lines := make([]*line, len(models))
	for i, b := range models {
		if lines[i], err = readLine(ctx, b, loader); err != nil {
			return nil, fault.KindOf(err).Errorf("model %d, %s: %w", i+1, b.Recipe.Name, err)
		}
		if what := lines[0].differs(lines[i]); what != "" {
			return nil, fault.Refused.Errorf("models 1 and %d differ in their %s: train each from the same recipe, with no automatic selection", i+1, what)
		}
		if k := slices.IndexFunc(lines[:i], lines[i].repeats); k >= 0 {
			return nil, fault.Refused.Errorf("models %d and %d are the same fit, or fits of the same patients: give each hospital's once", k+1, i+1)
		}
	}
	a := &Average{Card: poolCards(lines)}
	stage, file, err := a.stage(lines)
	if err != nil {
		return nil, err
	}
	first, files := models[0], maps.Clone(models[0].Files)
	stage.File = bundle.Add(files, stage.File, file)
	b, err := bundle.New(bundle.RecipeFile, first.Recipe.Write(&recipe.Fit{Name: first.Recipe.Name, Version: "1", Stages: []recipe.Stage{stage}}), files)
	if err != nil {
		return nil, fault.Refused.Errorf("the average cannot be saved: %w", err)
	}
	a.Model, err = bundle.New(bundle.RecipeFile, b.Recipe.Rewrite(map[string]string{"code_map": ""}), files)
	return a, err
}

func (l *line) repeats(other *line) bool {
	own, others := l.card.GetTrainingSets(), other.card.GetTrainingSets()
	return l.Digest == other.Digest || maps.Equal(l.coefficients, other.coefficients) && len(l.coefficients) > 0 ||
		len(own) > 0 && len(others) > 0 && own[len(own)-1].GetDigest() == others[len(others)-1].GetDigest()
}

// stage returns the average's, and its file in the linear plugin's format.
func (a *Average) stage(lines []*line) (recipe.Stage, []byte, error) {
	type column struct {
		Name        string  `json:"name"`
		Coefficient float64 `json:"coefficient"`
	}
	intercept, sums := 0.0, map[string]float64{}
	for _, l := range lines {
		share := float64(l.card.GetSubjects()) / float64(a.Card.GetSubjects())
		intercept += share * l.intercept
		for name, w := range l.coefficients {
			sums[name] += share * w
		}
	}
	if len(sums) == 0 {
		return recipe.Stage{}, nil, fault.Refused.Errorf("none of the models uses any feature")
	}
	stage := recipe.Stage{Name: lines[0].Recipe.Stages[0].Name, Plugin: linearPlugin, File: "average.linear.json", Inputs: slices.Sorted(maps.Keys(sums))}
	var columns []column
	for _, name := range stage.Inputs {
		columns = append(columns, column{name, sums[name]})
		if p := a.prepare(name, lines); !math.IsNaN(p.Fill) || !math.IsInf(p.Min, 0) || !math.IsInf(p.Max, 0) {
			stage.Prepare = append(stage.Prepare, p)
		}
	}
	file, err := json.MarshalIndent(map[string]any{"format": "accrual-linear", "version": 1, "link": linkNames[lines[0].link], "intercept": intercept, "columns": columns}, "", " ")
	return stage, file, err
}

// prepare fills with the weighted mean of the models' fills, and clips at their widest limits.
func (a *Average) prepare(name string, lines []*line) recipe.Preparation {
	out, filled, size, first := recipe.Unprepared(name), 0.0, 0.0, true
	for _, l := range lines {
		own, all := recipe.Unprepared(name), l.Recipe.Stages[0].Prepare
		if i := slices.IndexFunc(all, func(p recipe.Preparation) bool { return p.Input == name }); i >= 0 {
			own = all[i]
		}
		if n := float64(l.card.GetSubjects()); !math.IsNaN(own.Fill) {
			filled, size = filled+n*own.Fill, size+n
		}
		if l.coefficients[name] == 0 {
			continue
		}
		const clipped = "the models clip some features at different limits: the average takes the widest, and beyond the others its score is not the mean of theirs"
		if first {
			out.Min, out.Max, first = own.Min, own.Max, false
		} else if (own.Min != out.Min || own.Max != out.Max) && !slices.Contains(a.Warnings, clipped) {
			a.Warnings = append(a.Warnings, clipped)
		}
		out.Min, out.Max = min(out.Min, own.Min), max(out.Max, own.Max)
	}
	out.Fill = filled / size
	return out
}
