package fhir

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/intake"
)

// description is what an event is, before its references are followed.
type description struct {
	// Concept has a medication's names on a line each.
	intake.Concept
	verdict verdict
	// parts are the descriptions of a medication's ingredients, and link leads to
	// the resource that describes it.
	parts []int32
	link  link
	// sum stands for the content, whatever order the files come in.
	sum  uint32
	size int
	// number is the intake's, or -1 until an event needs it.
	number int32
	// incomplete tells that a link led nowhere.
	incomplete bool
}

type descriptions struct {
	described []description
	// byText finds a description by the JSON that gave it, and byMeaning by what
	// is read of that. Free text makes the first grow, so it is emptied when full.
	byText, byMeaning intake.Cache
	textBytes         int
	lookup            []byte
}

const (
	maxTextBytes = 16 << 20
	// maxMixing bounds how deep contained medications are made of one another.
	maxMixing = 8
	// maxParts bounds the descriptions that make up one concept, and maxSize their bytes.
	maxParts = 256
	maxSize  = 64 << 10
)

// describe returns the description of a CodeableConcept.
func (r *reader) describe(kind codes.Kind, concept node, unit []byte) int32 {
	r.lookup = append(appendText(append(r.lookup[:0], byte(kind)), unit), r.raw(concept)...)
	if n := r.byText.Get(r.lookup); n >= 0 {
		return n
	}
	d := description{Concept: intake.Concept{Kind: kind, Unit: string(unit)}}
	d.verdict = r.certainty(kind, r.get(concept, "extension"))
	names := [][]byte{r.drugName(kind, r.get(concept, "text"))}
	for coding := range r.each(r.get(concept, "coding")) {
		d.verdict = max(d.verdict, r.certainty(kind, r.get(coding, "extension")))
		names = append(names, r.drugName(kind, r.get(coding, "display")))
		c := intake.Coding{System: string(r.words(r.get(coding, "system"))), Code: string(r.words(r.get(coding, "code")))}
		// ICD-9-CM has one URL for its diagnoses and its procedures.
		if kind == codes.Procedures && codes.ParseSystem(c.System) == codes.ICD9 {
			c.System = string(codes.ICD9Proc)
		}
		if c.Code != "" {
			d.Codings = append(d.Codings, c)
		}
	}
	d.Name = string(bytes.Trim(bytes.Join(names, []byte("\n")), "\n"))
	n := r.intern(d)
	if r.textBytes += len(r.lookup); r.textBytes > maxTextBytes {
		r.byText, r.textBytes = intake.Cache{}, 0
	}
	r.fail(r.byText.Put(r.lookup, n))
	return n
}

// drugName returns a medication's name. If the model reads none, all are alike.
func (r *reader) drugName(kind codes.Kind, n node) []byte {
	switch {
	case kind != codes.Medications || len(r.text(n)) == 0:
		return nil
	case !r.in.Names:
		return []byte("unread")
	}
	return bytes.Join(bytes.Fields(r.words(n)), []byte(" "))
}

// intern returns the number of a description, which is the same for equal ones.
func (r *reader) intern(d description) int32 {
	key := appendText(appendText(append(r.spare[:0], byte(d.Kind), byte(d.verdict)), []byte(d.Name)), []byte(d.Unit))
	key = binary.AppendUvarint(key, uint64(len(d.Codings)))
	for _, c := range d.Codings {
		key = appendText(appendText(key, []byte(c.System)), []byte(c.Code))
	}
	d.sum = mix(d.sum, uint64(crc32.ChecksumIEEE(key)))
	key = binary.AppendUvarint(key, uint64(d.link))
	for _, part := range d.parts {
		key, d.sum = binary.AppendUvarint(key, uint64(part)), mix(d.sum, uint64(r.described[part].sum))
	}
	r.spare = key
	n := r.byMeaning.Get(key)
	if n < 0 {
		d.number, d.size = -1, len(key)
		n, r.described = int32(len(r.described)), append(r.described, d)
		r.fail(r.byMeaning.Put(key, n))
	}
	return n
}

// describeDrug returns the description of a medication or an ingredient, which
// is a CodeableConcept or a Reference.
func (r *reader) describeDrug(concept, reference node, depth int) int32 {
	if concept != 0 || reference == 0 {
		return r.describe(codes.Medications, concept, nil)
	}
	d := description{Concept: intake.Concept{Kind: codes.Medications, Name: string(r.drugName(codes.Medications, r.get(reference, "display")))}}
	if contained, _ := r.inside(r.field(reference, "reference")); contained == 0 {
		if d.link = r.follow("Medication", reference); d.link != 0 {
			d.sum = crc32.ChecksumIEEE(r.name)
		}
	} else if depth < maxMixing {
		if _, ok := r.made[contained]; !ok {
			r.made[contained] = int64(r.describeMedication(contained, depth+1))
		}
		d.parts = []int32{int32(r.made[contained])}
	}
	return r.intern(d)
}

// describeMedication returns the description of a Medication or a Substance.
func (r *reader) describeMedication(self node, depth int) int32 {
	d := description{Concept: intake.Concept{Kind: codes.Medications}, parts: []int32{r.describe(codes.Medications, r.get(self, "code"), nil)}}
	for n := range r.each(r.get(self, "ingredient")) {
		if r.kind(r.get(n, "isActive")) != 'f' {
			concept := max(r.get(n, "itemCodeableConcept"), r.get(n, "substanceCodeableConcept"))
			reference := max(r.get(n, "itemReference"), r.get(n, "substanceReference"))
			d.parts = append(d.parts, r.describeDrug(concept, reference, depth))
		}
	}
	return r.intern(d)
}

func (r *reader) takeMedication() {
	n := r.describeMedication(r.resource.self, 0)
	r.claimResource(&claim{sum: r.described[n].sum, stance: exclusive})
	r.announce(otherNames, "Medication", extract{item: int64(n)})
}

// register gives the intake a description, with all that it refers to.
func (r *reader) register(d *description, line int) (err error) {
	c := intake.Concept{Kind: d.Kind, Unit: d.Unit}
	var names []string
	all := []*description{d}
	add := func(n int32) {
		if part := &r.described[n]; len(all) <= maxParts && !slices.Contains(all, part) {
			all = append(all, part)
		}
	}
	for i, size := 0, 0; i < len(all); i++ {
		if size += all[i].size; size > maxSize || len(all) > maxParts {
			return fmt.Errorf("%s: the event's codes and names take more than %d KiB or %d parts", r.place(line), maxSize>>10, maxParts)
		}
		for _, coding := range all[i].Codings {
			if len(c.Codings) <= intake.MaxCodings && !slices.Contains(c.Codings, coding) {
				c.Codings = append(c.Codings, coding)
			}
		}
		for name := range strings.SplitSeq(all[i].Name, "\n") {
			if name != "" && !slices.Contains(names[:min(len(names), maxParts)], name) {
				names = append(names, name)
			}
		}
		for _, part := range all[i].parts {
			add(part)
		}
		if n, ok := r.reach(all[i].link); ok {
			add(int32(n))
		} else if i == 0 && d.link != 0 {
			d.incomplete = true
		}
	}
	c.Name = strings.Join(names, "; ")
	d.number, err = r.in.Concept(c, line)
	return err
}
