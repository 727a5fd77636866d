package notes

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// The columns of MRCONSO.RRF, as the UMLS Reference Manual gives them: CUI, LAT, TS, LUI, STT, SUI,
// ISPREF, AUI, SAUI, SCUI, SDUI, SAB, TTY, CODE, STR, SRL, SUPPRESS, CVF. A bar ends each.
const (
	umlsColumns  = 18
	umlsLanguage = 1
	umlsString   = 14
	umlsSuppress = 16
	maxUMLSLine  = 1 << 20
)

// ReadUMLS streams an MRCONSO.RRF file and returns the distinct terms of each concept, in the
// order of the file. Languages are UMLS codes such as GER; without any, it takes ENG.
func ReadUMLS(r io.Reader, concepts []string, languages []string) (map[string][]string, error) {
	if len(languages) == 0 {
		languages = []string{"ENG"}
	}
	wanted := map[string]*umlsConcept{}
	for _, id := range concepts {
		wanted[conceptKey(id)] = &umlsConcept{seen: map[string]bool{}}
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<16), maxUMLSLine)
	number := 0
	for lines.Scan() {
		line := lines.Bytes()
		if number++; number == 1 {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		if bars := bytes.Count(line, []byte("|")); bars != umlsColumns {
			return nil, fmt.Errorf("line %d has %d columns that end in \"|\", but MRCONSO.RRF has %d", number, bars, umlsColumns)
		}
		if concept := wanted[string(line[:bytes.IndexByte(line, '|')])]; concept != nil {
			concept.add(strings.Split(string(line), "|"), languages)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is longer than %d bytes, so this is not MRCONSO.RRF", number+1, maxUMLSLine)
	} else if err != nil {
		return nil, fmt.Errorf("line %d: %w", number+1, err)
	}
	terms := map[string][]string{}
	var faults []error
	for _, id := range concepts {
		switch concept := wanted[conceptKey(id)]; {
		case !concept.listed:
			faults = append(faults, fmt.Errorf("concept %s is not in the file", id))
		case len(concept.terms) == 0:
			faults = append(faults, fmt.Errorf("concept %s has no usable term in %s", id, strings.Join(languages, " or ")))
		default:
			terms[id] = concept.terms
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return terms, nil
}

func conceptKey(id string) string { return strings.ToUpper(strings.TrimSpace(id)) }

type umlsConcept struct {
	listed bool
	terms  []string
	seen   map[string]bool
}

func (c *umlsConcept) add(row, languages []string) {
	c.listed = true
	suppressed := row[umlsSuppress] == "O" || row[umlsSuppress] == "E" || row[umlsSuppress] == "Y"
	if suppressed || !slices.ContainsFunc(languages, func(l string) bool { return strings.EqualFold(l, row[umlsLanguage]) }) {
		return
	}
	for _, term := range umlsTerms(row[umlsString]) {
		// A short term keeps its case, which decides what it matches.
		key := term
		if len(term) > maxAbbreviation {
			key = strings.ToLower(term)
		}
		if !c.seen[key] && len([]rune(term)) > 1 && CheckPhrase(term) == nil {
			c.seen[key], c.terms = true, append(c.terms, term)
		}
	}
}

// umlsTerms strips a string of what vocabularies add and clinicians do not write. SNOMED's
// "RA - Rheumatoid arthritis" gives two terms.
func umlsTerms(text string) []string {
	text = strings.Join(strings.Fields(text), " ")
	for _, prefix := range [...]string{"[X]", "[D]", "[M]", "[V]", "[Q]", "[SO]"} {
		text = strings.TrimPrefix(text, prefix)
	}
	for before := ""; text != before; {
		before = text
		for _, suffix := range umlsSuffixes {
			if cut := len(text) - len(suffix); cut > 0 && strings.EqualFold(text[cut:], suffix) {
				text = text[:cut]
			}
		}
		text = strings.Trim(text, " ,;")
	}
	short, long, found := strings.Cut(text, " - ")
	if found && !strings.Contains(short, " ") && inCapitals([]byte(short)) && strings.EqualFold(short[:1], long[:min(1, len(long))]) && !inCapitals([]byte(long)) {
		return []string{short, long}
	}
	// "Ra" would match "ra" in any case; as a word of two letters it is an abbreviation.
	if len(text) == 2 {
		text = strings.ToUpper(text)
	}
	return []string{text}
}

// umlsSuffixes are semantic tags and the residual wording of classifications. Other brackets stay,
// since "Diabetes (type 1)" without them would be another concept.
var umlsSuffixes = [...]string{
	" NOS", ",NOS", "(NOS)", " NEC", " unspecified", " not otherwise specified", " not elsewhere classified", " site unspecified", "-RETIRED-",
	"(disorder)", "(finding)", "(diagnosis)", "(disease)", "(symptom)", "(procedure)", "(situation)", "(event)", "(treatment)",
	"(substance)", "(product)", "(medicinal product)", "(medicinal product form)", "(clinical drug)", "(medication)",
	"(morphologic abnormality)", "(body structure)", "(cell)", "(cell structure)", "(organism)", "(specimen)", "(person)",
	"(observable entity)", "(qualifier value)", "(regime/therapy)", "(physical object)", "(physical finding)", "(lab test)",
	"(assessment scale)", "(navigational concept)", "(context-dependent category)", "(history)", "(function)", "(attribute)",
	"[Disease/Finding]", "[Chemical/Ingredient]", "[Ambiguous]", "[dup]",
}
