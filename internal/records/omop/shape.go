package omop

import (
	"regexp"
	"strings"
	"sync"

	"github.com/accrual/accrual/internal/codes"
)

// eitherICD stands for a code that both ICD-9 and ICD-10 may have.
const eitherICD codes.System = "icd9 or icd10"

// shape is a form of source value that belongs to one system.
type shape struct {
	form   *regexp.Regexp
	system codes.System
}

func newShape(system codes.System, form string) shape {
	return shape{regexp.MustCompile(`(?i)^(?:` + form + `)$`), system}
}

// shapes lists the forms to try, in order, for a table of each kind.
var shapes = sync.OnceValue(func() map[codes.Kind][]shape {
	// German certainty and side may follow an ICD-10 code.
	const marks = `[-!*+†]?( +[AVGZLRB]{1,2}){0,2}`
	// Outside the conditions, only a point tells a diagnosis from HCPCS J1100, the
	// test B12 or a local number. HCPCS has no Z.
	pointed := []shape{
		newShape(eitherICD, `V\d\d\.\d\d?`),
		newShape(codes.ICD9, `\d{3}\.\d\d?|E\d{3}\.\d`),
		newShape(codes.ICD10, `([A-Z]\d[0-9A-Z]\.[0-9A-Z]{1,4}|Z\d{2,5})`+marks),
	}
	loinc := newShape(codes.LOINC, `[1-9]\d{1,5}-\d`)
	return map[codes.Kind][]shape{
		codes.Diagnoses: {
			// ICD-9 has E000 to E030 and E800 to E999. ICD-10 stops at E90, which is undivided.
			newShape(eitherICD, `V\d\d(\.?\d\d?)?|E(0[0-2]\d|030|8\d\d)\d?`),
			newShape(codes.ICD9, `\d{3,5}|\d{1,3}\.\d\d?|E\d{3}\.\d|E9\d{2,3}`),
			newShape(codes.ICD10, `[A-Z]\d[0-9A-Z](\.?[0-9A-Z]{1,4}|\.)?`+marks),
		},
		codes.Procedures: append([]shape{
			newShape(codes.ICD9Proc, `\d\d\.\d\d?`),
			newShape(codes.OPS, `[135689]-\d\d[0-9A-Z](\.[0-9A-Z]{1,2})?(:[LRB])?`),
			newShape("", `\d+`),
			newShape(codes.ICD10PCS, `\d[0-9A-HJ-NP-Z]{6}`),
		}, pointed...),
		codes.Medications: {
			newShape(codes.NDC, `\d{11}|\d{4,5}-\d{3,4}-\d\d?`),
			newShape(codes.ATC, `[A-Z]\d\d[A-Z]{2}\d\d`),
		},
		codes.Laboratory: append([]shape{loinc}, pointed...),
		codes.Other:      append([]shape{loinc}, pointed...),
	}
})

// systemByShape returns the system that a source value in a table of this kind
// belongs to, eitherICD, or nothing.
func systemByShape(kind codes.Kind, value string) codes.System {
	for _, s := range shapes()[kind] {
		if s.form.MatchString(value) && (s.system != codes.LOINC || checksOut(value)) {
			return s.system
		}
	}
	return ""
}

// checksOut tests the last digit of a LOINC code, which follows Luhn's rule.
func checksOut(code string) bool {
	digits, sum := strings.Replace(code, "-", "", 1), 0
	for i := range len(digits) {
		n := int(digits[len(digits)-1-i]-'0') << (i % 2)
		sum += n/10 + n%10
	}
	return sum%10 == 0
}
