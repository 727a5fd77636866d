package report

import (
	"math"
	"strconv"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/evaluate"
)

// undefined stands for a figure that is not defined.
const undefined = "–"

type wording struct {
	label  string
	format func(float64) string
}

var wordings = map[string]wording{
	"auc":                 {"AUC", decimal},
	"auprc":               {"AUPRC", decimal},
	"brier":               {"Brier score", decimal},
	"log_loss":            {"Log loss", decimal},
	"prevalence":          {"Prevalence", percent},
	"sensitivity":         {"Sensitivity", percent},
	"recall":              {"Recall", percent},
	"specificity":         {"Specificity", percent},
	"ppv":                 {"PPV", percent},
	"precision":           {"Precision", percent},
	"npv":                 {"NPV", percent},
	"f1":                  {"F1", decimal},
	"accuracy":            {"Accuracy", percent},
	"error_rate":          {"Error rate", percent},
	"expected_error":      {"Expected error", percent},
	"true_positives":      {"True positives", count},
	"true_negatives":      {"True negatives", count},
	"false_positives":     {"False positives", count},
	"false_negatives":     {"False negatives", count},
	"false_positive_rate": {"False positive rate", percent},
	"false_negative_rate": {"False negative rate", percent},
	"review_share":        {"Share to review", percent},
	"review_count":        {"Number to review", count},
	"eligible_lost":       {"Eligible lost", count},
	"ineligible_spared":   {"Ineligible spared", percent},
	"hours_saved":         {"Hours saved", count},
	"interval_coverage":   {"Within the 90% interval", percent},
	"spearman":            {"Spearman correlation", decimal},
	"r2":                  {"R²", decimal},
	"rmse":                {"RMSE", significant},
	"mae":                 {"MAE", significant},
	"top_30_auc":          {"Top 30% AUC", decimal},
	"bottom_30_auc":       {"Bottom 30% AUC", decimal},
}

// wordingOf leaves the class and the cutoff of a measure to its table's title.
func wordingOf(name string) wording {
	base := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "macro_"), "negative_"), atTarget)
	if w, known := wordings[base]; known {
		return w
	}
	return wording{name, significant}
}

// fixed adds places until a value that is not 0, or not whole, does not look so.
func fixed(v float64, places int, whole float64) string {
	if math.IsNaN(v) {
		return undefined
	}
	for most := places + 3; places < most; places++ {
		unit := math.Pow(10, -float64(places)) / 2
		if (v == 0 || math.Abs(v) > unit) && (v >= whole || whole-v > unit) {
			break
		}
	}
	return strconv.FormatFloat(v, 'f', places, 64)
}

func decimal(v float64) string { return fixed(v, 3, 1) }

func percent(v float64) string {
	if math.IsNaN(v) {
		return undefined
	}
	if v > 0 && v < 0.01 {
		return fixed(100*v, 2, 100) + "%"
	}
	return fixed(100*v, 1, 100) + "%"
}

// count keeps a decimal place for a small mean, and separates thousands.
func count(v float64) string {
	if math.Abs(v) < 100 || math.IsNaN(v) {
		return strings.TrimSuffix(fixed(v, 1, 0), ".0")
	}
	text := strconv.FormatFloat(v, 'f', 0, 64)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func significant(v float64) string {
	if size := math.Abs(v); size > 0 && size < 1e-4 {
		return strconv.FormatFloat(v, 'e', 2, 64)
	} else if size > 0 && size < 100 {
		return strconv.FormatFloat(v, 'f', 2-int(math.Floor(math.Log10(size))), 64)
	}
	return count(v)
}

// measureCell is empty for a measure that was not taken.
func measureCell(m *accrualv1.Measure) cell {
	if m == nil {
		return cell{}
	}
	format := wordingOf(m.GetName()).format
	value, low, high := evaluate.Figures(m)
	c := cell{Text: format(value)}
	if low < 0 {
		c.Interval = format(low) + " to " + format(high)
	} else if low <= high {
		c.Interval = strings.TrimSuffix(format(low), "%") + "–" + format(high)
	}
	return c
}

func join(separator string, parts ...string) string {
	return strings.Join(filter(parts, func(part string) bool { return part != "" }), separator)
}

func whole[T int | uint32](n T) string { return count(float64(n)) }

func pValue(p float64) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return "p = " + decimal(p)
}
