package intake

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
)

// MaxCodings bounds the codings of one event.
const MaxCodings = 65

// maxSystems bounds the systems that an account lists beyond those that are
// built in or needed, for a system column that holds something else.
const maxSystems = 32

type concepts struct {
	keys *index
	key  []byte
	// states is apart from systems so that it stays in the cache.
	states  []conceptState
	systems [][]codes.System
	// wanted holds the systems that the model reads, and kinds their kinds.
	wanted map[codes.System]bool
	kinds  map[codes.Kind]bool
}

type conceptState struct {
	Use
	status codes.Status
	// listed is set once the account has the systems.
	listed bool
}

// Use tells a reader what matters of a concept's events.
type Use struct {
	// Skip is set for a kind of data that the model does not use. Such an event
	// is only counted as seen, so its dates need not be read.
	Skip bool
	// Lasts is set where an end date matters, and Medication where that is certain.
	Lasts, Medication bool
}

func (in *Intake) startConcepts() {
	in.concepts = concepts{keys: newIndex(), wanted: map[codes.System]bool{}, kinds: map[codes.Kind]bool{}}
	for _, name := range in.Needs.Systems {
		for _, system := range codes.ParseSystem(name).Covers() {
			in.wanted[system], in.kinds[system.Kind()] = true, true
		}
	}
	in.Names, in.Notes = in.wanted[codes.Name], in.wanted[codes.Notes]
}

// WantsEvents reports whether the model reads any event.
func (in *Intake) WantsEvents() bool {
	return in.Needs.AllCodes || len(in.wanted) > 1 || len(in.wanted) == 1 && !in.Notes
}

// Wants reports whether the model could read an event that the source holds as
// this kind. A source that it could not need not be opened.
func (in *Intake) Wants(kind codes.Kind) bool {
	for system := range in.wanted {
		if system.General() {
			return true
		}
	}
	return in.Needs.AllCodes || in.kinds[kind]
}

// Concept returns the number of a concept, which is the same for equal ones. It
// is too slow for every row of a large table: see [Cache].
func (in *Intake) Concept(c Concept, line int) (int32, error) {
	if len(c.Codings) > MaxCodings {
		return 0, fmt.Errorf("%s: the event has more than %d codings", in.place(line), MaxCodings)
	}
	if !in.Needs.Values {
		c.Unit = ""
	}
	// Without its name, a medication with no code would be nothing at all.
	if !in.Names && c.Name != "" {
		if c.Name = ""; !slices.ContainsFunc(c.Codings, func(c Coding) bool { return c.Code != "" }) {
			c.Name = "unread"
		}
	}
	in.key = AppendKey(append(in.key[:0], byte(c.Kind)), c.Name, c.Unit)
	for _, coding := range c.Codings {
		in.key = AppendKey(in.key, coding.System, coding.Code)
	}
	if number := in.keys.find(in.key, tagOf(in.key)); number >= 0 {
		return number, nil
	}
	number := in.keys.count
	if err := in.keys.add(in.key, number); err != nil {
		return 0, fmt.Errorf("%s: %w", in.place(line), err)
	}
	c.Codings = slices.Clone(c.Codings)
	in.describe(&c)
	in.sink.Concept(&c)
	return number, nil
}

