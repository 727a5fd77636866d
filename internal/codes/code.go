package codes

import (
	"bytes"
	"slices"
	"strings"
)

// Status tells whether a code can be matched.
type Status uint8

// The statuses.
const (
	Valid Status = iota
	// RuledOut is a diagnosis marked as excluded or only suspected.
	RuledOut
	// Malformed does not have the shape of its system's codes.
	Malformed
	NoSystem
	NoCode
)

// WellFormed reports whether the code shows that its system is in use.
func (s Status) WellFormed() bool { return s == Valid || s == RuledOut }

// Code is a code with its spelling settled.
type Code struct {
	System System
	// Key is equal for all spellings of a code, and sorts in the system's order.
	Key    []byte
	Status Status
}

// Parse reads a code as a record gives it, building its key in buf. The code
// may carry its system, as ICD10:M05.9 does; no system is ever guessed. Of a pair
// such as M05.9† G63.6* it reads the first.
func Parse(buf []byte, system, code string) Code {
	c, _ := ParsePair(buf, system, code)
	return c
}

// ParsePair is Parse that also returns the text of any further ICD-10 codes, which
// are in the system of the first.
func ParsePair(buf []byte, system, code string) (c Code, further string) {
	c = Code{System: ParseSystem(system)}
	code = strings.TrimSpace(code)
	if name, rest, ok := strings.Cut(code, ":"); ok && (c.System == "" || c.System.BuiltIn()) {
		switch named := ParseSystem(name); {
		case !named.BuiltIn():
		case c.System == "", c.System == ICD10 && named.isICD10():
			c.System, code = named, strings.TrimSpace(rest)
		case slices.Contains(named.Covers(), c.System):
			code = strings.TrimSpace(rest)
		}
	}
	if c.System.isICD10() {
		code, further = cutPair(code)
	}
	switch {
	case code == "":
		c.Status = NoCode
	case c.System == "":
		c.Status = NoSystem
	default:
		c.Key, c.Status = key(buf[:0], c.System, code, false)
	}
	return c, further
}

// cutPair cuts before a second ICD-10 code: a space, a letter and two digits. The
// text before it must be more than a category, since S72 X01 may be one code.
func cutPair(code string) (first, further string) {
	for i := 4; i+3 < len(code); i++ {
		if code[i] == ' ' && isLetter(code[i+1]) && allDigits(code[i+2:i+4]) {
			return code[:i], code[i+1:]
		}
	}
	return code, ""
}

// key builds the key of a code, or with stem that of its first characters.
func key(k []byte, system System, code string, stem bool) ([]byte, Status) {
	ok := false
	switch system {
	case ICD10, ICD10WHO, ICD10CM, ICD10GM:
		return icd10Key(k, system, code, stem)
	case ICD9:
		k, ok = icd9Key(k, code, 3, stem)
	case ICD9Proc:
		k, ok = icd9Key(k, code, 2, stem)
	case ICD10PCS:
		k, ok = compact(k, code, ". ")
		ok = ok && len(k) <= 7
	case OPS:
		// A side follows a colon or a space.
		if i := len(code) - 2; i > 0 && (code[i] == ':' || code[i] == ' ') && isLetter(code[i+1]) {
			code = code[:i]
		}
		k, ok = compact(k, code, "-. ")
		ok = ok && isDigit(k[0]) && len(k) <= 6
	case ATC:
		k, ok = compact(k, code, " ")
		ok = ok && isLetter(k[0]) && len(k) <= 7 && allDigits(k[1:min(3, len(k))])
	case CPT:
		k, ok = cptKey(k, code)
	case NDC:
		k, ok = ndcKey(k, code)
	case LOINC:
		k, ok = compact(k, code, "-")
		ok = ok && len(k) <= 10 && isDigit(k[len(k)-1])
	case SNOMED, OMOP, RxNorm:
		k, ok = compact(k, strings.TrimSuffix(code, ".0"), "")
		ok = ok && allDigits(k)
	default:
		k, ok = append(k, code...), true
	}
	if !ok {
		return nil, Malformed
	}
	return k, Valid
}

// compact appends code in upper case, less the characters in drop. It fails
// unless what is left is letters and digits.
func compact(k []byte, code, drop string) ([]byte, bool) {
	from := len(k)
	for i := range len(code) {
		switch c := code[i]; {
		case isDigit(c):
			k = append(k, c)
		case isLetter(c):
			k = append(k, c&^0x20)
		case strings.IndexByte(drop, c) < 0:
			return k, false
		}
	}
	return k, len(k) > from
}

func allDigits[T string | []byte](s T) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return true
}

func zeros(k []byte, n int) []byte { return append(k, "00000"[:max(0, n)]...) }

