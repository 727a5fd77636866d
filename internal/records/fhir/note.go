package fhir

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/maphash"

	"github.com/accrual/accrual/internal/codes"
)

// A rendering is one attachment of a note in a number: its form in the lowest
// bits, and above them its place among the texts, or the link to its Binary.
type rendering int64

// form is what a rendering holds. The greatest is the one that is read.
type form int64

const (
	empty form = iota
	remote
	foreign
	garbled
	elsewhere
	markup
	plain

	formBits = 3
)

var formTexts = [...]string{
	empty:   "did not read %s with no text",
	remote:  "did not read %s with only a URL, which is never fetched: export the Binary too",
	foreign: "did not read %s in a format other than plain text or HTML, such as PDF",
	garbled: "did not read %s whose data is not base64 of text in a known charset",
}

func (f form) at(place int64) rendering { return rendering(place<<formBits | int64(f)) }
func (x rendering) form() form          { return form(x & (1<<formBits - 1)) }
func (x rendering) place() int64        { return int64(x >> formBits) }

func (r *reader) takeDocument() {
	res := &r.resource
	var e extract
	r.begin(res, &e)
	if e.verdict == counts {
		created, period := r.get(r.get(r.first(res.content), "attachment"), "creation"), r.get(res.context, "period")
		if e.start, _ = r.firstDate(created, res.when, r.get(period, "start"), r.get(period, "end")); e.start == 0 {
			e.encounter = r.follow("Encounter", r.first(r.get(res.context, "encounter")))
		}
		for content := range r.each(res.content) {
			e.text = r.attach(e.text, r.get(content, "attachment"))
		}
	}
	r.claimRecord(&e)
	r.shelve(documents, &e)
}

// takeReport reads a DiagnosticReport's text and the results that it contains,
// and reports whether the model has a use for either.
func (r *reader) takeReport() (used bool) {
	res := &r.resource
	if !r.in.Notes && !r.wanted[codes.Laboratory] {
		return false
	}
	var report extract
	r.begin(res, &report)
	if report.verdict == counts {
		if report.start, _ = r.moment(res); report.start == 0 {
			report.encounter = r.follow("Encounter", res.encounter)
		}
	}
	if r.in.Notes && res.content != 0 {
		e := report
		for attachment := range r.each(res.content) {
			e.text = r.attach(e.text, attachment)
		}
		r.shelve(reports, &e)
		used = true
	}
	for n := range r.each(res.contained) {
		if !r.wanted[codes.Laboratory] || string(r.field(n, "resourceType")) != "Observation" {
			continue
		}
		var result resource
		r.gather(&result, n)
		if bytes.HasPrefix(r.field(result.subject, "reference"), []byte("#")) {
			result.subject = 0
		}
		var e extract
		if r.begin(&result, &e); result.subject == 0 {
			e.owner = report.owner
		}
		if e.verdict = max(e.verdict, report.verdict); used {
			e.marks |= isPart
		}
		r.fillEvent(codes.Laboratory, &result, &e)
		e.start, e.encounter = cmp.Or(e.start, report.start), cmp.Or(e.encounter, report.encounter)
		r.shelveEvent(codes.Laboratory, &result, &e)
		used = true
	}
	// Even a report with nothing in it may withdraw an earlier version.
	r.claimRecord(&report)
	return used
}

// attach appends the rendering of an Attachment to a list.
func (r *reader) attach(list []byte, attachment node) []byte {
	x, url := r.render(attachment), r.field(attachment, "url")
	if x.form() == empty && len(url) > 0 {
		kind, _, _ := splitURL(url)
		switch contained, local := r.inside(url); {
		case local:
			if _, ok := r.made[contained]; !ok {
				r.made[contained] = int64(r.render(contained))
			}
			x = rendering(r.made[contained])
		case formOf(r.field(attachment, "contentType")) == foreign:
			x = foreign.at(0)
		case string(kind) == "Binary" || bytes.HasPrefix(url, []byte("urn:")):
			x = elsewhere.at(int64(r.linkToURL("Binary", url)))
			r.sum = mix(r.sum, uint64(crc32.ChecksumIEEE(r.name)))
		default:
			x = remote.at(0)
		}
	}
	return binary.AppendUvarint(list, uint64(x))
}

// render keeps the text of an Attachment or a Binary.
func (r *reader) render(n node) rendering {
	data := r.field(n, "data")
	if len(data) == 0 {
		return empty.at(0)
	}
	text, f := r.decodeText(r.field(n, "contentType"), data)
	if f < markup {
		return f.at(0)
	}
	r.sum = mix(r.sum, uint64(crc32.ChecksumIEEE(text)))
	place, err := r.store(text)
	r.fail(err)
	return f.at(place)
}

func (r *reader) takeBinary() {
	r.announce(otherNames, "Binary", extract{item: int64(r.render(r.resource.self))})
	r.claimResource(&claim{sum: r.sum, stance: exclusive})
}

// best returns the rendering to read from a list.
func (r *reader) best(list []byte) (best rendering) {
	for len(list) > 0 {
		n, size := binary.Uvarint(list)
		x := rendering(n)
		if list = list[size:]; x.form() == elsewhere {
			item, ok := r.reach(link(x.place()))
			if x = rendering(item); !ok {
				x = remote.at(0)
			}
		}
		if x.form() > best.form() {
			best = x
		}
	}
	return best
}

// Notes may share a Binary, but past freeReuse bytes their text may be only
// maxReuse times that of the input.
const (
	freeReuse = 16 << 20
	maxReuse  = 16
)

// replayNotes sends the reports, and then the documents that are not copies of them.
func (r *reader) replayNotes() error {
	reported := map[uint64]struct{}{}
	allowance := freeReuse + maxReuse*r.stored()
	for _, shelf := range [...]int{reports, documents} {
		err := r.unshelve(shelf, func(e *extract) error {
			id, ok := r.admit(e)
			if !ok {
				return nil
			}
			x := r.best(e.text)
			if x.form() < markup {
				r.count("note", formTexts[x.form()], e.line)
				return nil
			}
			text, err := r.load(x.place())
			if err != nil {
				return err
			}
			if allowance -= int64(len(text)); allowance < 0 {
				return fmt.Errorf("%s: the notes share Binaries so often that their text grows more than %d times", r.place(e.line), maxReuse)
			}
			if shelf == reports || len(reported) > 0 {
				sum := maphash.Comparable(seedB, [...]uint64{maphash.Bytes(seedA, id), uint64(e.start), maphash.Bytes(seedA, bytes.TrimSpace(text))})
				if shelf == reports {
					reported[sum] = struct{}{}
				} else if _, copied := reported[sum]; copied {
					r.count("note", "skipped %s with the text and date of a DiagnosticReport", e.line)
					return nil
				}
			}
			return r.in.Note(id, e.start, text, e.line)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