// AppendKey adds texts to a key in such a way that no other texts give the same.
func AppendKey(key []byte, texts ...string) []byte {
	for _, text := range texts {
		key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
	return key
}

// Parse returns a concept's codes, and whether it is a medication. The name of a
// medication is one more code, in the system [codes.Name]. A concept with
// neither gives one code that says so.
func (c *Concept) Parse() (parsed []codes.Code, medication bool) {
	coded, other := false, false
	for _, coding := range c.Codings {
		code, further := codes.ParsePair(nil, coding.System, coding.Code)
		medication = medication || code.System.Kind() == codes.Medications
		other = other || code.System.Kind() != codes.Medications && !code.System.General()
		if code.Status != codes.NoCode || c.Name == "" {
			parsed, coded = append(parsed, code), true
		}
		for n := 1; further != "" && n < MaxCodings; n++ {
			code, further = codes.ParsePair(nil, string(code.System), further)
			parsed = append(parsed, code)
		}
	}
	// A drug that is billed by a procedure's code is still a drug.
	medication = c.Kind == codes.Medications || !other && (medication || c.Kind == codes.Other && !coded && c.Name != "")
	if medication && c.Name != "" {
		parsed = append(parsed, codes.Code{System: codes.Name})
	} else if !coded {
		parsed = append(parsed, codes.Parse(nil, "", ""))
	}
	return parsed, medication
}

// KindOf is the kind of data that one of the concept's codes is. A general system
// takes the kind that the source gives.
func (c *Concept) KindOf(system codes.System) codes.Kind {
	if system.General() && c.Kind != codes.Other {
		return c.Kind
	}
	return system.Kind()
}

// Lasts reports, from what [Concept.Parse] gave, whether the concept's events run
// until their end dates.
func (c *Concept) Lasts(parsed []codes.Code, medication bool) bool {
	return medication || c.Kind == codes.Other && !slices.ContainsFunc(parsed, func(code codes.Code) bool { return !code.System.Lasts() })
}

func (in *Intake) describe(c *Concept) {
	parsed, medication := c.Parse()
	state := conceptState{Use: Use{Skip: !in.Needs.AllCodes, Lasts: c.Lasts(parsed, medication), Medication: medication}, status: codes.NoCode}
	var systems []codes.System
	for _, code := range parsed {
		kind := c.KindOf(code.System)
		state.Skip = state.Skip && !in.wanted[code.System] && kind != codes.Other && !in.kinds[kind]
		if state.status != codes.RuledOut {
			state.status = min(state.status, code.Status)
		}
		if code.Status == codes.RuledOut {
			state.status = code.Status
		}
		if code.Status.WellFormed() {
			systems = append(systems, Shown(code.System, c.Kind))
		}
	}
	in.states, in.systems = append(in.states, state), append(in.systems, systems)
}

// Shown is what an event shows that an input has. A general system shows only the
// kind of data that the source says the event is, as in "snomed: diagnoses".
func Shown(system codes.System, kind codes.Kind) codes.System {
	if system.General() && kind != codes.Other {
		return system + ": " + codes.System(kind.String())
	}
	return system
}

// ParseShown undoes [Shown].
func ParseShown(text string) (codes.System, codes.Kind) {
	for kind := codes.Diagnoses; kind <= codes.Laboratory; kind++ {
		if system, ok := strings.CutSuffix(text, ": "+kind.String()); ok {
			return codes.ParseSystem(system), kind
		}
	}
	return codes.ParseSystem(text), codes.Other
}

// Use tells what matters of the events of a concept.
func (in *Intake) Use(concept int32) Use { return in.states[concept].Use }

// list puts a concept's systems in the account.
func (in *Intake) list(concept int32) {
	in.states[concept].listed = true
	for _, shown := range in.systems[concept] {
		if system, _ := ParseShown(string(shown)); system.BuiltIn() || in.wanted[system] || len(in.Account.systems) < maxSystems {
			in.Account.systems[shown] = true
		}
	}
}

// Cache maps bytes of a reader's choosing, such as a row's code, to a number.
// It is quicker than a map, and its zero value is empty.
type Cache struct{ keys *index }

// Get returns the number that a key was given, or -1.
func (c *Cache) Get(key []byte) int32 {
	if c.keys == nil {
		return -1
	}
	return c.keys.find(key, tagOf(key))
}

// Put gives a number of 0 or more to a key that has none.
func (c *Cache) Put(key []byte, number int32) error {
	if c.keys == nil {
		c.keys = newIndex()
	}
	return c.keys.add(key, number)
}
