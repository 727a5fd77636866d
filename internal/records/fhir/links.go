package fhir

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/url"

	"github.com/accrual/accrual/internal/records/intake"
)

// links resolves references. Each distinct one gets a number when it is met, and
// each resource shelves the names that it goes by. Only the names that something
// refers to ever take memory.
type links struct {
	numbers intake.Cache
	targets []target
	// ids holds the patients' ids, for targets to point into.
	ids  []byte
	name []byte
	// local is room for a name within a Bundle, and hasLocal tells that a link has one.
	local    []byte
	hasLocal bool
	// servers lists the bases of the absolute references to patients.
	servers map[string]bool
	// referredTo holds the patients with no id whom some record refers to.
	referredTo map[string]bool

	// contents holds the resources inside the resource with the number contentsOf,
	// and made the description or the rendering that each has given.
	contents   map[string]node
	made       map[node]int64
	contentsOf int
}

// maxServers bounds the work of matching a patient to absolute references.
const maxServers = 64

// link is a reference's number. Zero is no reference.
type link int32

// target is what a link leads to: a place in ids, a description, a date or a text.
type target struct {
	item  int64
	state linkState
	// outer is the link to follow if a Bundle does not hold what it refers to.
	outer link
}

type linkState uint8

const (
	dangling linkState = iota
	// presumed holds until something better is found.
	presumed
	found
	ambiguous
)

// splitURL takes apart [base/]Type/id[/_history/n].
func splitURL(text []byte) (kind, id, base []byte) {
	if bytes.IndexByte(text, '?') >= 0 {
		return nil, nil, nil
	}
	slash := bytes.IndexByte(text, '/')
	if slash < 0 {
		return nil, nil, nil
	}
	if bytes.IndexByte(text[slash+1:], '/') < 0 {
		return text[:slash], text[slash+1:], nil
	}
	text, _, _ = bytes.Cut(text, []byte("/_history/"))
	slash = bytes.LastIndexByte(text, '/')
	from := bytes.LastIndexByte(text[:max(slash, 0)], '/') + 1
	if base = text[:from]; slash < 0 {
		return nil, nil, nil
	}
	if _, host, ok := bytes.Cut(base, []byte("://")); ok {
		base = host
	}
	return text[from:slash], text[slash+1:], bytes.TrimPrefix(base, []byte("/"))
}

// nameOf returns the name by which a URL refers to a resource of a type. Only a
// patient's name keeps its server.
func (r *reader) nameOf(class string, text []byte) []byte {
	r.name = append(append(r.name[:0], class...), '/')
	if uuid, ok := bytes.CutPrefix(text, []byte("urn:uuid:")); ok {
		return r.named(uuid)
	}
	if kind, query, ok := bytes.Cut(text, []byte("?")); ok && bytes.HasSuffix(kind, []byte(class)) {
		if id, ok := bytes.CutPrefix(query, []byte("_id=")); ok {
			return r.named(id)
		}
		// A plus in an identifier is far likelier to be itself than a space.
		if token, ok := bytes.CutPrefix(query, []byte("identifier=")); ok {
			if plain, err := url.PathUnescape(string(token)); err == nil {
				token = []byte(plain)
			}
			if system, value, ok := bytes.Cut(token, []byte("|")); ok {
				return r.identifierName(class, system, value)
			}
			return r.identifierName(class, nil, token)
		}
	}
	kind, id, base := splitURL(text)
	if len(id) == 0 {
		return r.named(text)
	}
	if r.name = r.name[:0]; class == "Patient" {
		r.name = append(r.name, base...)
	}
	r.name = append(append(r.name, kind...), '/')
	return r.named(id)
}

func (r *reader) named(end []byte) []byte {
	r.name = append(r.name, end...)
	return r.name
}

func (r *reader) identifierName(class string, system, value []byte) []byte {
	r.name = append(append(append(append(r.name[:0], class...), '?'), system...), '|')
	return r.named(value)
}

// linkTo returns the number of a name.
func (r *reader) linkTo(name []byte) link {
	n := r.numbers.Get(name)
	if n < 0 {
		n, r.targets = int32(len(r.targets)), append(r.targets, target{})
		r.fail(r.numbers.Put(name, n))
	}
	return link(n)
}

func isURN(text []byte) bool { return bytes.HasPrefix(text, []byte("urn:")) }

// within returns a name as only one Bundle knows it.
func (r *reader) within(bundle int32, name []byte) []byte {
	r.local = append(binary.LittleEndian.AppendUint32(append(r.local[:0], 0), uint32(bundle)), name...)
	return r.local
}

// linkToURL returns the link of a URL, which looks in its own Bundle first. A
// patient's id and a URN mean the same everywhere.
func (r *reader) linkToURL(class string, text []byte) link {
	name := r.nameOf(class, text)
	outer := r.linkTo(name)
	if r.bundle == 0 || class == "Patient" || isURN(text) {
		return outer
	}
	l := r.linkTo(r.within(r.bundle, name))
	r.targets[l].outer, r.hasLocal = outer, true
	return l
}

// follow returns the link of a Reference to a resource of a type, or 0.
func (r *reader) follow(class string, reference node) link {
	if text := r.field(reference, "reference"); len(text) > 0 {
		return r.linkToURL(class, text)
	}
	return r.identified(class, r.get(reference, "identifier"))
}

func (r *reader) identified(class string, identifier node) link {
	if value := r.field(identifier, "value"); len(value) > 0 {
		return r.linkTo(r.identifierName(class, r.field(identifier, "system"), value))
	}
	return 0
}

// maxName bounds an id or a reference, which many extracts may repeat.
const maxName = 2048

