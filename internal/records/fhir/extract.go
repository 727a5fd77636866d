package fhir

import (
	"encoding/binary"
	"math"

	"github.com/accrual/accrual/internal/dates"
)

// The shelves on which extracts wait, each in the order of the files.
const (
	patientNames = iota
	otherNames
	patients
	visits
	events
	documents
	reports
	shelves
)

// extract is what is kept of a patient, a visit, an event, a note or a name.
type extract struct {
	// serial numbers the resource, and line is its place.
	serial, line int
	verdict      verdict
	marks        marks
	owner        owner
	// encounter gives the date if there is none.
	encounter  link
	start, end dates.Date
	second     int32
	// item is an event's description, a patient's checksum, or the target of a name.
	item  int64
	value float64
	// text is a patient's fields, a visit's id, a note's sources, or a name.
	text []byte
}

// owner is a patient's id, or a link that will give it.
type owner struct {
	id   []byte
	link link
}

type marks uint8

const (
	hasValue marks = 1 << iota
	// isBound is a result such as "<5", or without hasValue one in words.
	isBound
	// isPart follows the first extract of its resource.
	isPart
	isModified
	holdsRecords
	isDeceased
	isUnnamed
	isReplaced
)

// extractHead is the size of the part of an extract that is always written. The
// fields that are mostly zero follow as varints.
const extractHead = 22

// shelve keeps an extract of the resource being read.
func (r *reader) shelve(shelf int, e *extract) {
	le := binary.LittleEndian
	b := le.AppendUint32(r.record[:0], uint32(len(r.fates)-1))
	b = le.AppendUint64(b, uint64(r.began)<<16|uint64(e.verdict)<<8|uint64(e.marks))
	b = le.AppendUint32(b, uint32(e.start))
	b = le.AppendUint32(b, uint32(e.item))
	b = le.AppendUint16(b, uint16(e.item>>32))
	for _, n := range [...]int{int(e.owner.link), int(e.encounter), int(e.end), int(e.second), len(e.owner.id), len(e.text)} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	if e.marks&hasValue != 0 {
		b = le.AppendUint64(b, math.Float64bits(e.value))
	}
	r.record = append(append(b, e.owner.id...), e.text...)
	r.fail(r.extracts[shelf].Append(0, r.record))
}

// unshelve empties a shelf. An extract is valid during its call.
func (r *reader) unshelve(shelf int, visit func(*extract) error) error {
	le := binary.LittleEndian
	var e extract
	return r.extracts[shelf].Drain(0, func(b []byte) error {
		for len(b) > 0 {
			place := le.Uint64(b[4:])
			e.serial, e.line, e.verdict, e.marks = int(le.Uint32(b)), int(place>>16), verdict(place>>8), marks(place)
			e.start, e.item = dates.Date(le.Uint32(b[12:])), int64(le.Uint32(b[16:]))|int64(le.Uint16(b[20:]))<<32
			b = b[extractHead:]
			var n [6]uint64
			for i := range n {
				size := 0
				n[i], size = binary.Uvarint(b)
				b = b[size:]
			}
			e.owner.link, e.encounter, e.end, e.second = link(n[0]), link(n[1]), dates.Date(n[2]), int32(n[3])
			if e.value = 0; e.marks&hasValue != 0 {
				e.value, b = math.Float64frombits(le.Uint64(b)), b[8:]
			}
			e.owner.id, e.text, b = b[:n[4]], b[n[4]:][:n[5]], b[n[4]+n[5]:]
			if err := visit(&e); err != nil {
				return err
			}
		}
		return nil
	})
}

func appendText(b, text []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

func cutText(b []byte) (text, rest []byte) {
	n, size := binary.Uvarint(b)
	return b[size:][:n], b[size:][n:]
}
