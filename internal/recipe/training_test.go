package recipe_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/accrual/accrual/internal/recipe"
)

const trainable = `name: m
features:
  - {name: age, field: age}
  - {name: ra, codes: {icd10: [M05]}, windows: [1y, all]}
`

const oneStage = "stages: [{name: s, plugin: p}]\n"

func TestErrorsInTraining(t *testing.T) {
	for text, want := range map[string]string{
		"select: {top: 0}":                           "5: top must be a whole number from 1 to 1000",
		"select: {level: chapter}":                   `5: level cannot be "chapter"`,
		"task: count\nselect: {top: 5}":              "6: association needs labels of 0 and 1",
		"task: binary\nexposure: age":                "5: an exposure goes with task count",
		"transforms: [{inputs: [agee], clip: 0.9}]":  `5: input "agee" matches no column or earlier stage (did you mean "age"?)`,
		"transforms: [{inputs: [age], clip: 97.5}]":  "5: clip takes a highest quantile",
		"transforms: [{inputs: [age]}]":              "5: the transform does nothing",
		"transforms: [{inputs: age, missing: mean}]": "5: missing, unless it is median, must be a number",

		"gates: [{name: g, when: {ra: 0}, decide: negative}]":                                          `5: input "ra" matches no column`,
		"gates: [{name: g, when: {age: 0}, decide: negative}]":                                         "5: the recipe has no stages, so its gates must decide everyone",
		oneStage + "gates: [{name: g, decide: negative}]":                                              `6: gate "g" has no when`,
		oneStage + "gates: [{name: s, when: {age: 1}, decide: negative}]":                              `6: a gate and another gate or stage are both named "s"`,
		oneStage + "gates: [{name: g, when: {age: {}}, decide: negative}]":                             "6: age needs at_least or at_most",
		oneStage + "gates: [{name: g, when: {age: 1}, decide: no}]":                                    `6: decide cannot be "no"`,
		oneStage + "gates: [{name: g, when: {age: 1}, decide: negative}, {name: h, decide: positive}]": "6: the gates decide everyone",

		"stages: [{name: s, plugin: p, tune: {params: {a: {log: [0, 1]}}}}]":          "5: a log range lies above 0",
		"stages: [{name: s, plugin: p, tune: {params: {a: {whole: [3, 1]}}}}]":        "5: the range of a must go from its lower end",
		"stages: [{name: s, plugin: p, tune: {params: {a: {uniform: 1}}}}]":           "5: a needs a list of choices, or one of",
		"stages: [{name: s, plugin: p, params: {a: 1}, tune: {params: {a: [1, 2]}}}]": "5: a is both set in params and tuned",
		"stages: [{name: s, plugin: p, tune: {draws: 5}}]":                            "5: tune has no params",
		"stages: [{name: s, plugin: p, file: f, tune: {params: {a: [1]}}}]":           "5: tune does not go with a file",
		"stages: [{name: s, plugin: p, file: f, prepare: [{input: age, scale: 0}]}]":  "5: scale must be above 0",

		oneStage + "blend: {method: fitted, stages: [t]}": `6: there is no stage "t"`,
		oneStage + "blend: {weights: [1]}":                "6: weights must give a number for each stage",
		oneStage + "calibration: {slope: -1}":             "6: slope must be above 0",
		oneStage + "cutoff: {method: paper}":              "6: method paper needs a sensitivity",
		oneStage + "cutoff: {method: f1, sensitivity: 1}": "6: sensitivity does not go with method f1",
		oneStage + "folds: 1":                             "6: folds must be a whole number from 2 to 20",

		oneStage + "variants:\n  x:\n    a: {features: []}":             `8: unknown key "features"`,
		oneStage + "variants:\n  x:\n    a: {}\n    b: {inputs: [sex]}": `9: input "sex" matches no column`,
		oneStage + "variants:\n  x: {a: {}}\n  y: {a: {}}":              `8: two variants are named "a"`,
		oneStage + "variants: [a]":                                      "6: variants must give named changes",
	} {
		if _, err := recipe.Parse("r.yaml", []byte(trainable+text), readList); err == nil || !strings.HasPrefix(err.Error(), "r.yaml:"+want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestVariantsReplaceKeys(t *testing.T) {
	r := parse(t, trainable+oneStage+`select: {top: 5, level: block}
cutoff: {sensitivity: 0.9}
variants:
  learner:
    other: {stages: [{name: t, plugin: q}], cutoff: null}
  codes:
    many: {select: {top: 50}}
    few: {inputs: [selected]}
`)
	brief := func(names ...string) string {
		v, err := r.With(names...)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(v.Stages[0].Plugin, v.Stages[0].Inputs, v.Select.Top, v.Select.Level, v.Cutoff != nil)
	}
	for got, want := range map[string]string{
		brief("other", "many"): "q[] 50 block false",
		brief("few", "other"):  "q[selected] 5 block false",
		brief():                "p[] 5 block true",
		brief("many", "few"):   "many and few are both variants of codes: choose one",
		brief("othre"):         `r.yaml has no variant "othre" (did you mean "other"?): it has other, many, few`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAWrittenModelReadsBack(t *testing.T) {
	r := parse(t, full+"gates: [{name: \"null\", when: {\"ra_*\": {at_least: 1}, ra_all: {at_most: 3}}, decide: positive}]\n")
	odd := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"null", "true", "~", "007", "1e3", "-", "a: b", "#", "*x", "\\", "it's", "<<"}))
	rapid.Check(t, func(rt *rapid.T) {
		number := rapid.Float64Range(1e-300, 1e300)
		stage := r.Stages[1]
		stage.Params = map[string]any{"text": odd.Draw(rt, "text"), "list": []any{0.5 + float64(rapid.Int16().Draw(rt, "n")), true, nil}}
		stage.Inputs, stage.Prepare = []string{"age"}, []recipe.Preparation{{Input: "age", Fill: -number.Draw(rt, "fill"), Min: -1, Max: 1, Scale: number.Draw(rt, "scale")}}
		fit := &recipe.Fit{
			Name: "m", Version: "1.10", Stages: []recipe.Stage{stage},
			Blend:  &recipe.Blend{Stages: []string{"trees"}, Weights: []float64{number.Draw(rt, "weight")}},
			Cutoff: &recipe.Cutoff{Score: new(number.Draw(rt, "score")), Method: recipe.BestF1, CertifiedSensitivity: new(0.5)},
		}
		text := r.Write(fit)
		got, err := recipe.Parse("model.yaml", text, readList)
		if err != nil {
			rt.Fatalf("%v\n%s", err, text)
		}
		if a, b := exported(t, []any{got.Features, got.Version, got.Stages, got.Blend, got.Cutoff}), exported(t, []any{r.Features, fit.Version, fit.Stages, fit.Blend, fit.Cutoff}); a != b {
			rt.Fatalf("got  %s\nwant %s", a, b)
		}
		if gates := fmt.Sprint(got.Gates); gates != "[{null [{ra_1y 1 +Inf} {ra_all 1 3}] positive}]" {
			rt.Fatalf("the gates are %s", gates)
		}
	})
}

func TestSelectedCodesStayOutOfTheCohort(t *testing.T) {
	const excluded = `{group: "icd*", at_most: 0}`
	for _, cohort := range []string{excluded, "[{field: age, at_least: 18}, " + excluded + "]"} {
		r := parse(t, trainable+"  - {name: icd_cancer, codes: {icd10: [C]}}\nselect: {top: 1}\ncohort: "+cohort+"\n"+oneStage)
		text := r.Write(&recipe.Fit{
			Name: "m", Version: "1", Stages: []recipe.Stage{{Name: "s", Plugin: "p", File: "s.json"}},
			Codes: []recipe.SelectedCode{{Name: "icd10_M06", System: "icd10", Text: "M06"}},
		})
		if got, want := fmt.Sprint(parse(t, string(text)).Cohort), fmt.Sprint(r.Cohort); got != want {
			t.Errorf("the model's cohort is\n%s, and the recipe's\n%s", got, want)
		}
	}
}