var errName = fmt.Errorf("is longer than %d bytes", maxName)

func (r *reader) short(n node) []byte {
	text := r.text(n)
	if len(text) > maxName {
		r.refuse(n, errName)
		return nil
	}
	return text
}

// inside returns the contained resource that a URL such as #a refers to.
func (r *reader) inside(text []byte) (resource node, local bool) {
	id, local := bytes.CutPrefix(text, []byte("#"))
	if !local {
		return 0, false
	}
	if r.contentsOf != len(r.fates) {
		r.contents, r.made, r.contentsOf = map[string]node{}, map[node]int64{}, len(r.fates)
		for n := range r.each(r.resource.contained) {
			r.contents[string(bytes.TrimPrefix(r.field(n, "id"), []byte("#")))] = n
		}
	}
	return r.contents[string(id)], true
}

// ownerOf returns the patient of a Reference. ok is false if it is to something
// else, or to a contained patient who is not known outside the resource.
func (r *reader) ownerOf(subject node) (o owner, ok bool) {
	text := r.short(r.get(subject, "reference"))
	if id, ok := bytes.CutPrefix(text, []byte("Patient/")); ok && bytes.IndexByte(id, '/') < 0 {
		return owner{id: id}, true
	}
	if patient, local := r.inside(text); local {
		if string(r.field(patient, "resourceType")) == "Patient" {
			o.link = r.identified("Patient", r.first(r.get(patient, "identifier")))
		}
		return o, o.link != 0
	}
	kind, id, base := splitURL(text)
	if len(kind) == 0 {
		kind = r.field(subject, "type")
	}
	switch {
	case len(kind) > 0 && !bytes.HasSuffix(kind, []byte("Patient")):
		return o, false
	case len(id) > 0 && len(base) == 0:
		return owner{id: id}, true
	case len(id) > 0 && !r.servers[string(base)] && len(r.servers) < maxServers:
		r.servers[string(base)] = true
	}
	return owner{link: r.follow("Patient", subject)}, true
}

// announce shelves the names of the resource being read, with what
// they lead to and the number of its Bundle.
func (r *reader) announce(shelf int, class string, e extract) {
	say := func(name []byte) {
		e.text, e.second = name, r.bundle
		r.shelve(shelf, &e)
	}
	if id := r.identity(); len(id) > 0 {
		r.name = append(append(r.name[:0], r.text(r.resource.resourceType)...), '/')
		say(r.named(id))
	}
	if full := r.fullURL(); len(full) > 0 {
		say(r.nameOf(class, full))
	}
	for identifier := range r.each(r.resource.identifier) {
		if system, value := r.field(identifier, "system"), r.field(identifier, "value"); len(value) > 0 {
			say(r.identifierName(class, system, value))
			if len(system) > 0 && shelf == patientNames {
				say(r.identifierName(class, nil, value))
			}
		}
	}
}

// anyServer marks the names of a patient whose fullUrl names no server. Such a
// patient answers to a URL on any.
const anyServer = 1

// settlePatientLinks finds the patient of each link.
func (r *reader) settlePatientLinks() error {
	return r.unshelve(patientNames, func(e *extract) error {
		n := r.numbers.Get(e.text)
		if r.leadTo(n, e.owner.id); n >= 0 && e.marks&isUnnamed != 0 {
			r.referredTo[string(e.owner.id)] = true
		}
		if e.item == anyServer && bytes.HasPrefix(e.text, []byte("Patient/")) {
			for base := range r.servers {
				r.name = append(r.name[:0], base...)
				r.leadTo(r.numbers.Get(r.named(e.text)), e.owner.id)
			}
		}
		return nil
	})
}

func (r *reader) leadTo(n int32, id []byte) {
	if n < 0 {
		return
	}
	switch t := &r.targets[n]; {
	case t.state == dangling:
		*t = target{item: int64(len(r.ids)), state: found}
		r.ids = appendText(r.ids, id)
	case !bytes.Equal(r.patientOf(link(n)), id):
		t.state = ambiguous
	}
}

// patientOf returns the id that a link leads to, or nothing.
func (r *reader) patientOf(l link) []byte {
	if r.targets[l].state != found {
		return nil
	}
	id, _ := cutText(r.ids[r.targets[l].item:])
	return id
}

// settleOtherLinks finds medications, visits and texts. A version that lost its
// id still answers to a name that the winner lacks, such as its own urn:uuid.
func (r *reader) settleOtherLinks() error {
	reported := -1
	return r.unshelve(otherNames, func(e *extract) error {
		if r.fates[e.serial] == replaced && e.serial != reported {
			reported = e.serial
			r.count("resource", "took a later version with other content for %s, a Medication or Binary, except within its own Bundle", e.line)
		}
		if r.offer(e.text, e); r.hasLocal && e.second != 0 {
			r.offer(r.within(e.second, e.text), e)
		}
		return nil
	})
}

// offer lets a resource answer to a name, if anything refers to that.
func (r *reader) offer(name []byte, e *extract) {
	n := r.numbers.Get(name)
	if n < 0 {
		return
	}
	switch t := &r.targets[n]; {
	case r.fates[e.serial] == deleted:
	case r.fates[e.serial] != kept:
		if t.state == dangling {
			t.item, t.state = e.item, presumed
		}
	case t.state < found:
		t.item, t.state = e.item, found
	case t.item != e.item:
		t.state = ambiguous
	}
}

// reach returns what a link leads to, if that is one thing.
func (r *reader) reach(l link) (int64, bool) {
	t := r.targets[l]
	if t.state == dangling {
		t = r.targets[t.outer]
	}
	return t.item, t.state == presumed || t.state == found
}
