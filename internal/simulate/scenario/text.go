package scenario

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/suggest"
)

// maxText bounds what one text can expand to, less its sections.
const maxText = 8 << 10

// Choice is a set of texts, of which a note takes one at random.
type Choice struct {
	Texts [][]Part
	// longest bounds the expansion in bytes.
	longest int
}

// Part is a piece of a text.
type Part struct {
	Slot      Slot
	Literal   string
	Choice    *Choice
	Low, High int
	// Capital asks for an upper-case first letter.
	Capital bool
}

// Slot says what fills a part.
type Slot int

// The slots from History on are whole sections, which only a template can hold.
const (
	Literal Slot = iota
	OneOf
	Number
	Term
	DrugName
	Age
	Man
	He
	His
	Clinic
	History
	Problems
	Medications
	Family
	Denials
	Results
	Assessment
)

// slotNames is in the order of the slots from Term on.
var slotNames = [...]string{
	"term", "drug", "age", "man", "he", "his", "clinic",
	"history", "problems", "medications", "family", "denials", "results", "assessment",
}

// Wording holds the phrase lists from which sections are made. Any may be nil.
type Wording struct {
	Affirmed, Past, Negated, Uncertain, Hypothetical, Relative *Choice
	Taking, Stopped, Considered, Nothing                       *Choice
}

func (c *checker) wording() {
	for _, name := range slices.Sorted(maps.Keys(c.Phrases)) {
		c.require(!slices.Contains(slotNames[:], name), place{"phrases", name}, "{%s} is built in: give the phrases another name", name)
		c.list(place{"phrases", name}, name)
	}
	l := c.lists
	c.Wording = Wording{
		Affirmed: l["affirmed"], Past: l["past"], Negated: l["negated"], Uncertain: l["uncertain"],
		Hypothetical: l["hypothetical"], Relative: l["relative"],
		Taking: l["taking"], Stopped: l["stopped"], Considered: l["considered"], Nothing: l["nothing"],
	}
}

// list compiles a named list of phrases once.
func (c *checker) list(from place, name string) *Choice {
	if list, begun := c.lists[name]; begun {
		c.require(list != nil, from, "the phrases {%s} lead back to themselves", name)
		return list
	}
	c.require(len(c.Phrases[name]) > 0, place{"phrases", name}, "the phrases {%s} are empty", name)
	c.lists[name] = nil
	c.lists[name] = c.choice(place{"phrases", name}, c.Phrases[name], false)
	return c.lists[name]
}

// choice compiles texts, and returns nil if there are none.
func (c *checker) choice(p place, texts []string, template bool) *Choice {
	if len(texts) == 0 {
		return nil
	}
	choice := &Choice{}
	for i, text := range texts {
		var parts []Part
		size := len(text)
		for text != "" && c.err == nil {
			literal, rest, opened := strings.Cut(text, "{")
			inside, rest, closed := strings.Cut(rest, "}")
			c.require(opened == closed && !strings.Contains(literal, "}") && !strings.Contains(inside, "{"),
				p.at(i), "braces must come in pairs, with none inside another")
			parts, text = append(parts, Part{Literal: literal}), rest
			if opened {
				part := c.part(p.at(i), inside)
				c.require(template || part.Slot < History, p.at(i), "{%s} is a section, which only a hospital's template can hold", inside)
				if parts = append(parts, part); part.Choice != nil {
					size += part.Choice.longest
				}
			}
		}
		c.require(size <= maxText, p.at(i), "this text can grow past %d bytes", maxText)
		choice.Texts, choice.longest = append(choice.Texts, parts), max(choice.longest, size)
	}
	return choice
}

// part reads what stands between braces.
func (c *checker) part(p place, inside string) Part {
	if strings.Contains(inside, "|") {
		choice := &Choice{}
		for word := range strings.SplitSeq(inside, "|") {
			choice.Texts = append(choice.Texts, []Part{{Literal: word}})
		}
		return Part{Slot: OneOf, Choice: choice}
	}
	first, second, _ := strings.Cut(inside, "-")
	low, err1 := strconv.ParseUint(first, 10, 30)
	high, err2 := strconv.ParseUint(second, 10, 30)
	if err1 == nil && err2 == nil && low <= high {
		return Part{Slot: Number, Low: int(low), High: int(high)}
	}
	name := strings.ToLower(inside)
	if i := slices.Index(slotNames[:], name); i >= 0 {
		return Part{Slot: Term + Slot(i), Capital: name != inside}
	}
	if _, ok := c.Phrases[name]; !ok {
		c.require(false, p, "no phrases are named %q%s", name, suggest.Hint(name, append(slices.Sorted(maps.Keys(c.Phrases)), slotNames[:]...)))
		return Part{}
	}
	return Part{Slot: OneOf, Choice: c.list(p, name), Capital: name != inside}
}
