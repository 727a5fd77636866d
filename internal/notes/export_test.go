package notes

// ShippedRules exposes the parsed rule set english-1.
func ShippedRules() map[string][]string { return parseRules(english1) }

// Stem exposes a stemmer.
func Stem(name, word string) string { return stemmers()[name].stem(word) }
