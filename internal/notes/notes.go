// Package notes finds terms and bags of stems in clinical notes, and says of each mention of a
// term whether it is affirmed, negated, uncertain, hypothetical or about someone else.
//
// A note is cut into tokens, then into sentences and sections. Terms are matched first; the
// phrases of the rules (cues) are matched in what is left, and each governs a stretch of its
// sentence. Saved models depend on every step, so behaviour may change only under a new name in
// [RuleSets] or [Stemmers].
package notes

import "slices"

// Assertion is what a note says about a mention.
type Assertion uint8

// The assertions. A mention has exactly one.
const (
	Affirmed Assertion = iota
	Negated
	Uncertain
	Hypothetical
	SomeoneElse
)

var assertionNames = [...]string{"affirmed", "negated", "uncertain", "hypothetical", "someone_else"}

// Assertions lists the words that a recipe uses.
func Assertions() []string { return slices.Clone(assertionNames[:]) }

// String returns the word that a recipe uses.
func (a Assertion) String() string {
	if int(a) >= len(assertionNames) {
		return "invalid"
	}
	return assertionNames[a]
}

// ParseAssertion is the inverse of [Assertion.String].
func ParseAssertion(word string) (Assertion, bool) {
	i := slices.Index(assertionNames[:], word)
	return Assertion(max(i, 0)), i >= 0
}

// The versions that an empty [Options] stands for.
const (
	DefaultRules   = "english-1"
	DefaultStemmer = "english-2023"
)

// none names the empty rule set, and the stemmer that leaves words whole.
const none = "none"

// Options choose the language of a [Matcher].
type Options struct {
	Rules   string              // one of [RuleSets], or "" for DefaultRules
	Stemmer string              // one of [Stemmers], or "" for DefaultStemmer
	Extra   map[string][]string // phrases to add to the rules, by one of [RuleKinds]
}

// TermSet holds the synonyms of one concept. A mention that lies within a phrase of Except is
// not one of this set. Exceptions match as terms do, so "PSA" leaves "PsA".
type TermSet struct{ Terms, Except []string }

// BagSet holds equivalent bags, each of a few words. The set is found in a sentence that has all
// the stems of any one bag, in any order.
type BagSet struct{ Bags []string }

// Span is a range of bytes in a note. End is exclusive.
type Span struct{ Start, End int32 }

// Mention is one occurrence of a term. Set indexes the term sets given to [Compile].
type Mention struct {
	Set            int32
	Assertion      Assertion
	Span, Sentence Span
}

// Bag is a sentence that holds a bag. Set indexes the bag sets given to [Compile].
type Bag struct {
	Set      int32
	Sentence Span
}
