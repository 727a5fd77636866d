package codes

import (
	"errors"
	"strings"
)

var sexes = func() map[string]string {
	all := map[string]string{}
	for sex, words := range map[string]string{
		"female":  "female,f,woman,w,weiblich,femme,féminin,femenino,feminino,mujer",
		"male":    "male,m,man,männlich,maennlich,homme,masculin,masculino,hombre",
		"other":   "other,o,x,d,divers,diverse,intersex,nonbinary,non-binary,ambiguous,indeterminate,unbestimmt",
		"unknown": "unknown,u,un,unk,?,unbekannt,unknown/invalid,undifferentiated,unspecified,not specified,not stated,not known,declined",
		"":        "",
	} {
		for word := range strings.SplitSeq(words, ",") {
			all[word] = sex
		}
	}
	return all
}()

var errSex = errors.New("is not a known sex: write female, male, other or unknown")

// Sex returns female, male, other or unknown for their usual spellings, and ""
// for none. Numbers are refused, since exports disagree on what 1 stands for.
// An error's text follows the value in a sentence.
func Sex(text string) (string, error) {
	if sex, ok := sexes[strings.ToLower(strings.TrimSpace(text))]; ok {
		return sex, nil
	}
	return "", errSex
}