// icd9Key restores the zeros that a spreadsheet drops from a category of width
// digits. Three or more digits with no point are taken as they stand.
func icd9Key(k []byte, code string, width int, stem bool) ([]byte, bool) {
	category, detail, pointed := strings.Cut(code, ".")
	if !pointed {
		category, detail, pointed = strings.Cut(code, ",")
	}
	if width == 3 && category != "" && isLetter(category[0]) {
		k, category = append(k, category[0]&^0x20), category[1:]
		switch {
		case k[0] == 'V':
			width = 2
		case k[0] != 'E', len(category) < 3 && (pointed || !stem):
			return k, false
		}
	}
	if !pointed && len(category) > width {
		category, detail = category[:width], category[width:]
	}
	if pointed || !stem {
		k = zeros(k, width-len(category))
	}
	k = append(append(k, category...), detail...)
	return k, (category != "" || stem && !pointed && len(k) > 0) &&
		len(category) <= width && len(detail) <= 2 && allDigits(category) && allDigits(detail)
}

// cptKey drops a modifier and restores dropped zeros. A closing letter moves to
// the front, so that a range of numbers holds no code of category II or III.
func cptKey(k []byte, code string) ([]byte, bool) {
	code = strings.TrimSuffix(code, ".0")
	if len(code) >= 8 && (code[5] == '-' || code[5] == ' ') && (len(code)-5)%3 == 0 {
		code = code[:5]
	}
	if allDigits(code) {
		k = zeros(k, 5-len(code))
	}
	k, ok := compact(k, code, "")
	if !ok || len(k) != 5 {
		return k, false
	}
	if isLetter(k[4]) {
		k = slices.Insert(k, 0, '~', k[4])
	}
	return k, true
}

// ndcKey pads a hyphenated code to the 5-4-2 digits of the eleven-digit form.
func ndcKey(k []byte, code string) ([]byte, bool) {
	if !strings.Contains(code, "-") {
		code = strings.TrimSuffix(code, ".0")
		return append(k, code...), code != "" && allDigits(code) && len(code) <= 12
	}
	for _, width := range [...]int{5, 4, 2} {
		var segment string
		segment, code, _ = strings.Cut(code, "-")
		if segment == "" && width == 2 {
			break
		}
		if len(segment) > width || len(segment) < width-1 || !allDigits(segment) {
			return k, false
		}
		k = append(zeros(k, width-len(segment)), segment...)
	}
	return k, code == ""
}

// follows gives the category after which ICD-10-CM lists one that ends in a
// letter. M1A comes before M10, and / sorts before 0. Any other such category
// follows the last of its decade.
var follows = map[string]string{
	"C4A": "C43", "C7A": "C75", "C7B": "C75", "D3A": "D36", "I1A": "I16",
	"I5A": "I50", "J4A": "J44", "M1A": "M1/", "Z3A": "Z36",
}

// icd10Key writes a category as four characters, so that it sorts where the
// classification lists it: C43 is C430, and C4A is C43A.
func icd10Key(k []byte, system System, code string, stem bool) ([]byte, Status) {
	status := Valid
	for word := range strings.FieldsSeq(code) {
		from := len(k)
		var ok bool
		if k, ok = compact(k, strings.Trim(word, "!*+†‡#"), ".,-!*+"); !ok && strings.Trim(word, "!*+†‡#-") != "" {
			return nil, Malformed
		}
		// Letters after a code are German marks, except for the seventh
		// character of ICD-10-CM. No code of ICD-10-GM has a letter past its
		// first, and none of ICD-10-CM ends in V.
		marks := len(k)
		switch {
		case system == ICD10CM:
		case system == ICD10GM:
			for marks > max(3, from) && isLetter(k[marks-1]) {
				marks--
			}
		case from >= 3 && from < 6 && from < len(k) && isLetter(k[from]):
			marks = from
		case len(k) > 3 && k[len(k)-1] == 'V':
			marks--
		}
		if len(bytes.Trim(k[marks:], "AVGZLRB")) > 0 {
			return nil, Malformed
		}
		if bytes.ContainsAny(k[marks:], "AV") {
			status = RuledOut
		}
		k = k[:marks]
	}
	switch {
	case len(k) == 0 || len(k) > 7 || !isLetter(k[0]) || len(k) < 3 && !stem:
		return nil, Malformed
	case len(k) > 1 && !isDigit(k[1]) && (k[0] != 'Q' || k[1] != 'A'):
		return nil, Malformed
	case len(k) < 3:
		return k, status
	}
	// A point anywhere but after the category belongs to another system's code.
	if point := strings.IndexByte(code, '.'); point >= 0 && point != 3 {
		return nil, Malformed
	}
	place := byte('0')
	if isLetter(k[2]) {
		place = k[2]
		if before, ok := follows[string(k[:3])]; ok {
			copy(k, before)
		} else {
			k[2] = ':'
		}
	}
	return slices.Insert(k, 3, place), status
}
