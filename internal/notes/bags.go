package notes

import (
	"cmp"
	"fmt"
	"slices"
)

// A bagIndex files each bag under one of its stems.
type bagIndex struct {
	stemmer stemmer
	stems   map[string]int32 // numbered from 1
	byStem  [][]stemBag
	sets    int
}

type stemBag struct {
	set   int32
	stems []int32
}

func (c *compiler) addBags(stemmerName string, sets []BagSet) error {
	stemmer, err := findStemmer(stemmerName)
	if err != nil {
		return err
	}
	index := bagIndex{stemmer: stemmer, stems: map[string]int32{}, byStem: make([][]stemBag, 1), sets: len(sets)}
	for set, bags := range sets {
		for _, text := range bags.Bags {
			if _, err := c.read(text); err != nil {
				return fmt.Errorf("bag %w", err)
			}
			bag := stemBag{set: int32(set)}
			for i, t := range c.tokens {
				if t.flags&isMark == 0 {
					bag.stems = append(bag.stems, index.intern(stemmer.stem(c.spelt[i])))
				}
			}
			if len(bag.stems) == 0 {
				return fmt.Errorf("bag %q has no word in it", text)
			}
			under := slices.MinFunc(bag.stems, func(a, b int32) int { return len(index.byStem[a]) - len(index.byStem[b]) })
			index.byStem[under] = append(index.byStem[under], bag)
		}
	}
	c.m.bags = index
	return nil
}

func (x *bagIndex) intern(stem string) int32 {
	if x.stems[stem] == 0 {
		x.stems[stem], x.byStem = int32(len(x.byStem)), append(x.byStem, nil)
	}
	return x.stems[stem]
}

// findBags reports the bag sets of one sentence, in the order of the sets.
func (s *Scanner) findBags(tokens []token, sentence Span) {
	s.serial++
	s.present = s.present[:0]
	for i := range tokens {
		if stem := tokens[i].stem; stem > 0 && s.stemSeen[stem] != s.serial {
			s.stemSeen[stem], s.present = s.serial, append(s.present, stem)
		}
	}
	before := len(s.bags)
	absent := func(stem int32) bool { return s.stemSeen[stem] != s.serial }
	for _, stem := range s.present {
		for _, bag := range s.m.bags.byStem[stem] {
			if s.setSeen[bag.set] != s.serial && !slices.ContainsFunc(bag.stems, absent) {
				s.setSeen[bag.set], s.bags = s.serial, append(s.bags, Bag{bag.set, sentence})
			}
		}
	}
	slices.SortFunc(s.bags[before:], func(a, b Bag) int { return cmp.Compare(a.Set, b.Set) })
}
