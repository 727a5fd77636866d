package features

import (
	"hash/maphash"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/intake"
)

// concept is what an event's codes and name mean to a plan. It is immutable.
type concept struct {
	// features are those that count it, in ascending order.
	features []int32
	// covered is the data that it supplies. foreign is the data that it is, in
	// a system that the model does not know.
	covered, foreign dataSet
	// problem says why it is not counted, if the model could have wanted it.
	problem counter
	// lasts is set when it runs until its end date.
	lasts bool
	// identities holds, for each of features, a number that is the same for events
	// that count there as one distinct code. It is 0 where no one counts those.
	identities []uint64
	unit       string
	// systems are those in which it has a well-formed code.
	systems []codes.System
	// mapRows and unlisted are as in [Reading].
	mapRows  []int32
	unlisted bool
}

var identitySeed = maphash.MakeSeed()

// resolve merges an event's codings. One usable coding makes the event usable,
// and one that is excepted or ruled out keeps it from counting.
func (p *Plan) resolve(source *intake.Concept) *concept {
	mapRows := p.codeMap.find(source)
	source = p.codeMap.apply(source, mapRows)
	parsed, medication := source.Parse()
	c := &concept{lasts: source.Lasts(parsed, medication), unit: plainUnit(source.Unit), mapRows: mapRows}
	var excepted []int32
	identities := map[int32]string{}
	identify := func(feature int32, identity string) {
		if held, ok := identities[feature]; !ok || identity < held {
			identities[feature] = identity
		}
	}
	ruledOut, local := false, dataSet(0)
	for _, code := range parsed {
		covered, kind := p.supplies(code.System, source.Kind), source.KindOf(code.System)
		ruledOut = ruledOut || code.Status == codes.RuledOut
		if code.Status.WellFormed() {
			c.systems, local = append(c.systems, code.System), local|p.mappedSupplies(code.System, source.Kind)
		}
		problem := none
		switch {
		case covered == 0 && kind != codes.Other && p.ofKind[kind] == 0:
		case code.Status == codes.NoCode:
			problem = noCode
		case code.Status == codes.NoSystem:
			problem = noSystem
		case code.Status == codes.Malformed:
			problem = malformed
		case covered != 0:
			c.covered |= covered
			match, identity := p.match(code, source.Name)
			c.features, excepted = append(c.features, match.In...), append(excepted, match.Out...)
			for _, f := range match.In {
				identify(f, identity)
			}
		case kind != codes.Other:
			c.foreign |= p.ofKind[kind]
			problem = uncovered
		default:
			problem = unknownSystem
		}
		c.problem = max(c.problem, problem)
	}
	c.unlisted = mapRows == nil && local&^c.covered != 0
	if c.covered |= local; c.covered != 0 {
		c.foreign, c.problem = 0, none
		if unmet := p.forms &^ c.covered; medication && unmet != 0 {
			c.foreign, c.problem = unmet, uncovered
		}
	}
	c.features = slices.DeleteFunc(c.features, func(f int32) bool {
		if ruledOut || slices.Contains(excepted, f) {
			return true
		}
		units := p.features[f].Units
		if units == nil || c.unit == "" || slices.ContainsFunc(units, func(unit string) bool { return plainUnit(unit) == c.unit }) {
			return false
		}
		c.problem = otherUnit
		return true
	})
	for _, f := range c.features {
		for _, group := range p.groups[f] {
			c.features = append(c.features, group)
			identify(group, identities[f])
		}
	}
	slices.Sort(c.features)
	c.features = slices.Compact(c.features)
	c.identities = make([]uint64, len(c.features))
	for i, f := range c.features {
		if slices.ContainsFunc(p.tallies[f], func(t tally) bool { return t.op == countDistinct }) {
			c.identities[i] = maphash.String(identitySeed, identities[f])
		}
	}
	return c
}

// conceptList numbers concepts. Most codes mean the same as another of their
// feature, and then share its memory, which keeps a large vocabulary in the
// processor's cache.
type conceptList struct {
	all []*concept
	// latest is by a concept's first feature, or -1.
	latest map[int32]*concept
}

func (l *conceptList) add(c *concept) {
	first := int32(-1)
	if len(c.features) > 0 {
		first = c.features[0]
	}
	if l.latest == nil {
		l.latest = map[int32]*concept{}
	}
	if !reflect.DeepEqual(l.latest[first], c) {
		l.latest[first] = c
	}
	l.all = append(l.all, l.latest[first])
}

// match also returns what tells the code from others. A name sorts after every code.
func (p *Plan) match(code codes.Code, name string) (_ codes.Match, identity string) {
	if code.System == codes.Name {
		return codes.Match{In: p.names.match(name)}, "\xff" + strings.Join(words(name), " ")
	}
	// Each edition of ICD-10 covers that name, which sorts first.
	return p.matcher.Match(code), string(slices.Min(code.System.Covers())) + " " + string(code.Key)
}

var unitSpelling = strings.NewReplacer(" ", "", "μ", "u")

func plainUnit(unit string) string {
	return strings.Clone(unitSpelling.Replace(strings.ToLower(norm.NFKC.String(unit))))
}

// conceptCache spares messages the resolving of each event. It is bounded, and
// starts afresh when it is full.
type conceptCache struct {
	mu      sync.RWMutex
	numbers intake.Cache
	known   conceptList
}

const (
	cachedConcepts = 1 << 15
	cachedKeyBytes = 512
)

func (c *conceptCache) get(key []byte) *concept {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if number := c.numbers.Get(key); number >= 0 {
		return c.known.all[number]
	}
	return nil
}

func (c *conceptCache) put(key []byte, value *concept) {
	if len(key) > cachedKeyBytes {
		return
	}
	// A system's name may share the memory of a whole request.
	for i, system := range value.systems {
		value.systems[i] = codes.System(strings.Clone(string(system)))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.known.all) == cachedConcepts {
		c.numbers, c.known = intake.Cache{}, conceptList{}
	}
	if c.numbers.Get(key) < 0 && c.numbers.Put(key, int32(len(c.known.all))) == nil {
		c.known.add(value)
	}
}

// Matches returns the positions of the features that count an event. Where none
// could for a fault of its code, uncounted says so.
func (p *Plan) Matches(event *intake.Concept) (features []int32, uncounted string) {
	c := p.resolve(event)
	for i := range counted {
		if counted[i].counter == c.problem && len(c.features) == 0 {
			uncounted = counted[i].message
		}
	}
	return c.features, uncounted
}
